#include "io/formats/hdf5_reader.hpp"

#include <algorithm>
#include <array>

#include "host/strings.hpp"

namespace metavox::hdf5 {
namespace {

Handle open_file(const Path& path) {
  silence();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // Cluster file systems often have no locks, and metavox never changes a file in place.
  check(H5Pset_file_locking(access, false, true));
  return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
}

}  // namespace

Reader::Reader(const Path& path) : file_(open_file(path)) {}

bool Reader::has(const std::string& path) const {
  std::string walked;
  for (const std::string_view name : split(path, "/")) {
    (walked += '/') += name;
    if (check(H5Lexists(file_, walked.c_str(), H5P_DEFAULT)) == 0) return false;
    H5L_info_t link{};
    check(H5Lget_info(file_, walked.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD) throw Error(walked + " is a link");
  }
  return true;
}

std::optional<Handle> Reader::attribute(const std::string& path, const std::string& name) const {
  if (!has(path) || check(H5Aexists_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT)) == 0) return std::nullopt;
  Handle found(H5Aopen_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(found))) != 1) return std::nullopt;
  return found;
}

std::optional<std::string> Reader::text_attribute(const std::string& path, const std::string& name) const {
  const std::optional<Handle> found = attribute(path, name);
  if (!found) return std::nullopt;
  const Handle type(H5Aget_type(*found));
  if (H5Tget_class(type) != H5T_STRING) return std::nullopt;
  if (check(H5Tis_variable_str(type)) > 0) {
    char* text = nullptr;
    check(H5Aread(*found, type, static_cast<void*>(&text)));
    const std::unique_ptr<char, herr_t (*)(void*)> owned(text, H5free_memory);
    return text == nullptr ? "" : text;
  }
  std::vector<char> text(H5Tget_size(type) + 1);
  check(H5Aread(*found, type, text.data()));
  return text.data();
}

std::optional<int> Reader::integer_attribute(const std::string& path, const std::string& name) const {
  const std::optional<Handle> found = attribute(path, name);
  int value = 0;
  return found && H5Aread(*found, H5T_NATIVE_INT, &value) >= 0 ? std::optional(value) : std::nullopt;
}

Handle Reader::dataset(const std::string& path) const {
  if (!has(path)) throw Error("/" + path + " is missing");
  Handle dataset(H5Dopen2(file_, path.c_str(), H5P_DEFAULT));
  const Handle creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0)
    throw Error("/" + path + " is stored in another file");
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 64> name{};
    unsigned flags = 0;
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, i, &flags, nullptr, nullptr, name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0)
      throw Error(fmt::format("/{} is compressed with {}, which this HDF5 lacks; save it with gzip or uncompressed",
                              path, quote(name.data())));
  }
  // Deflate shrinks nothing more than 1,032 times.
  hsize_t file_size = 0;
  check(H5Fget_filesize(file_, &file_size));
  const double bytes = static_cast<double>(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))) *
                       static_cast<double>(H5Tget_size(Handle(H5Dget_type(dataset))));
  if (bytes < 0 || bytes > 1032.0 * static_cast<double>(file_size))
    throw Error("/" + path + " is larger than the file could hold");
  return dataset;
}

std::vector<std::int64_t> Reader::integers_attribute(const std::string& path, const std::string& name) const {
  if (check(H5Aexists_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT)) == 0) return {};
  const Handle found(H5Aopen_by_name(file_, path.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(found)));
  if (count < 1 || count > H5S_MAX_RANK) return {};
  std::vector<std::int64_t> values(count);
  if (H5Aread(found, H5T_NATIVE_INT64, values.data()) < 0) values.clear();
  return values;
}

bool Reader::is_group(const std::string& path) const {
  return has(path) && H5Iget_type(Handle(H5Oopen(file_, path.c_str(), H5P_DEFAULT))) == H5I_GROUP;
}

std::vector<std::string> Reader::contents() const {
  std::vector<std::string> paths;
  const auto add = [](hid_t, const char* path, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->emplace_back(path);
    return 0;
  };
  check(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, add, &paths));
  return paths;
}

std::vector<std::string> all_texts(const Reader& file, const std::string& path, std::size_t most) {
  const bool is_whole = most == SIZE_MAX;
  const auto offsets = all_of<std::int64_t>(file, path + "/offsets", 0, is_whole ? most : most + 1);
  const auto bytes = all_of<char>(file, path + "/bytes", 0, is_whole || offsets.empty() ? most : offsets.back());
  if (offsets.empty() || offsets[0] != 0 || !std::ranges::is_sorted(offsets) || offsets.back() != std::ssize(bytes))
    throw Error("/" + path + " is damaged");
  std::vector<std::string> texts;
  for (std::size_t i = 1; i < offsets.size(); ++i)
    texts.emplace_back(bytes.begin() + offsets[i - 1], bytes.begin() + offsets[i]);
  return texts;
}

void read_rows(hid_t dataset, std::size_t first, std::size_t end, hid_t type, void* values, int threads) {
  if (unpack_rows(dataset, first, end, type, values, threads)) return;
  // The library reads any other storage, fills a missing chunk, and names the fault of a damaged one.
  std::vector<hsize_t> count = shape_of(dataset);
  std::vector<hsize_t> start(count.size());
  start.at(0) = first;
  count.at(0) = end - first;
  const Handle in_file(H5Dget_space(dataset));
  const Handle in_memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  check(H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, values));
}

Rows::Rows(const Reader& file, std::string path, std::size_t columns)
    : width_(std::max<std::size_t>(columns, 1)), path_(std::move(path)), dataset_(file.dataset(path_)) {
  const int rank = columns == 0 ? 1 : 2;
  const std::vector<hsize_t> shape = shape_of(dataset_);
  if (std::ssize(shape) != rank || (rank == 2 && shape[1] != columns))
    throw Error("/" + path_ + " has the wrong shape");
  size_ = shape[0];
  if (const std::vector<hsize_t> chunk = chunk_shape_of(dataset_); !chunk.empty()) chunk_rows_ = chunk[0];
}

std::pair<std::size_t, std::size_t> Rows::chunks_around(std::size_t first, std::size_t end) const {
  constexpr hsize_t max_chunk_values = 1 << 25;
  if (chunk_rows_ == 0 || chunk_rows_ * width_ > max_chunk_values)
    throw Error("/" + path_ + " has chunks of more than 2^25 values");
  if (first > end || end > size_) throw Error("an index into /" + path_ + " is out of range");
  return {first / chunk_rows_ * chunk_rows_, std::min(size_, (end + chunk_rows_ - 1) / chunk_rows_ * chunk_rows_)};
}

}  // namespace metavox::hdf5
