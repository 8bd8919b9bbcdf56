#include <algorithm>

#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/draw_voxels.hpp"
#include "kernels/cpu/tally_brick.hpp"
#include "kernels/cpu/tally_source.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// Indexes the foci of a whole batch, so that a brick's tally stays in the cache for all of it.
class ScatterSource final : public TallySource {
 public:
  ScatterSource(const Domain& domain, Scatters scatters, int threads)
      : domain_(domain), scatters_(std::move(scatters)), scratches_(threads) {}

  /// As many as keep their indexes near a core's cache.
  [[nodiscard]] std::size_t max_batch() const override {
    std::size_t foci = 0;
    for (const FocusKernels* set : scatters_.sets) foci += set->foci.size();
    return std::clamp<std::size_t>((1 << 15) / foci, std::max<std::size_t>(8, scratches_.size()), 1024);
  }

  void draw(std::uint64_t first, std::size_t count) override {
    const std::size_t sets = scatters_.sets.size();
    while (indexes_.size() < count * sets) indexes_.emplace_back(domain_, *scatters_.sets[indexes_.size() % sets]);
    parallel_for(static_cast<int>(scratches_.size()), count * sets, [&](std::size_t i, int thread) {
      std::vector<Int3>& voxels = scratches_[thread].voxels;
      voxels.resize(indexes_[i].kernels().foci.size());
      draw_voxels({{},
                   scatters_.seed,
                   scatters_.places.data(),
                   static_cast<std::uint32_t>(scatters_.places.size()),
                   static_cast<std::uint32_t>(i % sets)},
                  first + i / sets, voxels);
      indexes_[i].place(0, voxels);
    });
  }

  bool open(int thread, std::uint32_t flat, TallyBrick&) override {
    scratches_[thread].brick = from_flat_index(static_cast<int>(flat), domain_.bricks);
    scratches_[thread].mask = domain_.brick_masks[flat];
    return true;
  }

  void fill(int thread, std::size_t first, std::span<BrickValues> fields) override {
    Scratch& scratch = scratches_[thread];
    const FocusIndex* index = &indexes_[first * scatters_.sets.size()];
    const auto next = [&]() -> const BrickValues& {
      static constexpr BrickValues zeros{};
      return scratch.field.evaluate(*index++, scratch.brick, scratch.mask) ? scratch.field.values() : zeros;
    };
    for (BrickValues& field : fields) {
      field = next();
      if (scatters_.sets.size() == 2) subtract_balanced(field, next(), scatters_.shares);
    }
  }

 private:
  struct Scratch {
    BrickField field;
    std::vector<Int3> voxels;
    Int3 brick{};
    BrickBits mask = 0;
  };

  const Domain& domain_;
  Scatters scatters_;
  std::vector<Scratch> scratches_;
  std::vector<FocusIndex> indexes_;  ///< By permutation, then set.
};

}  // namespace

std::unique_ptr<TallySource> tally_source(const Domain& domain, const Scatters& scatters, int threads) {
  return std::make_unique<ScatterSource>(domain, scatters, threads);
}

}  // namespace metavox
