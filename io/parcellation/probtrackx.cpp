#include "io/parcellation/probtrackx.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/nifti.hpp"
#include "io/formats/text.hpp"
#include "io/inputs/image_rows.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/mixture.hpp"

namespace metavox {
namespace {

constexpr std::string_view volume_prefix = "seeds_to_";
constexpr std::string_view blanks = " \t\r";

std::string target_of(const Path& path) {
  const std::string name = (lower(path.extension().string()) == ".gz" ? path.stem() : path).stem().string();
  return name.starts_with(volume_prefix) ? name.substr(volume_prefix.size()) : name;
}

/// The first three numbers of a line, and whether more follows.
std::optional<std::pair<Vec3, bool>> three_numbers(std::string_view line) {
  Vec3 numbers{};
  const char* next = line.data();
  const char* const end = next + line.size();
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  for (double& number : numbers) {
    const char* start = std::find_if_not(next, end, is_blank);
    next = std::find_if(start, end, is_blank);
    const std::optional<double> value = parse_number({start, next});
    if (!value || !(std::abs(*value) < 1e30)) return std::nullopt;
    number = *value;
  }
  return std::pair(numbers, !std::all_of(next, end, is_blank));
}

class DotEntries {
 public:
  DotEntries(const std::string& name, double memory_bytes) : name_(name), memory_bytes_(memory_bytes) {}

  void add(std::size_t number, std::string_view line) {
    constexpr double entry_bytes = 40, side_bytes = 250;  // Here, and then for the principal components.
    if (trim(line, blanks).empty()) return;
    const auto numbers = three_numbers(line);
    if (!numbers || numbers->second)
      throw InputError("{}:{}: {} is not `row column value`", name_, number, quote(line));
    const auto [row, column, value] = numbers->first;
    if (!whole_number(row, 1, max_mixture_rows) || !whole_number(column, 1, max_mixture_rows))
      throw InputError("{}:{}: rows and columns are whole numbers from 1 to {}", name_, number, max_mixture_rows);
    last_ = {static_cast<std::uint32_t>(row) - 1, static_cast<std::uint32_t>(column) - 1, static_cast<float>(value)};
    rows_ = std::max<std::size_t>(rows_, last_.row + 1);
    columns_ = std::max<std::size_t>(columns_, last_.column + 1);
    if (value != 0) entries_.push_back(last_);
    if (entry_bytes * static_cast<double>(entries_.size()) + side_bytes * static_cast<double>(rows_ + columns_) >
        memory_bytes_)
      throw InputError(
          "{}:{}: it needs more than the {:.2f} GB of memory that this process may use; track to a "
          "coarser target mask",
          name_, number, memory_bytes_ / 1e9);
  }

  SparseRows finish() {
    if (rows_ == 0) throw InputError("{}: is empty", name_);
    if (last_.row + 1 != rows_ || last_.column + 1 != columns_)
      throw InputError("{}: does not end with its size, as `rows columns 0`, so it may have been cut short", name_);
    std::vector<std::size_t> starts(rows_ + 1);
    for (const Entry& entry : entries_) ++starts[entry.row + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::pair<std::uint32_t, float>> by_row(entries_.size());
    for (const Entry& entry : std::exchange(entries_, {})) by_row[starts[entry.row]++] = {entry.column, entry.value};
    SparseRows matrix{columns_};
    auto next = by_row.begin();
    for (std::size_t row = 0; row < rows_; ++row, matrix.end_row()) {
      const auto end = by_row.begin() + static_cast<std::ptrdiff_t>(starts[row]);
      if (!std::is_sorted(next, end)) std::sort(next, end);
      while (next != end) {
        const std::uint32_t column = next->first;
        double sum = 0;
        for (; next != end && next->first == column; ++next) sum += next->second;
        if (sum != 0) matrix.add(column, sum);
      }
    }
    return matrix;
  }

 private:
  struct Entry {
    std::uint32_t row, column;
    float value;
  };

  const std::string& name_;
  double memory_bytes_;
  std::vector<Entry> entries_;
  Entry last_{};
  std::size_t rows_ = 0, columns_ = 0;
};

/// The list beside a matrix, which must have so many lines; empty if there is none.
std::vector<Vec3> voxels_beside(const Path& matrix, const std::string& prefix, std::size_t count, std::string_view side,
                                InputFiles& files) {
  const Path path = matrix.parent_path() / (prefix + target_of(matrix));
  if (std::error_code error; !std::filesystem::exists(path, error)) return {};
  std::vector<Vec3> voxels = parse_voxel_list(files.read_text(path), path.string());
  if (voxels.size() != count)
    throw InputError("{}: lists {}, but {} has {}", path.string(), count_of(voxels.size(), "voxel"), matrix.string(),
                     count_of(count, side));
  return voxels;
}

/// One target's values at the mask's voxels.
struct TargetColumn {
  TargetColumn(std::string target, const Image& image, const Mask& mask, const std::string& file)
      : name(std::move(target)) {
    mask.for_each([&](std::uint32_t number, const Int3& at) {
      const float value = image.values[flat_index(at, image.grid.size)];
      if (!(std::abs(value) < 1e30))
        throw InputError("{}: is NaN or infinite at ({:g}), inside the mask", file,
                         fmt::join(image.grid.centre(at), ", "));
      if (value != 0) entries.emplace_back(number, value);
    });
    spills = std::ranges::count_if(image.values, [](float value) { return value > 0; }) > std::ssize(entries);
  }

