#include "io/inputs/image_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// Which voxels of a grid have been seen with a value, and without.
class Coverage {
 public:
  explicit Coverage(const Grid& grid) : grid_(grid) {}

  void add(const Image& image) {
    const std::scoped_lock lock(mutex_);
    seen_.resize(image.values.size());
    std::ranges::transform(image.values, seen_, seen_.begin(), [](float value, std::uint8_t seen) -> std::uint8_t {
      return seen | (value > 0 || value < 0 ? has_value : 0) | (std::isnan(value) ? is_missing : 0);
    });
  }

  Mask mask(Findings& findings) const {
    Mask complete(grid_, [&](int y, int z, std::span<std::uint8_t> inside) {
      for (int x = 0; x < grid_.size[0]; ++x) inside[x] = seen_[flat_index({x, y, z}, grid_.size)] == has_value ? 1 : 0;
    });
    if (complete.size() == 0) throw InputError("every voxel is zero in all images, or missing in one");
    if (const std::size_t partial = std::ranges::count(seen_, has_value | is_missing); partial > 0)
      findings.remark(fmt::format("{} left out as missing (NaN) in some image", count_of(partial, "voxel")));
    return complete;
  }

 private:
  static constexpr std::uint8_t has_value = 1, is_missing = 2;

  Grid grid_;
  std::vector<std::uint8_t> seen_;
  std::mutex mutex_;
};

}  // namespace

bool is_image_file(const Path& path) {
  const std::string extension =
      lower((lower(path.extension().string()) == ".gz" ? path.stem() : path).extension().string());
  return extension == ".nii" || extension == ".hdr" || extension == ".img";
}

UserMatrix open_images(const std::vector<Path>& paths, const std::optional<Mask>& mask, MaskReading how,
                       const SpaceConversion& conversion, InputFiles& files, Findings& findings, int threads) {
  std::vector<ImageSeries> all;
  std::vector<std::size_t> starts{0};
  for (const Path& path : paths) {
    const ImageSeries& series = all.emplace_back(read_series(path, files, how));
    starts.push_back(starts.back() + series.count);
    if (!mask && !series.grid.is_like(all[0].grid))
      throw InputError("{}: is on another grid than {}; give --mask or --voxel-size to sample all on one",
                       path.string(), paths[0].string());
    if (mask && how.stated == Space::unstated && conversion.converts(series.grid.space)) {
      throw InputError(
          "{}: its header says {}, but the mask is in {} space; give --space to say which the images are in",
          path.string(), space_name(series.grid.space), space_name(conversion.target()));
    }
  }
  Coverage coverage(all[0].grid);
  parallel_for(threads, mask ? 0 : all.size(), [&](std::size_t i, int) {
    for (std::size_t j = 0; j < all[i].count; ++j) coverage.add(all[i].image(j));
  });

  UserMatrix matrix{{}, {}, mask ? *mask : coverage.mask(findings)};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::size_t count = starts[i + 1] - starts[i];
    for (std::size_t j = 1; j <= count; ++j)
      matrix.row_names.push_back(paths[i].string() + (count > 1 ? fmt::format(",{}", j) : ""));
  }
  const auto voxels = std::make_shared<const Mask>(*matrix.mask);
  const auto read = [=, samples = mask.has_value()](std::size_t first, const Block& packed) {
    parallel_for(threads, all.size(), [&](std::size_t i, int) {
      const SpaceConversion to_mask = samples ? conversion : SpaceConversion(all[i].grid.space);
      for (std::size_t row = std::max(starts[i], first); row < std::min(starts[i + 1], first + packed.rows); ++row)
        std::ranges::copy(values_on(*voxels, all[i].image(row - starts[i]), to_mask), packed.row(row - first));
    });
  };
  matrix.source = {paths[0].string(), starts.back(), voxels->size(), read};
  matrix.source.place = [voxels, names = matrix.row_names](std::size_t row, std::size_t column) {
    return fmt::format("{}: the value at ({:g}) mm", names[row],
                       fmt::join(voxels->grid().centre(voxels->voxel(column)), ", "));
  };
  return matrix;
}

}  // namespace metavox
