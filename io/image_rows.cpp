#include "io/image_rows.hpp"

#include <fmt/format.h>

#include <mutex>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// Which voxels of a grid have been seen with a value, and without.
class Coverage {
 public:
  Coverage(const Grid& grid, std::string first) : grid_(grid), first_(std::move(first)) {}

  void add(const Image& image, const Path& path) {
    if (!image.grid.is_like(grid_))
      throw InputError("{}: is on another grid than {}; give --mask or --voxel-size to sample all on one",
                       path.string(), first_);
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
  std::string first_;
  std::vector<std::uint8_t> seen_;
  std::mutex mutex_;
};

/// Small files are read side by side. Of large ones, each is read alone and its volumes are decoded side by side.
std::pair<int, int> threads_for(const ImageSeries& typical, int threads) {
  return typical.count > 16 ? std::pair(1, threads) : std::pair(threads, 1);
}

}  // namespace

bool is_image_file(const Path& path) {
  const std::string extension =
      lower((lower(path.extension().string()) == ".gz" ? path.stem() : path).extension().string());
  return extension == ".nii" || extension == ".hdr" || extension == ".img";
}

UserMatrix open_images(const std::vector<Path>& paths, const std::optional<Mask>& mask, MaskReading how,
                       const SpaceConversion& conversion, InputFiles& files, Findings& findings, int threads) {
  const ImageSeries first = read_series(paths[0], files, how);
  const std::pair team = threads_for(first, threads);
  Coverage coverage(first.grid, paths[0].string());
  std::vector<std::size_t> starts(paths.size() + 1);
  parallel_for(team.first, paths.size(), [&](std::size_t i, int) {
    const ImageSeries series = i == 0 ? first : read_series(paths[i], files, how);
    starts[i + 1] = series.count;
    if (mask && how.stated == Space::unstated && conversion.converts(series.grid.space)) {
      throw InputError(
          "{}: its header says {}, but the mask is in {} space; give --space to say which the images are in",
          paths[i].string(), space_name(series.grid.space), space_name(conversion.target()));
    }
    if (!mask)
      parallel_for(team.second, series.count, [&](std::size_t j, int) { coverage.add(series.image(j), paths[i]); });
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  UserMatrix matrix{{}, {}, mask ? *mask : coverage.mask(findings)};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::size_t count = starts[i + 1] - starts[i];
    for (std::size_t j = 1; j <= count; ++j)
      matrix.row_names.push_back(paths[i].string() + (count > 1 ? fmt::format(",{}", j) : ""));
  }
  const auto voxels = std::make_shared<const Mask>(*matrix.mask);
  const SpaceConversion to_mask = mask ? conversion : SpaceConversion(first.grid.space);
  if (!mask) how.stated = first.grid.space;
  const auto read = [=](std::size_t first_row, const Block& packed) {
    parallel_for(team.first, paths.size(), [&](std::size_t i, int) {
      const std::size_t begin = std::max(starts[i], first_row);
      const std::size_t end = std::min(starts[i + 1], first_row + packed.rows);
      if (begin >= end) return;
      InputFiles recorded_above;
      const ImageSeries series = i == 0 ? first : read_series(paths[i], recorded_above, how);
      if (series.count != starts[i + 1] - starts[i])
        throw InputError("{}: changed while it was in use", paths[i].string());
      parallel_for(team.second, end - begin, [&](std::size_t j, int) {
        std::ranges::copy(values_on(*voxels, series.image(begin + j - starts[i]), to_mask),
                          packed.row(begin + j - first_row));
      });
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
