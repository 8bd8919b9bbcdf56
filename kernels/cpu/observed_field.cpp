#include "kernels/cpu/observed_field.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/brick_layer.hpp"
#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// Calls visit(brick within the layer, values) for every brick at z that a focus reaches.
template <class Visit>
void evaluate_layer(const Domain& domain, const FocusIndex& index, BrickField& field, int z, Visit visit) {
  for (int y = 0; y < domain.bricks[1]; ++y) {
    if (!index.reaches_row(y, z)) continue;
    for (int x = 0; x < domain.bricks[0]; ++x) {
      if (field.evaluate(index, {x, y, z}, domain.brick_masks[flat_index({x, y, z}, domain.bricks)])) {
        visit(x + y * domain.bricks[0], field.values());
      }
    }
  }
}

/// Counts in integers, so that the order of the bricks cannot matter.
class FieldHistogram {
 public:
  FieldHistogram(double step, double max_value)
      : scale_(static_cast<float>(unit / step)), bins_(copies * (static_cast<std::size_t>(max_value / step) + 3)) {}

  void add(const BrickValues& values) {
    std::array<std::uint32_t, brick_volume> fixed{};
    for (int i = 0; i < brick_volume; ++i) fixed[i] = static_cast<std::int32_t>(values[i] * scale_);
    for (int i = 0; i < brick_volume; ++i) {
      Bin& bin = bins_[fixed[i] / unit * copies + i % copies];
      bin.count += 1;
      bin.fractions += fixed[i] % unit;
    }
  }

  /// All of `voxels` that are not above zero count as zero.
  [[nodiscard]] std::vector<double> shares(std::uint32_t voxels) const {
    std::vector<std::uint64_t> weights(bins_.size() / copies + 1);
    for (std::size_t i = 0; i < bins_.size(); ++i) {
      weights[i / copies] += bins_[i].count * unit - bins_[i].fractions;
      weights[i / copies + 1] += bins_[i].fractions;
    }
    const std::uint64_t total = std::uint64_t{voxels} * unit;
    weights[0] = total - std::reduce(weights.begin() + 1, weights.end());
    while (weights.back() == 0) weights.pop_back();
    std::vector<double> shares(weights.begin(), weights.end());
    for (double& share : shares) share /= static_cast<double>(total);
    return shares;
  }

 private:
  static constexpr std::uint32_t unit = 1 << 14;
  static constexpr int copies = 8;  // Most values fall in bin 0; copies keep those additions from queueing.
  struct Bin {
    std::uint64_t count = 0, fractions = 0;
  };

  float scale_;
  std::vector<Bin> bins_;
};

}  // namespace

std::vector<float> observed_field(const Domain& domain, const FocusKernels& kernels, int threads) {
  FocusIndex index(domain, kernels);
  index.place(0, kernels.home);
  std::vector<float> values(domain.voxels);
  parallel_for(threads, domain.bricks[2], [&](std::size_t z, int) {
    const BrickLayer layer(domain, static_cast<int>(z));
    std::vector<BrickValues> bricks(layer.size());
    BrickField field;
    evaluate_layer(domain, index, field, static_cast<int>(z),
                   [&](int brick, const BrickValues& own) { bricks[brick] = own; });
    layer.copy(bricks.data(), values);
  });
  return values;
}

std::vector<std::vector<double>> field_histograms(const Domain& domain, const FocusKernels& kernels,
                                                  std::span<const std::uint32_t> starts, double step, int threads) {
  std::vector<std::vector<double>> histograms(starts.size() - 1);
  parallel_for(threads, histograms.size(), [&](std::size_t part, int) {
    const std::size_t first = starts[part];
    const std::size_t end = starts[part + 1];
    FocusIndex index(domain, kernels);
    index.place(first, std::span(kernels.home).subspan(first, end - first));
    BrickField field;
    const std::uint32_t experiments = kernels.foci[end - 1].experiment - kernels.foci[first].experiment + 1;
    FieldHistogram histogram(step, experiments * kernels.peak_value);
    for (int z = 0; z < domain.bricks[2]; ++z) {
      evaluate_layer(domain, index, field, z, [&](int, const BrickValues& values) { histogram.add(values); });
    }
    histograms[part] = histogram.shares(domain.voxels);
  });
  return histograms;
}

}  // namespace metavox
