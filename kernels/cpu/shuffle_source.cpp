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
      : domain_(domain), shuffles_(shuffles), scratches_(threads) {
    if (const auto* rows = std::get_if<DensityRows>(&shuffles.rows)) {
      densities_.emplace(rows->kernel, domain.bricks).place(rows->foci);
    } else {
      const FocusKernels& kernels = *std::get<const FocusKernels*>(shuffles.rows);
      foci_.emplace(domain, kernels).place(0, kernels.home);
    }
    for (Scratch& scratch : scratches_) scratch.rows = aligned_zeros<BrickValues>(shuffles.chances.size());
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
    const std::span rows(scratch.rows.get(), shuffles_.chances.size());
    std::ranges::fill(rows, BrickValues{});
    const Int3 at = from_flat_index(static_cast<int>(flat), domain_.bricks);
    bool reached = false;
    if (densities_) {
      reached = densities_->add(at, std::get<DensityRows>(shuffles_.rows).row_of, rows.data(), scratch.store);
    } else if (foci_) {
      scratch.field.for_each_experiment(*foci_, at, domain_.brick_masks[flat], [&](std::uint32_t row) {
        rows[row] = scratch.field.values();
        reached = true;
      });
    }
    round_rows(rows, domain_.brick_masks[flat], shuffles_.chances, shuffles_.scale, brick);
    sum_rows(rows.data(), shuffles_.observed, {&brick.observed, 1});
    return reached;
  }

  void fill(int thread, std::size_t first, std::span<BrickValues> fields) override {
    sum_rows(scratches_[thread].rows.get(), std::span(members_).subspan(first * group(), fields.size() * group()),
             fields);
  }

 private:
  struct Scratch {
    BrickField field;
    Aligned<BrickValues> rows;
    std::vector<std::uint32_t> store;
  };

  [[nodiscard]] std::size_t group() const { return shuffles_.observed.size(); }

  const Domain& domain_;
  Shuffles shuffles_;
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
