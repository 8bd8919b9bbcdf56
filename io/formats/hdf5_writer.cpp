#include "io/formats/hdf5_writer.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

#include "kernels/common/portable.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox::hdf5 {
namespace {

/// Makes the library keep a file in `image`. Its own way to copy a file out, H5Fget_file_image, spoils the
/// superblock's checksum in some versions.
void store_in(std::string& image, hid_t access) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* store) -> void* {
    try {
      static_cast<std::string*>(store)->resize(size);
      return static_cast<std::string*>(store)->data();
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  };
  callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) -> herr_t { return 0; };
  callbacks.udata_copy = [](void* store) { return store; };
  callbacks.udata_free = [](void*) -> herr_t { return 0; };
  callbacks.udata = &image;
  check(H5Pset_fapl_core(access, 1 << 16, false));
  check(H5Pset_file_image_callbacks(access, &callbacks));
}

/// In `image`, unless there is a path.
Handle create_file(std::string& image, const Path& path) {
  silence();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  if (path.empty()) store_in(image, access);
  check(
      H5Pset_file_locking(access, false, true));  // Nobody else knows of the file, and cluster disks may have no locks.
  check(H5Pset_small_data_block_size(access, 0));  // So that a chunk which extends the file starts at its end.
  // The format of HDF5 1.10 has checksums on all its metadata.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  check(H5Pset_obj_track_times(creation, false));
  // The library wants distinct names for open files. No path can lie under /dev/null.
  static std::atomic<unsigned> files = 0;
  const std::string name = path.empty() ? "/dev/null/" + std::to_string(files++) : path.string();
  return Handle(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, creation, access));
}

/// Those above a dataset. The library's own would carry the time, and the same run must give the same bytes.
void make_groups(hid_t file, const std::string& path) {
  const Handle creation(H5Pcreate(H5P_GROUP_CREATE));
  check(H5Pset_obj_track_times(creation, false));
  for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string group = path.substr(0, end);
    if (check(H5Lexists(file, group.c_str(), H5P_DEFAULT)) > 0) continue;
    const Handle made(H5Gcreate2(file, group.c_str(), H5P_DEFAULT, creation, H5P_DEFAULT));
  }
}

void write_attribute(hid_t file, const std::string& path, const std::string& name, hid_t type, const void* value) {
  const Handle scalar(H5Screate(H5S_SCALAR));
  const Handle attribute(
      H5Acreate_by_name(file, path.c_str(), name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
}

/// A chunk is some whole rows, or a part of one.
struct Chunking {
  explicit Chunking(hid_t dataset) {
    std::ranges::copy(shape_of(dataset), extent.begin());
    std::ranges::copy(chunk_shape_of(dataset), chunk.begin());
    across = divide_up(extent[1], chunk[1]);
  }

  std::array<hsize_t, 2> extent{0, 1}, chunk{0, 1};
  std::size_t across;
};

}  // namespace

Writer::Writer(const std::string& format, int version, int threads)
    : threads_(threads), file_(create_file(*image_, {})) {
  describe(format, version);
}

Writer::Writer(const Path& path, const std::string& format, int version, int threads)
    : threads_(threads), path_(path), on_disk_(std::in_place, path), file_(create_file(*image_, path)) {
  reserve(0);
  describe(format, version);
}

std::size_t Writer::end_of_data() const {
  haddr_t end = 0;
  check(H5Fget_eoa(file_, &end));
  return end;
}

void Writer::reserve(std::size_t bytes) {
  if (on_disk_) on_disk_->reserve(end_of_data() + bytes + for_metadata_);
}

void Writer::describe(const std::string& format, int version) {
  set_attribute("/", "format", format);
  write_attribute(file_, "/", "format_version", H5T_NATIVE_INT, &version);
}

void Writer::set_attribute(const std::string& path, const std::string& name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, std::max<std::size_t>(text.size(), 1)));
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  write_attribute(file_, path, name, type, text.c_str());
}

Handle Writer::create(const std::string& path, hid_t type, Extent extent, Extent chunk, const ChunkFilters& filters) {
  const int rank = extent[1] == 0 ? 1 : 2;
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_obj_track_times(creation, false));
  if (extent[0] > 0) {
    check(H5Pset_chunk(creation, rank, chunk.data()));
    filters.add_to(creation);
    for_metadata_ += 32 * extent[0] / chunk[0] * (rank == 1 ? 1 : 1 + extent[1] / chunk[1]);  // The index of chunks.
  }
  reserve(0);
  make_groups(file_, path);
  const Handle space(H5Screate_simple(rank, extent.data(), nullptr));
  return Handle(H5Dcreate2(file_, path.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

void Writer::write(const std::string& path, hid_t type, std::string_view bytes, Shape shape) {
  const std::size_t rows = bytes.size() / (H5Tget_size(type) * std::max<std::size_t>(shape.columns, 1));
  const Handle dataset = create(path, type, {rows, shape.columns}, {std::min(rows, shape.chunk_rows), shape.columns},
                                {.deflates = shape.compress, .checks = true});
  if (!bytes.empty()) write_chunks(dataset, 0, chunks_of(dataset, bytes));
}

std::vector<std::string> Writer::chunks_of(hid_t dataset, std::string_view bytes) const {
  const Chunking layout(dataset);
  const std::size_t width = H5Tget_size(Handle(H5Dget_type(dataset)));
  const std::size_t band_bytes = layout.chunk[0] * layout.extent[1] * width;
  const std::size_t chunk_bytes = layout.chunk[0] * layout.chunk[1] * width;
  const ChunkFilters filters = ChunkFilters::of(dataset).value();
  std::vector<std::string> chunks(divide_up(bytes.size(), band_bytes) * layout.across);
  parallel_for(threads_, chunks.size(), [&](std::size_t i, int) {
    const std::string_view band = bytes.substr(i / layout.across * band_bytes, band_bytes);
    std::string chunk(band.substr(i % layout.across * chunk_bytes, chunk_bytes));
    chunk.resize(chunk_bytes);
    chunks[i] = filters.packed(std::move(chunk));
  });
  return chunks;
}

std::size_t Writer::chunks_of_row(hid_t matrix) { return Chunking(matrix).across; }

std::vector<std::size_t> Writer::write_chunks(hid_t dataset, std::size_t first_row,
                                              std::span<const std::string> chunks) {
  const Chunking layout(dataset);
  std::vector<std::size_t> offsets;
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    const std::size_t start = on_disk_ ? end_of_data() : 0;
    const Extent offset{first_row + i / layout.across * layout.chunk[0], i % layout.across * layout.chunk[1]};
    reserve(chunks[i].size());
    check(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, offset.data(), chunks[i].size(), chunks[i].data()));
    // The library's own answer takes a walk over all chunks.
    offsets.push_back(on_disk_ && end_of_data() == start + chunks[i].size() ? start : 0);
  }
  return offsets;
}

std::string Writer::finish() && {
  check(H5Fflush(file_, H5F_SCOPE_GLOBAL));
  const std::size_t size = on_disk_ ? end_of_data() : check(H5Fget_file_image(file_, nullptr, 0));
  check(H5Fclose(file_.release()));
  if (on_disk_) {
    on_disk_->cut(size);
    on_disk_->close();
    return {};
  }
  image_->resize(size);
  return std::move(*image_);
}

}  // namespace metavox::hdf5
