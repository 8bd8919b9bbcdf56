#include "io/inputs/tensor_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/strings.hpp"
#include "io/foci/corpus.hpp"
#include "io/formats/delimited.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/formats/npz.hpp"
#include "io/formats/text.hpp"
#include "io/formats/typed.hpp"
#include "io/inputs/image_rows.hpp"

namespace metavox {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{1} << 40;

void require_room(const TensorShape& shape, const std::string& name, const Resources& resources) {
  double bytes = sizeof(float);
  for (const std::size_t side : shape) bytes *= static_cast<double>(side);
  if (bytes == 0 || bytes > max_file_bytes)
    throw InputError("{}: is {}, which is empty or too large", name, shape_text(shape));
  resources.require_memory(bytes, fmt::format("{} ({})", name, shape_text(shape)), "use a smaller tensor");
}

StoredTensor read_images(const Path& path, InputFiles& files, const Resources& resources) {
  const ImageSeries series = read_series(path, files, {.fallback = Space::unknown});
  TensorShape shape(series.grid.size.begin(), series.grid.size.end());
  shape.push_back(series.count);
  require_room(shape, path.string(), resources);
  const Tensor tensor = Tensor::zeros(shape, Tensor::Order::first_fastest);
  for (std::size_t i = 0; i < series.count; ++i) std::ranges::copy(series.image(i).values, tensor.slice(i).data.get());
  return {tensor, series.grid};
}

std::string dataset_in(const hdf5::Reader& file, const DatasetPath& place) {
  std::vector<std::string> datasets = file.contents();
  std::erase_if(datasets, [&](const std::string& path) { return file.is_group(path); });
  if (!place.dataset && datasets.size() == 1) return datasets[0];
  std::string wanted(trim(place.dataset.value_or(""), "/"));
  if (std::ranges::contains(datasets, wanted)) return wanted;
  throw InputError("{0}: name one of its datasets as {0}:/NAME; it holds {1}", place.file.string(),
                   datasets.empty() ? "none" : quote_some(datasets));
}

Tensor read_dataset(const DatasetPath& place, const std::string& name, const Resources& resources) {
  return hdf5::as_input(name, [&] {
    const hdf5::Reader file(place.file);
    const hdf5::Handle dataset = file.dataset(dataset_in(file, place));
    const std::vector<hsize_t> sides = hdf5::shape_of(dataset);
    if (sides.empty()) throw hdf5::Error("it has no axes, so it is no tensor");
    const TensorShape shape(sides.begin(), sides.end());
    require_room(shape, name, resources);
    Tensor tensor = Tensor::zeros(shape);
    hdf5::read_rows(dataset, 0, shape[0], H5T_NATIVE_FLOAT, tensor.data.get(), resources.threads);
    return tensor;
  });
}

bool is_npy(const Path& path) { return file_start(path, 6) == "\x93NUMPY" || path.string().ends_with(".npy.gz"); }

/// Names, or an empty corner and then the numbers by which pandas and R count columns.
bool is_matrix_header(Cells cells) {
  if (std::ranges::none_of(cells, [](std::string_view cell) { return parse_typed_number(cell).has_value(); }))
    return true;
  if (!cells[0].empty() || cells.size() < 3) return false;
  const std::size_t first = cells[1] == "0" ? 0 : 1;
  for (std::size_t i = 1; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(first + i - 1)) return false;
  }
  return true;
}

/// The cells of each line that holds any.
void for_each_matrix_row(std::string_view text, const std::string& name, const RowVisitor& visit) {
  const std::string_view body = trim(text, " \t\r\n,;");
  const std::string_view last = body.substr(body.find_last_of("\r\n") + 1);
  for (const char delimiter : {'\t', ';', ','}) {
    if (last.contains(delimiter)) return for_each_row(text, delimiter, name, visit);
  }
  for_each_line(text, [&](std::uint32_t number, std::string_view line) { visit(number, split(line, " ")); });
}

}  // namespace