  std::string name;
  std::vector<std::pair<std::uint32_t, float>> entries;
  bool spills;
};

}  // namespace

bool is_dot_file(const Path& path) {
  const std::string name = lower(path.filename().string());
  return name.ends_with(".dot") || name.ends_with(".dot.gz");
}

std::vector<Path> probtrackx_files(const Path& folder) {
  const std::vector<Path> all = files_in(folder);
  std::vector<Path> volumes;
  std::vector<std::string> lengths;  // With --ompl each target also has a volume of mean path lengths.
  for (const Path& path : all) {
    if (!path.filename().string().starts_with(volume_prefix) || !is_image_file(path) || path.extension() == ".img")
      continue;
    volumes.push_back(path);
    lengths.push_back(target_of(path) + "_lengths");
  }
  std::erase_if(volumes, [&](const Path& path) { return std::ranges::contains(lengths, target_of(path)); });
  if (!volumes.empty()) return volumes;
  for (const std::string_view name : {std::string_view("fdt_matrix2.dot"), {"fdt_matrix2.dot.gz"}, text_matrix_name}) {
    if (std::ranges::contains(all, folder / name)) return {folder / name};
  }
  return {};
}

Unplaced read_target_volumes(std::span<const Path> paths, const Mask& mask, const std::string& mask_name,
                             InputFiles& files, Findings& findings, int threads) {
  std::vector<ImageSeries> series;
  for (const Path& path : paths) {
    const Grid& grid = series.emplace_back(read_series(path, files, {})).grid;
    if (!grid.is_like(mask.grid()))
      throw InputError(
          "{}: its grid, {}, differs from that of the mask {}, {}; if subjects have their own grids, give "
          "each its seed mask with --masks",
          path.string(), describe(grid), mask_name, describe(mask.grid()));
  }
  std::vector<std::vector<TargetColumn>> columns(paths.size());
  parallel_for(threads, paths.size(), [&](std::size_t file, int) {
    const ImageSeries own = std::move(series[file]);
    for (std::size_t i = 0; i < own.count; ++i) {
      const std::string number = std::to_string(i + 1);
      const std::string name = own.count == 1      ? target_of(paths[file])
                               : paths.size() == 1 ? number
                                                   : target_of(paths[file]) + "_" + number;
      columns[file].emplace_back(name, own.image(i), mask, paths[file].string());
    }
  });
  Unplaced input{paths[0].string()};
  SparseRows by_target{mask.size()};
  bool spills = false;
  for (std::vector<TargetColumn>& of_file : columns) {
    for (const TargetColumn& column : std::exchange(of_file, {})) {
      if (std::ranges::contains(input.profiles.targets, column.name))
        throw InputError("{}: the target {} comes twice", paths[0].parent_path().string(), quote(column.name));
      input.profiles.targets.push_back(column.name);
      for (const auto& [voxel, value] : column.entries) by_target.add(voxel, value);
      by_target.end_row();
      spills |= column.spills;
    }
  }
  if (spills) findings.remark(fmt::format("{}: connections outside this mask were left out", mask_name));
  input.profiles.values = by_target.transposed();
  input.kind = Unplaced::Places::mm;
  mask.for_each([&](std::uint32_t, const Int3& at) { input.places.push_back(mask.grid().centre(at)); });
  if (paths[0].filename().string().starts_with(volume_prefix)) input.profiles.kind = Profiles::Values::counts;
  return input;
}

SparseRows parse_dot(const Unpacker::Pull& pull, const std::string& name, double memory_bytes) {
  constexpr std::size_t part = 1 << 20;
  Unpacker unpacker(pull, name);
  DotEntries entries(name, memory_bytes);
  std::string text;
  std::size_t lines = 0;
  for (bool is_last = false; !is_last;) {
    const std::size_t kept = text.size();
    if (kept > part) throw InputError("{}:{}: is not `row column value`", name, lines + 1);
    text.resize(kept + part);
    text.resize(kept + unpacker.read(std::span(text).subspan(kept)));
    is_last = text.size() < kept + part;
    if (lines == 0 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    const std::size_t whole = is_last ? text.size() : text.rfind('\n') + 1;
    for_each_line(std::string_view(text).substr(0, whole),
                  [&](unsigned, std::string_view line) { entries.add(++lines, line); });
    text.erase(0, whole);
  }
  return entries.finish();
}

std::vector<Vec3> parse_voxel_list(std::string_view text, const std::string& name) {
  std::vector<Vec3> voxels;
  for_each_line(text, [&](unsigned number, std::string_view line) {
    if (trim(line).empty()) return;
    const auto numbers = three_numbers(line);
    if (!numbers) throw InputError("{}:{}: {} does not start with three voxel indices", name, number, quote(line));
    voxels.push_back(numbers->first);
  });
  return voxels;
}

Unplaced read_dot(const Path& path, InputFiles& files, double memory_bytes) {
  Unplaced input{.file = path.string(), .profiles = {Profiles::Values::counts}, .usual = RowOrder::x};
  Profiles& profiles = input.profiles;
  profiles.values = parse_dot(open_for_reading(path), input.file, memory_bytes);
  files.record(path);
  input.places = voxels_beside(path, "coords_for_", profiles.rows(), "row", files);
  if (!input.places.empty()) input.kind = Unplaced::Places::indices;
  for (const Vec3& at : voxels_beside(path, "tract_space_coords_for_", profiles.values.columns, "column", files))
    profiles.targets.push_back(fmt::format("voxel_{:g}", fmt::join(at, "_")));
  if (profiles.targets.empty()) profiles.targets = numbered_targets(profiles.values.columns);
  return input;
}

}  // namespace metavox
