#include "io/formats/gifti.hpp"

#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "io/formats/raw_values.hpp"
#include "io/formats/xml.hpp"

namespace metavox {
namespace {

constexpr int max_rows = 10'000'000;

std::string from_base64(std::string text) {
  std::erase_if(text, [](char c) { return c <= ' '; });
  std::string bytes(text.size() / 4 * 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  bytes.resize(std::max(size - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0), 0));
  return bytes;
}

/// Empty unless it unpacks to this size. Writers differ on whether "GZip" means gzip or zlib.
std::string inflated(std::string packed, std::size_t size) {
  constexpr std::size_t greatest_ratio = 1100;
  constexpr int either_header = 32 + MAX_WBITS;
  if (size > greatest_ratio * packed.size()) return "";
  std::string bytes(size, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = size;
  const bool is_whole = inflateInit2(&stream, either_header) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END &&
                        stream.avail_out == 0;
  inflateEnd(&stream);
  return is_whole ? bytes : "";
}

std::vector<double> values_of(pugi::xml_node array, std::size_t count, const std::string& name) {
  const std::string_view encoding = array.attribute("Encoding").value();
  const std::string_view type = array.attribute("DataType").value();
  std::vector<double> values;
  if (encoding == "ASCII") {
    for (const std::string_view word : split(array.child_value("Data"), " \t\r\n"))
      values.push_back(parse_number(word).value_or(NAN));
    return values;
  }
  if (!encoding.ends_with("Base64Binary"))
    throw InputError("{}: its encoding is {}; save it with its data inside the file", name, quote(encoding));
  const auto read = [&]<class T>(T) {
    std::string bytes = from_base64(array.child_value("Data"));
    if (encoding.starts_with("GZip")) bytes = inflated(std::move(bytes), count * sizeof(T));
    const bool is_swapped = std::string_view(array.attribute("Endian").value()).ends_with("BigEndian");
    for (std::size_t at = 0; at + sizeof(T) <= bytes.size(); at += sizeof(T))
      values.push_back(raw_value<T>(&bytes[at], is_swapped));
    return values;
  };
  if (type == "NIFTI_TYPE_FLOAT32") return read(float{});
  if (type == "NIFTI_TYPE_FLOAT64") return read(double{});
  if (type == "NIFTI_TYPE_INT32" || type == "NIFTI_TYPE_UINT32") return read(std::int32_t{});
  throw InputError("{}: a surface cannot be of type {}", name, quote(type));
}

std::vector<Vec3> rows_of(const std::vector<pugi::xml_node>& arrays, std::string_view intent, const std::string& name) {
  const auto array = std::ranges::find(
      arrays, intent, [](pugi::xml_node own) { return std::string_view(own.attribute("Intent").value()); });
  if (array == arrays.end())
    throw InputError("{}: has no {}, so it is not a surface; give a file such as L.pial.surf.gii", name, intent);
  const std::optional<int> count = whole_number(parse_number(trim(array->attribute("Dim0").value())), 1, max_rows);
  if (!count || array->attribute("Dim1").as_int() != 3)
    throw InputError("{}: its {} must have 3 columns, and from 1 to {} rows", name, intent, max_rows);
  const std::vector<double> values = values_of(*array, 3 * *count, name);
  if (std::ssize(values) != 3 * *count)
    throw InputError("{}: its {} is damaged, or not of its stated size", name, intent);
  const bool by_column = std::string_view(array->attribute("ArrayIndexingOrder").value()) == "ColumnMajorOrder";
  std::vector<Vec3> rows(*count);
  for (int i = 0; i < 3 * *count; ++i) (by_column ? rows[i % *count][i / *count] : rows[i / 3][i % 3]) = values[i];
  return rows;
}

}  // namespace

Mesh parse_gifti(std::string_view bytes, const std::string& name) {
  if (bytes.substr(0, 4096).find("<GIFTI") == std::string_view::npos)
    throw InputError("{}: is not a GIFTI file; FreeSurfer's mris_convert --to-scanner makes one", name);
  const pugi::xml_document document = parse_xml(bytes, name);
  const std::vector<pugi::xml_node> arrays = elements_named(document, "DataArray");
  Mesh mesh{rows_of(arrays, "NIFTI_INTENT_POINTSET", name), {}};
  if (!std::ranges::all_of(mesh.points, [](const Vec3& mm) { return dot(mm, mm) < 1e6; }))
    throw InputError("{}: has a point that is not a place in a head, in millimetres", name);
  for (const Vec3& row : rows_of(arrays, "NIFTI_INTENT_TRIANGLE", name)) {
    auto& corners = mesh.triangles.emplace_back();
    for (int i = 0; i < 3; ++i) {
      const std::optional<int> corner = whole_number(row[i], 0, static_cast<int>(mesh.points.size()) - 1);
      if (!corner)
        throw InputError("{}: a triangle has the corner {}, but there are {}", name, row[i],
                         count_of(mesh.points.size(), "point"));
      corners[i] = *corner;
    }
  }
  return mesh;
}

}  // namespace metavox