void StoredTensor::require_finite(const std::string& name) const {
  const std::span<float> values = tensor.values();
  const auto bad = std::ranges::find_if(values, [](float value) { return !(std::abs(value) < 1e30F); });
  if (bad == values.end()) return;
  const std::size_t offset = bad - values.begin();
  const auto index = [&](std::size_t mode) {
    return static_cast<int>(offset / tensor.stride(mode) % tensor.shape[mode]);
  };
  throw InputError("{}: the value at {} is {}; fill in or leave out what is missing", name,
                   grid ? fmt::format("({:g}) mm of volume {}",
                                      fmt::join(grid->centre({index(0), index(1), index(2)}), ", "), index(3) + 1)
                        : tensor.place(offset),
                   std::isnan(*bad) ? "NaN" : "infinite or beyond 1e30");
}

void StoredTensor::zero_background(const std::string& name, Findings& findings) const {
  if (!grid) return;
  const std::span<float> first = tensor.slice(0).values();
  std::vector<std::size_t> outside;
  for (std::size_t voxel = 0; voxel < first.size(); ++voxel) {
    if (std::isnan(first[voxel])) outside.push_back(voxel);
  }
  for (std::size_t i = 1; i < tensor.shape.back(); ++i)
    std::erase_if(outside, [&](std::size_t voxel) { return !std::isnan(first.data()[i * first.size() + voxel]); });
  for (std::size_t i = 0; i < tensor.shape.back(); ++i) {
    for (const std::size_t voxel : outside) first.data()[i * first.size() + voxel] = 0;
  }
  if (!outside.empty())
    findings.remark(fmt::format("{}: {} NaN in every volume, and taken as zero", name,
                                count_of(outside.size(), "voxel is", "voxels are")));
}

bool is_tensor_file(const Path& typed) {
  return is_image_file(typed) || DatasetPath::of(typed).dataset || is_hdf5(file_start(typed, 8)) || is_npy(typed);
}

StoredTensor read_tensor(const Path& typed, InputFiles& files, const Resources& resources) {
  const DatasetPath place = DatasetPath::of(typed);
  const std::string name = typed.string();
  if (!std::filesystem::exists(place.file)) throw InputError("{}: there is no such file", place.file.string());
  if (!is_tensor_file(typed))
    throw InputError("{}: is not a tensor; give NIfTI, a .npy file, or a dataset as FILE.h5:/NAME", name);
  if (is_image_file(typed)) return read_images(typed, files, resources);
  if (!is_npy(typed)) {
    files.record(place.file);
    return {read_dataset(place, name, resources)};
  }
  resources.require_memory(2.0 * std::filesystem::file_size(typed), name, "use a smaller tensor");
  return {read_npy_tensor(
      files.read(typed, static_cast<std::size_t>(std::min<double>(resources.memory_bytes, max_file_bytes))), name)};
}

Tensor parse_text_matrix(std::string bytes, const std::string& name) {
  const auto number_in = [](std::string_view cell) { return is_missing(cell) ? NAN : parse_typed_number(cell); };
  std::vector<float> values;
  std::size_t width = 0;
  bool has_header = false;
  std::size_t names = 0;  // 1 if rows start with theirs.
  for_each_matrix_row(decode_text(std::move(bytes), name), name, [&](std::uint32_t line, Cells cells) {
    if (std::ranges::count(cells, "") == std::ssize(cells) || cells[0].starts_with('#')) return;
    while (cells.size() > names + width && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (width == 0 && is_matrix_header(cells)) {
      has_header = true;
      names = cells[0].empty() ? 1 : 0;
      return;
    }
    if (width == 0 && (has_header || is_letter(cells[0].empty() ? ' ' : cells[0][0])) && !number_in(cells[0]))
      names = 1;
    cells = cells.subspan(names);
    if (width == 0) width = cells.size();
    if (cells.size() != width)
      throw InputError("{}:{}: has {}, but the first row has {}", name, line, count_of(cells.size(), "number"), width);
    for (const std::string_view cell : cells) {
      const std::optional<double> value = number_in(cell);
      if (!value) throw InputError("{}:{}: {} is not a number", name, line, quote(cell));
      values.push_back(static_cast<float>(*value));
    }
  });
  if (values.empty()) throw InputError("{}: holds no rows of numbers", name);
  Tensor matrix = Tensor::zeros({values.size() / width, width});
  std::ranges::copy(values, matrix.data.get());
  return matrix;
}

}  // namespace metavox
