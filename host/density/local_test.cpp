#include "host/density/local_test.hpp"

#include <algorithm>
#include <numbers>

#include "host/errors.hpp"
#include "host/inference/normal.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

/// ks cuts each kernel to a box, and corrects for the voxels that lie in any box. Counting them the same
/// way gives the same correction.
std::size_t count_tests(const std::array<Sample, 2>& samples, const std::array<DensityMap, 2>& densities,
                        const Mask& mask) {
  const Grid& grid = mask.grid();
  const Affine to_voxel = grid.to_mm.inverse();
  const std::size_t words = divide_up(grid.size[0], 64);
  std::vector<std::uint64_t> covered(words * grid.size[1] * grid.size[2]);
  const auto bits_of = [](std::size_t word, int first, int last) {
    const int low = std::max(first - 64 * static_cast<int>(word), 0);
    const int high = std::min(last - 64 * static_cast<int>(word), 63);
    return low > high ? 0 : (~std::uint64_t{0} << low) & (~std::uint64_t{0} >> (63 - high));
  };
  for (int group = 0; group < 2; ++group) {
    const Vector3 reach =
        3.7 * Spectrum(densities[group].bandwidth).power(0.5).diagonal().cwiseQuotient(as_vector(grid.spacing()));
    for (const Sample::Point& point : samples[group].points) {
      const Vec3 at = to_voxel(point.mm);
      std::array<SlabRange, 3> box{};
      for (int axis = 0; axis < 3; ++axis) {
        box[axis] = slabs_between(static_cast<int>(std::floor(at[axis] - reach[axis])),
                                  static_cast<int>(std::floor(at[axis] + reach[axis])), 1, grid.size[axis]);
      }
      for (std::size_t word = 0; word < words; ++word) {
        const std::uint64_t bits = bits_of(word, box[0].first, box[0].end - 1);
        for (int z = box[2].first; bits != 0 && z < box[2].end; ++z) {
          std::uint64_t* column = &covered[(word * grid.size[2] + z) * grid.size[1]];
          for (int y = box[1].first; y < box[1].end; ++y) column[y] |= bits;
        }
      }
    }
  }
  std::size_t count = 0;
  for (const VoxelRun& run : mask.runs()) {
    for (std::size_t word = 0; word < words; ++word) {
      count += count_bits(covered[(word * grid.size[2] + run.z) * grid.size[1] + run.y] &
                          bits_of(word, run.x, run.x + run.length - 1));
    }
  }
  return count;
}

/// The |z| of the voxels whose uncorrected p is at most alpha, greatest first. No other can be rejected.
std::vector<double> candidates(const LocalTestResult& result, double alpha) {
  const auto least = static_cast<float>(0.999 * std::pow(z_of_log_p(std::log(alpha / 2)), 2));
  const auto [a_scale, b_scale] =
      std::array{least * static_cast<float>(result.variances[0]), least * static_cast<float>(result.variances[1])};
  const std::vector<float>& a = result.densities[0].values;
  const std::vector<float>& b = result.densities[1].values;
  const auto passes = [&, u = a_scale, v = b_scale](std::size_t i) {
    return (a[i] - b[i]) * (a[i] - b[i]) > a[i] * u + b[i] * v;
  };
  std::vector<double> found;
  constexpr std::size_t block = 64;  // Counting a whole block is vector code, and most hold none.
  for (std::size_t first = 0; first < a.size(); first += block) {
    const std::size_t end = std::min(first + block, a.size());
    int count = 0;
    for (std::size_t i = first; i < end; ++i) count += passes(i) ? 1 : 0;
    for (std::size_t i = first; count > 0 && i < end; ++i) {
      if (passes(i)) found.push_back(std::abs(result.z(i)));
    }
  }
  std::ranges::sort(found, std::greater());
  return found;
}

Survivors rejected(const LocalTestResult& result, const Mask& mask, Connectivity connectivity, int sign) {
  std::vector<float> values(mask.size());
  for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
    if (const double z = sign * result.z(voxel); z >= *result.critical_z) values[voxel] = static_cast<float>(z);
  }
  return {label_clusters(Domain(mask.runs()), values, {0, 0, FieldKind::plain, connectivity}), mask, values,
          [&](std::size_t voxel) { return values[voxel]; }};
}

}  // namespace

LocalTestResult local_test(const FociSet& a, const FociSet& b, const Mask& mask, const LocalTestOptions& options,
                           const Resources& resources) {
  resources.require_memory(mask.size() * 24.0, fmt::format("a local test on {}", count_of(mask.size(), "voxel")));
  require_device(resources);
  const Stopwatch watch;
  const std::array samples{Sample(a, options.weights), Sample(b, options.weights)};
  const auto map_of = [&](int group) {
    return density_map(samples[group], options.bandwidths[group].select(samples[group], resources.threads), mask,
                       resources);
  };
  LocalTestResult result{{map_of(0), map_of(1)}};
  for (int group = 0; group < 2; ++group) {
    double squares = 0;
    for (const Sample::Point& point : samples[group].points) squares += point.weight * point.weight;
    result.variances[group] = std::pow(4 * std::numbers::pi, -1.5) * squares /
                              std::pow(samples[group].total_weight(), 2) /
                              std::sqrt(Spectrum(result.densities[group].bandwidth).determinant());
  }

  const std::vector<double> ranked = candidates(result, options.alpha);
  result.tests = std::max(count_tests(samples, result.densities, mask), ranked.size());
  std::vector<double> adjusted(ranked.size());
  double min_p = 1;
  for (std::size_t rank = ranked.size(); rank-- > 0;) {
    adjusted[rank] = min_p = std::min(min_p, static_cast<double>(result.tests - rank) * two_sided_p(ranked[rank]));
    if (!result.critical_z && min_p <= options.alpha) result.critical_z = ranked[rank];
  }
  result.seconds = watch.seconds();

  result.survivors.labels.resize(mask.size());
  result.survivors.min_p = min_p;
  if (!result.critical_z) return result;
  result.survivors = rejected(result, mask, options.connectivity, 1);
  result.survivors.add_negative(rejected(result, mask, options.connectivity, -1));
  result.survivors.min_p = min_p;
  for (Cluster& cluster : result.survivors.clusters) {
    cluster.p = adjusted[std::ranges::lower_bound(ranked, std::abs(result.z(cluster.peaks[0].voxel)), std::greater()) -
                         ranked.begin()];
  }
  return result;
}

}  // namespace metavox
