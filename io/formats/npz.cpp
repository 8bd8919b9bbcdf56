#include "io/formats/npz.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/input_files.hpp"
#include "io/formats/raw_values.hpp"
#include "io/formats/zip.hpp"

namespace metavox {
namespace {

struct NpyParts {
  std::string_view type;  ///< As NumPy writes it: "<f8".
  std::string_view data, header;
};

/// The magic, a version, the header's length, then a Python dictionary and the data.
NpyParts split_npy(std::string_view bytes, const std::string& name) {
  if (bytes.size() >= 12 && bytes.starts_with("\x93NUMPY")) {
    const bool short_length = bytes[6] == 1;
    const std::size_t start = short_length ? 10 : 12;
    const std::size_t length =
        short_length ? raw_value<std::uint16_t>(&bytes[8], false) : raw_value<std::uint32_t>(&bytes[8], false);
    const std::vector<std::string_view> words = split(bytes.substr(start, length), "{}'\":, ");
    const auto key = std::ranges::find(words, "descr");
    if (start + length <= bytes.size() && words.end() - key >= 2)
      return {key[1], bytes.substr(start + length), bytes.substr(start, length)};
  }
  throw InputError("{}: is not a NumPy array", name);
}

/// Returns use(a value of the stored type).
template <class Use>
auto with_type(const NpyParts& parts, const std::string& name, Use use) {
  const std::string_view type = parts.type.substr(1);
  if (type == "b1" || type == "u1") return use(std::uint8_t{});
  if (type == "i1") return use(std::int8_t{});
  if (type == "u2") return use(std::uint16_t{});
  if (type == "i2") return use(std::int16_t{});
  if (type == "u4") return use(std::uint32_t{});
  if (type == "i4") return use(std::int32_t{});
  if (type == "u8") return use(std::uint64_t{});
  if (type == "i8") return use(std::int64_t{});
  if (type == "f4") return use(float{});
  if (type == "f8") return use(double{});
  throw InputError("{}: holds values of type {}, not {}", name, quote(parts.type),
                   type.starts_with('f') ? "float32 or float64" : "real numbers");
}

template <class Stored, class Value>
void convert(const NpyParts& parts, std::span<Value> values) {
  const bool swapped = parts.type[0] == '>';
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<Value>(raw_value<Stored>(&parts.data[i * sizeof(Stored)], swapped));
}

TensorShape shape_in(std::string_view header, const std::string& name) {
  const std::size_t open = header.find('(', header.find("shape"));
  const std::size_t close = header.find(')', open);
  if (close == std::string_view::npos) throw InputError("{}: is not a NumPy array", name);
  TensorShape shape;
  for (const std::string_view word : split(header.substr(open, close - open), "(, L")) {
    const std::optional<int> side = whole_number(parse_number(word), 1, INT32_MAX);
    if (!side) throw InputError("{}: has a side of length {}", name, quote(word));
    shape.push_back(*side);
  }
  return shape;
}

}  // namespace

std::vector<double> read_npy(std::string_view bytes, const std::string& name) {
  const NpyParts parts = split_npy(bytes, name);
  return with_type(parts, name, [&]<class Stored>(Stored) {
    std::vector<double> values(parts.data.size() / sizeof(Stored));
    convert<Stored>(parts, std::span(values));
    return values;
  });
}

Tensor read_npy_tensor(std::string_view bytes, const std::string& name) {
  const NpyParts parts = split_npy(bytes, name);
  const TensorShape shape = shape_in(parts.header, name);
  const bool is_fortran = parts.header.contains("True");
  return with_type(parts, name, [&]<class Stored>(Stored) {
    std::size_t room = parts.data.size() / sizeof(Stored);
    for (const std::size_t side : shape) room /= side;
    if (room == 0) throw InputError("{}: is truncated: it is too short for an array of {}", name, shape_text(shape));
    Tensor tensor = Tensor::zeros(shape, is_fortran ? Tensor::Order::first_fastest : Tensor::Order::last_fastest);
    convert<Stored>(parts, tensor.values());
    return tensor;
  });
}

std::vector<TermColumn> read_sparse_npz(std::string_view bytes, const std::string& name, std::size_t rows,
                                        std::size_t columns) {
  const ZipArchive archive(bytes, name);
  const auto member = [&](const std::string& array) { return archive.read(array + ".npy", InputFiles::default_limit); };
  const auto numbers = [&](const std::string& array) { return read_npy(member(array), name); };
  if (const std::vector<double> shape = numbers("shape"); shape != std::vector{1.0 * rows, 1.0 * columns}) {
    throw InputError("{}: should have a row for each of {} and a column for each of {}, but its shape is {}", name,
                     count_of(rows, "study", "studies"), count_of(columns, "term"),
                     shape.size() == 2 ? fmt::format("{} x {}", shape[0], shape[1]) : "not that of a matrix");
  }
  std::string format(split_npy(member("format"), name).data);
  std::erase(format, '\0');  // As text of four bytes a character, it is padded.
  if (format != "csc" && format != "csr" && format != "coo") {
    throw InputError("{}: is a sparse matrix in the form {}; save it as csc, csr or coo", name, quote(format));
  }

  const std::vector<double> values = numbers("data");
  const auto require = [&](bool condition) {
    if (!condition) throw InputError("{}: is damaged: an index is out of range, or a weight is not finite", name);
  };
  std::vector<TermColumn> result(columns);
  const auto add = [&](double row, double column, double value) {
    require(row >= 0 && row < static_cast<double>(rows) && column >= 0 && column < static_cast<double>(columns) &&
            std::isfinite(value));
    if (value == 0) return;
    result[static_cast<std::size_t>(column)].rows.push_back(static_cast<std::uint32_t>(row));
    result[static_cast<std::size_t>(column)].weights.push_back(value);
  };
  const std::vector<double> inner = numbers(format == "coo" ? "col" : "indices");
  const std::vector<double> outer = numbers(format == "coo" ? "row" : "indptr");
  require(inner.size() == values.size());
  if (format == "coo") {
    require(outer.size() == values.size());
    for (std::size_t i = 0; i < values.size(); ++i) add(outer[i], inner[i], values[i]);
  } else {
    const bool by_row = format == "csr";
    require(outer.size() == (by_row ? rows : columns) + 1 && outer[0] == 0 &&
            outer.back() == static_cast<double>(values.size()));
    for (std::size_t i = 0, major = 0; i < values.size(); ++i) {
      while (!(static_cast<double>(i) < outer[major + 1])) ++major;
      by_row ? add(static_cast<double>(major), inner[i], values[i])
             : add(inner[i], static_cast<double>(major), values[i]);
    }
  }
  for (TermColumn& column : result) column.sort(std::plus());
  return result;
}

}  // namespace metavox
