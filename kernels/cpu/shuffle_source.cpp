#include <numeric>
#include <optional>

#include "kernels/cpu/aligned.hpp"
#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/density_index.hpp"
#include "kernels/cpu/tally_brick.hpp"
#include "kernels/cpu/tally_source.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// A brick's rows are computed, used for a whole batch while they are in the cache, and forgotten.
class ShuffleSource final : public TallySource {
 public:
  ShuffleSource(const Domain& domain, const Shuffles& shuffles, int threads)
      : domain_(domain), shuffles_(shuffles), observed_(shuffles.observed_flags()), scratches_(threads) {
    if (const auto* rows = std::get_if<DensityRows>(&shuffles.rows)) {
      densities_.emplace(rows->kernel, domain.bricks).place(rows->foci);
    } else {
      const FocusKernels& kernels = *std::get<const FocusKernels*>(shuffles.rows);
      foci_.emplace(domain, kernels).place(0, kernels.home);
    }
    const std::size_t rows = shuffles.chances.size();
    const bool binary = foci_ && foci_->kernels().peak == 1 && foci_->kernels().sphere_unit == 1;
    for (Scratch& scratch : scratches_) {
      scratch.rows = aligned_zeros<BrickValues>(rows);
      scratch.words.resize(binary ? rows : 0);
      scratch.used.resize(densities_ ? rows : 0);
      std::iota(scratch.used.begin(), scratch.used.end(), 0);
    }
  }

  /// As many as keep the lists of members within about 100 MB.
  [[nodiscard]] std::size_t max_batch() const override { return std::max<std::size_t>(128, (1 << 25) / group()); }

  void draw(std::uint64_t first, std::size_t count) override {
    members_.resize(count * group());
    parallel_for(static_cast<int>(scratches_.size()), count, [&](std::size_t i, int) {
      shuffles_.draw(first + i, std::span(members_).subspan(i * group(), group()));
    });
  }

  bool open(int thread, std::uint32_t flat, TallyBrick& brick) override {
    Scratch& scratch = scratches_[thread];
    for (const std::uint32_t row : scratch.used) {
      scratch.rows[row] = {};
      if (!scratch.words.empty()) scratch.words[row] = 0;
    }
    const Int3 at = from_flat_index(static_cast<int>(flat), domain_.bricks);
    const BrickBits mask = domain_.brick_masks[flat];
    const bool reached = densities_ ? densities_->add(at, std::get<DensityRows>(shuffles_.rows).row_of,
                                                      scratch.rows.get(), scratch.store)
                                    : add_experiments(scratch, at, mask);
    scratch.one =
        round_rows(scratch.rows.get(), scratch.used, mask, shuffles_.chances, observed_, shuffles_.scale, brick);
    return reached;
  }

  void fill(int thread, std::size_t first, std::span<BrickValues> fields) override {
    const Scratch& scratch = scratches_[thread];
    const std::span members = std::span(members_).subspan(first * group(), fields.size() * group());
    scratch.words.empty() ? sum_rows(scratch.rows.get(), members, fields)
                          : sum_words(scratch.words.data(), scratch.one, members, fields);
  }

 private:
  struct Scratch {
    BrickField field;
    BrickValues one{};
    Aligned<BrickValues> rows;
    std::vector<BrickBits> words;  ///< For rows of zeros and ones: a 32nd of the memory.
    std::vector<std::uint32_t> used, store;
  };

  bool add_experiments(Scratch& scratch, const Int3& at, BrickBits mask) const {
    scratch.used.clear();
    scratch.field.for_each_experiment(*foci_, at, mask, [&](std::uint32_t row) {
      if (scratch.field.max() == 0) return;
      scratch.rows[scratch.used.emplace_back(row)] = scratch.field.values();
      if (!scratch.words.empty()) scratch.words[row] = voxels_above(scratch.field.values(), 0);
    });
    return !scratch.used.empty();
  }

  [[nodiscard]] std::size_t group() const { return shuffles_.observed.size(); }

  const Domain& domain_;
  Shuffles shuffles_;
  std::vector<float> observed_;
  std::optional<DensityIndex> densities_;
  std::optional<FocusIndex> foci_;
  std::vector<Scratch> scratches_;
  std::vector<std::uint32_t> members_;
};

}  // namespace

std::unique_ptr<TallySource> tally_source(const Domain& domain, const Shuffles& shuffles, int threads) {
  return std::make_unique<ShuffleSource>(domain, shuffles, threads);
}

}  // namespace metavox
