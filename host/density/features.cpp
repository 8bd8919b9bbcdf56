#include "host/density/features.hpp"

#include <algorithm>
#include <map>

namespace metavox {
namespace {

/// Counts and sums above any level without sorting the map: values are binned by their leading bits, which
/// order as they do, and only the bins that a question falls in are sorted.
class Ranking {
 public:
  struct Tail {
    double count = 0, sum = 0;
  };

  explicit Ranking(std::span<const float> values) : values_(values), from_bin_((1 << 15) + 1) {
    for (const float value : values) {
      from_bin_[bin_of(value)].count += 1;
      from_bin_[bin_of(value)].sum += value;
    }
    for (std::size_t bin = from_bin_.size() - 1; bin-- > 0;) {
      from_bin_[bin].count += from_bin_[bin + 1].count;
      from_bin_[bin].sum += from_bin_[bin + 1].sum;
    }
  }

  static std::size_t bin_of(float value) { return std::bit_cast<std::uint32_t>(value) >> 16; }

  [[nodiscard]] double total() const { return from_bin_[0].sum; }

  [[nodiscard]] std::size_t bin_of_share(double share) const {
    const auto reaches = [&](const Tail& tail) { return tail.sum >= share * total() && tail.count > 0; };
    return std::ranges::partition_point(from_bin_, reaches) - from_bin_.begin() - 1;
  }

  /// Call it once, with every bin that will be asked about.
  void open(const std::vector<std::size_t>& bins) {
    std::vector<std::vector<float>*> lists(from_bin_.size());
    for (const std::size_t bin : bins) lists[bin] = &opened_[bin];
    for (const float value : values_) {
      if (std::vector<float>* list = lists[bin_of(value)]) list->push_back(value);
    }
    for (auto& entry : opened_) std::ranges::sort(entry.second, std::greater());
  }

  [[nodiscard]] double level_of_share(double share) const {
    const std::size_t bin = bin_of_share(share);
    double sum = from_bin_[bin + 1].sum;
    for (const float value : opened_.at(bin)) {
      sum += value;
      if (sum >= share * total()) return value;
    }
    return opened_.at(bin).back();
  }

  [[nodiscard]] Tail from_level(double level) const {
    const std::size_t bin = bin_of(static_cast<float>(level));
    Tail tail = from_bin_[bin + 1];
    for (const float value : opened_.at(bin)) {
      if (value >= level) tail = {tail.count + 1, tail.sum + value};
    }
    return tail;
  }

 private:
  std::span<const float> values_;
  std::vector<Tail> from_bin_;
  std::map<std::size_t, std::vector<float>> opened_;
};

}  // namespace

std::vector<Contour> contours_of(const DensityMap& map, const Sample& sample, std::span<const double> percents,
                                 double voxel_volume, int threads) {
  std::vector<Vec3> places;
  for (const std::size_t i : sample.spread(4e8)) places.push_back(sample.points[i].mm);
  std::vector<double> at_foci = density_at(sample, map.bandwidth, places, threads);
  std::ranges::sort(at_foci);

  Ranking ranking(map.values);
  std::vector<Contour> contours;
  std::vector<std::size_t> bins;
  for (const double percent : percents) {
    const double position = static_cast<double>(at_foci.size() - 1) * (1 - percent / 100);
    const auto below = static_cast<std::size_t>(position);
    const double level = std::lerp(at_foci[below], at_foci[std::min(below + 1, at_foci.size() - 1)],
                                   position - static_cast<double>(below));
    contours.push_back({Contour::Holds::foci, percent, level});
    bins.insert(bins.end(), {Ranking::bin_of(static_cast<float>(level)), ranking.bin_of_share(percent / 100)});
  }
  ranking.open(bins);
  for (const double percent : percents)
    contours.push_back({Contour::Holds::mass, percent, ranking.level_of_share(percent / 100)});
  for (Contour& contour : contours) {
    const Ranking::Tail tail = ranking.from_level(contour.level);
    contour.volume_mm3 = tail.count * voxel_volume;
    contour.mass = tail.sum * voxel_volume;
  }
  return contours;
}

std::vector<Peak> peaks_of(std::span<const float> values, const Mask& mask) {
  const float floor = *std::ranges::max_element(values) / 100;
  return local_maxima(mask, values, [&](std::size_t voxel) { return values[voxel] > floor ? 1 : 0; });
}

}  // namespace metavox
