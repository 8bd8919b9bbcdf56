#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/formats/files.hpp"
#include "io/formats/hdf5_chunks.hpp"

namespace metavox::hdf5 {

struct Shape {
  std::size_t columns = 0;  ///< 0 for one dimension.
  std::size_t chunk_rows = 1 << 13;
  bool compress = true;
};

/// HDF5 does not recover from a full disk, so it is never shown one: a file is built in memory, or in room that
/// has been reserved on the disk.
class Writer {
 public:
  /// The root gets these as its `format` and `format_version` attributes.
  Writer(const std::string& format, int version, int threads);

  /// The same for a new file on the disk.
  Writer(const Path& path, const std::string& format, int version, int threads);

  /// A chunked, compressed and checksummed dataset. Groups on its path are made as needed.
  template <class T>
  void write(const std::string& path, std::span<const T> values, Shape shape = {}) {
    write(path, type_of<T>(), {reinterpret_cast<const char*>(values.data()), values.size_bytes()}, shape);
  }

  /// A matrix whose rows will come in order, and may be too many for memory.
  template <class T>
  [[nodiscard]] Handle start_matrix(const std::string& path, std::size_t rows, std::size_t columns) {
    return create(path, type_of<T>(), {rows, columns}, {1, std::min<std::size_t>(columns, 1 << 18)},
                  {sizeof(T) == 4 ? 4 : 1, true, true});
  }

  template <class T>
  void write_rows(hid_t matrix, std::size_t first_row, std::span<const T> values) {
    write_chunks(matrix, first_row,
                 chunks_of(matrix, {reinterpret_cast<const char*>(values.data()), values.size_bytes()}));
  }

  /// The same in two steps, which may be in two processes: whole rows to their chunks, and those into the file.
  [[nodiscard]] std::vector<std::string> chunks_of(hid_t dataset, std::string_view bytes) const;
  [[nodiscard]] static std::size_t chunks_of_row(hid_t matrix);

  /// Returns each chunk's offset in the file, or 0 where that is not known.
  std::vector<std::size_t> write_chunks(hid_t dataset, std::size_t first_row, std::span<const std::string> chunks);

  /// Empty for a file in memory.
  [[nodiscard]] const Path& path() const { return path_; }

  void set_attribute(const std::string& path, const std::string& name, const std::string& text);

  /// Closes the file, and gives up its bytes if it is in memory.
  std::string finish() &&;

 private:
  void write(const std::string& path, hid_t type, std::string_view bytes, Shape shape);

  using Extent = std::array<hsize_t, 2>;  ///< The second is 0 for one dimension.

  Handle create(const std::string& path, hid_t type, Extent extent, Extent chunk, const ChunkFilters& filters);
  void describe(const std::string& format, int version);
  void reserve(std::size_t bytes);
  [[nodiscard]] std::size_t end_of_data() const;

  int threads_;
  Path path_;
  std::size_t for_metadata_ = 1 << 16;
  std::optional<OutputFile> on_disk_;
  std::unique_ptr<std::string> image_ = std::make_unique<std::string>();
  Handle file_;
};

/// Strings end to end. HDF5's own variable-length strings are neither compressed nor checksummed.
struct Texts {
  Texts() = default;
  explicit Texts(std::span<const std::string> all) {
    for (const std::string& text : all) add(text);
  }

  void add(std::string_view text) { offsets.push_back(static_cast<std::int64_t>(bytes.append(text).size())); }

  void write(Writer& file, const std::string& path, bool even_if_empty = false) const {
    if (bytes.empty() && !even_if_empty) return;
    file.write<char>(path + "/bytes", bytes);
    file.write<std::int64_t>(path + "/offsets", offsets);
  }

  std::string bytes;
  std::vector<std::int64_t> offsets{0};
};

}  // namespace metavox::hdf5
