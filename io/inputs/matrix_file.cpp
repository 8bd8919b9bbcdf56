#include "io/inputs/matrix_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/errors.hpp"
#include "host/model/source.hpp"
#include "host/strings.hpp"
#include "io/foci/corpus.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/formats/stored_grid.hpp"

namespace metavox {
namespace {

constexpr const char* matrix_format = "metavox matrix";
constexpr int matrix_format_version = 1;
constexpr std::size_t max_side = 1 << 30;

void check_shape(std::span<const std::int64_t> shape) {
  if (std::ranges::min(shape) < 1 || std::ranges::max(shape) > std::int64_t{max_side})
    throw hdf5::Error(fmt::format("it is {}, but a side must be from 1 to {}", fmt::join(shape, " by "), max_side));
}

bool holds_numbers(hid_t dataset) {
  const H5T_class_t kind = H5Tget_class(hdf5::Handle(H5Dget_type(dataset)));
  return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM;  // h5py's booleans are an enum.
}

std::string matrices_in(const hdf5::Reader& file) {
  std::vector<std::string> found;
  for (const std::string& path : file.contents()) {
    try {
      const bool is_group = file.is_group(path);
      if (is_group ? file.has(path + "/indptr") : hdf5::shape_of(file.dataset(path)).size() == 2)
        found.push_back("/" + path);
    } catch (const hdf5::Error&) {
      continue;  // It could not be read, so it is no advice.
    }
  }
  return found.empty() ? "it holds no matrix" : "it holds " + quote_some(found);
}

MatrixSource dense_source(const hdf5::Reader& file, const std::string& path, const std::string& name, int threads) {
  const hdf5::Handle dataset = file.dataset(path);
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  if (shape.size() != 2)
    throw hdf5::Error(fmt::format("it has {}, but a matrix has 2", count_of(shape.size(), "dimension")));
  if (!holds_numbers(dataset)) throw hdf5::Error("it does not hold real numbers");
  check_shape(std::vector<std::int64_t>(shape.begin(), shape.end()));
  const auto rows = std::make_shared<const hdf5::Rows>(file, path, shape[1]);
  return {name, shape[0], shape[1], [rows, name, threads](std::size_t first, const Block& packed) {
            hdf5::as_input(name,
                           [&] { rows->read(first, first + packed.rows, H5T_NATIVE_FLOAT, packed.row(0), threads); });
          }};
}

/// SciPy allows entries out of order, and adds those at one place.
SparseRows without_repeats(SparseRows rows) {
  const auto is_rising = [&](std::size_t row) {
    const auto end = rows.indices.begin() + rows.starts[row + 1];
    return std::adjacent_find(rows.indices.begin() + rows.starts[row], end, std::greater_equal()) == end;
  };
  std::size_t rising = 0;
  while (rising < rows.rows() && is_rising(rising)) ++rising;
  if (rising == rows.rows()) return rows;
  SparseRows merged{rows.columns};
  for (std::size_t row = 0; row < rows.rows(); ++row, merged.end_row()) {
    TermColumn own;
    rows.for_each_in(row, [&](std::uint32_t column, float value) {
      own.rows.push_back(column);
      own.weights.push_back(value);
    });
    own.sort(std::plus());
    for (std::size_t i = 0; i < own.rows.size(); ++i) merged.add(own.rows[i], own.weights[i]);
  }
  return merged;
}

/// As AnnData, h5sparse and 10x Genomics mark it.
MatrixSource sparse_layout(const hdf5::Reader& file, const std::string& path, const std::string& name) {
  std::vector<std::int64_t> shape = file.integers_attribute(path, "shape");
  if (shape.empty()) shape = file.integers_attribute(path, "h5sparse_shape");
  if (shape.empty() && file.has(path + "/shape")) shape = hdf5::all_of<std::int64_t>(file, path + "/shape");
  if (shape.size() != 2) throw hdf5::Error("a sparse matrix needs an attribute `shape` with its two sides");
  check_shape(shape);
  const auto starts = hdf5::all_of<std::int64_t>(file, path + "/indptr");
  std::string format;
  for (const char* key : {"encoding-type", "h5sparse_format", "format"})
    format += lower(file.text_attribute(path, key).value_or(""));
  const bool stated = format.starts_with("csr") || format.starts_with("csc");
  if (!stated && shape[0] == shape[1])
    throw hdf5::Error("a square sparse matrix needs an attribute `format` that says csr or csc");
  const bool by_column = stated ? format.starts_with("csc") : std::ssize(starts) == shape[1] + 1;
  if (by_column) std::swap(shape[0], shape[1]);
  if (std::ssize(starts) != shape[0] + 1 || starts[0] != 0 || !std::ranges::is_sorted(starts))
    throw hdf5::Error("its indptr does not rise from 0, or does not fit its shape");
  return {.name = name,
          .stored_rows = static_cast<std::size_t>(shape[0]),
          .stored_columns = static_cast<std::size_t>(shape[1]),
          .starts = {starts.begin(), starts.end()},
          .is_transposed = by_column};
}

MatrixSource sparse_source(const hdf5::Reader& file, const std::string& path, const std::string& name, int threads) {
  MatrixSource source = sparse_layout(file, path, name);
  const auto values = std::make_shared<const hdf5::Rows>(file, path + "/data", 0);
  const auto indices = std::make_shared<const hdf5::Rows>(file, path + "/indices", 0);
  if (values->size() != source.starts.back() || indices->size() != values->size())
    throw hdf5::Error("its data, indices and indptr differ in their number of entries");
  source.read_sparse = [=, starts = source.starts, columns = source.stored_columns](std::size_t first,
                                                                                    std::size_t count) {
    const std::size_t begin = starts[first];
    const std::size_t end = starts[first + count];
    SparseRows rows{columns, {}, std::vector<std::uint32_t>(end - begin), std::vector<float>(end - begin)};
    for (std::size_t row = first; row <= first + count; ++row) rows.starts.push_back(starts[row] - begin);
    hdf5::as_input(name, [&] {
      if (begin == end) return;
      values->read(begin, end, H5T_NATIVE_FLOAT, rows.values.data(), threads);
      // As signed numbers, since the library would turn a negative one into 0.
      indices->read(begin, end, H5T_NATIVE_INT32, rows.indices.data(), threads);
      if (std::ranges::max(rows.indices) >= columns) throw hdf5::Error("an index lies outside its shape");
    });
    return without_repeats(std::move(rows));
  };
  return source;
}

}  // namespace

DatasetPath DatasetPath::of(const Path& typed) {
  const std::string text = typed.string();
  std::error_code error;
  if (std::filesystem::exists(typed, error)) return {typed, std::nullopt};
  for (std::size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    if (std::filesystem::is_regular_file(text.substr(0, colon), error))
      return {text.substr(0, colon), text.substr(colon + 1)};
  }
  const std::size_t colon = text.find(":/");
  return colon == std::string::npos ? DatasetPath{typed, std::nullopt}
                                    : DatasetPath{text.substr(0, colon), text.substr(colon + 1)};
}

bool is_matrix_file(const Path& typed) {
  if (DatasetPath::of(typed).dataset) return true;
  if (!is_hdf5(file_start(typed, 8))) return false;
  return hdf5::as_input(typed.string(),
                        [&] { return hdf5::Reader(typed).text_attribute("/", "format") != corpus_format; });
}

UserMatrix open_matrix(const Path& typed, int threads) {
  const DatasetPath place = DatasetPath::of(typed);
  const std::string name = typed.string();
  if (!std::filesystem::exists(place.file)) throw InputError("{}: there is no such file", place.file.string());
  return hdf5::as_input(name, [&] {
    const hdf5::Reader file(place.file);
    const bool is_ours = file.text_attribute("/", "format") == matrix_format;
    if (is_ours && file.integer_attribute("/", "format_version") != matrix_format_version)
      throw hdf5::Error("it was written by a newer metavox");
    if (!place.dataset && !is_ours)
      throw InputError("{0}: is not a corpus; name a matrix in it as {0}:/NAME; {1}", name, matrices_in(file));
    const std::string path = "/" + std::string(trim(place.dataset.value_or("matrix"), "/"));
    const bool is_group = file.is_group(path);
    if (!file.has(is_group ? path + "/indptr" : path))
      throw InputError("{}: has no matrix {}; {}", place.file.string(), quote(path), matrices_in(file));
    UserMatrix matrix{is_group ? sparse_source(file, path, name, threads)
                               : dense_source(file, path.substr(1), name, threads)};
    if (!is_ours || path != "/matrix") return matrix;
    matrix.row_names = hdf5::all_texts(file, "experiments/name");
    matrix.mask = read_grid(file);
    if (matrix.row_names.size() != matrix.source.rows() || !matrix.mask ||
        matrix.mask->size() != matrix.source.columns())
      throw hdf5::Error("its names or its grid do not fit its matrix");
    return matrix;
  });
}

UserMatrix open_array(const ArrayView& array, const std::string& name, InputFiles& files) {
  if (array.rows * array.columns == 0) throw InputError("{}: is empty", name);
  const std::string_view bytes(static_cast<const char*>(array.values),
                               array.rows * array.columns * (array.is_double ? 8 : 4));
  files.add({{name, std::async(std::launch::deferred, [array, bytes] {
                return sha256(fmt::format("{} {} {} {}", array.rows, array.columns, array.is_by_column, sha256(bytes)));
              })}});
  const auto read = [array](std::size_t first, const Block& packed) {
    const auto copy = [&](const auto* values) {
      // By tiles, since a matrix that lies by columns is read across them.
      const std::size_t tile = array.is_by_column ? 64 : array.columns;
      const auto [down, across] =
          array.is_by_column ? std::array<std::size_t, 2>{1, array.rows} : std::array<std::size_t, 2>{array.columns, 1};
      for (std::size_t start = 0; start < array.columns; start += tile) {
        for (std::size_t row = 0; row < packed.rows; ++row) {
          for (std::size_t column = start; column < std::min(start + tile, array.columns); ++column)
            packed.row(row)[column] = static_cast<float>(values[(first + row) * down + column * across]);
        }
      }
    };
    array.is_double ? copy(static_cast<const double*>(array.values)) : copy(static_cast<const float*>(array.values));
  };
  return {{name, array.rows, array.columns, read}};
}

void write_foci_matrix(const Path& path, const FociSet& experiments, const Blur& blur, const Mask& mask,
                       const Resources& resources) {
  hdf5::Writer file(path, matrix_format, matrix_format_version, resources.threads);
  const std::vector<std::uint32_t> order = numpy_order(mask);
  write_grid(file, mask, order);
  hdf5::Texts names;
  for (const FociGroup& experiment : experiments) names.add(experiment.name);
  names.write(file, "experiments/name", true);
  {
    const hdf5::Handle matrix = file.start_matrix<float>("matrix", experiments.size(), mask.size());
    for_each_rows(experiments, blur, mask, resources, [&](std::size_t first, std::span<const float> rows) {
      file.write_rows<float>(matrix, first, in_order(rows, order));
    });
  }
  file.set_attribute("matrix", "fwhm", fmt::to_string(blur.fwhm));
  file.set_attribute("matrix", "weights", weights_names.at(static_cast<std::size_t>(blur.weights)));
  std::move(file).finish();
}

}  // namespace metavox
