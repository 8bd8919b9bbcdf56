#pragma once
// Reading HDF5 files that anyone may have written. Every fault is an hdf5::Error.

#include <optional>
#include <span>
#include <vector>

#include "host/errors.hpp"
#include "io/formats/files.hpp"
#include "io/formats/hdf5_chunks.hpp"

namespace metavox::hdf5 {

/// Runs `read`, and blames the file, after `prefix`, for any fault that HDF5 or its reader finds.
template <class Read>
auto as_input(const std::string& prefix, Read read) {
  silence();
  try {
    return read();
  } catch (const Error& error) {
    throw InputError("{}: {}", prefix, error.what());
  }
}

class Reader {
 public:
  explicit Reader(const Path& path);

  /// Refuses a link that leads out of the file.
  [[nodiscard]] bool has(const std::string& path) const;

  [[nodiscard]] std::optional<std::string> text_attribute(const std::string& path, const std::string& name) const;
  [[nodiscard]] std::optional<int> integer_attribute(const std::string& path, const std::string& name) const;

  /// Refuses a dataset whose values lie elsewhere, or that is larger than the file could hold.
  [[nodiscard]] Handle dataset(const std::string& path) const;

  /// All the numbers of an attribute; none if it is missing or holds something else.
  [[nodiscard]] std::vector<std::int64_t> integers_attribute(const std::string& path, const std::string& name) const;

  [[nodiscard]] bool is_group(const std::string& path) const;

  /// The paths of all that lies in the file.
  [[nodiscard]] std::vector<std::string> contents() const;

 private:
  [[nodiscard]] std::optional<Handle> attribute(const std::string& path, const std::string& name) const;

  Handle file_;
};

/// [first, end) of a dataset's first axis.
void read_rows(hid_t dataset, std::size_t first, std::size_t end, hid_t type, void* values, int threads);

/// The rows of a dataset, as numbers of one type whatever their type in the file.
class Rows {
 public:
  /// `columns` is 0 for a dataset of one dimension.
  Rows(const Reader& file, std::string path, std::size_t columns);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Rows [first, end), straight from the file.
  void read(std::size_t first, std::size_t end, hid_t type, void* values, int threads = 1) const {
    read_rows(dataset_, first, end, type, values, threads);
  }

 protected:
  /// The whole chunks around some rows.
  [[nodiscard]] std::pair<std::size_t, std::size_t> chunks_around(std::size_t first, std::size_t end) const;

  std::size_t width_;

 private:
  std::string path_;
  Handle dataset_;
  std::size_t size_ = 0, chunk_rows_ = 4096;
};

/// Keeps the chunks last read, so that going through the rows in order unpacks each once.
template <class T>
class Column : public Rows {
 public:
  Column(const Reader& file, std::string path, std::size_t columns = 0) : Rows(file, std::move(path), columns) {}

  /// Rows [first, end). Valid until the next call.
  std::span<const T> rows(std::size_t first, std::size_t end) {
    if (first == end) return {};
    if (first < cached_.first || end > cached_.second || end < first) {
      const auto range = chunks_around(first, end);
      cached_ = {};
      cache_.resize((range.second - range.first) * width_);
      read(range.first, range.second, type_of<T>(), cache_.data());
      cached_ = range;
    }
    return std::span(cache_).subspan((first - cached_.first) * width_, (end - first) * width_);
  }

  T operator[](std::size_t row) { return rows(row, row + 1)[0]; }

 private:
  std::vector<T> cache_;
  std::pair<std::size_t, std::size_t> cached_;
};

template <class T>
std::vector<T> all_of(const Reader& file, const std::string& path, std::size_t columns = 0,
                      std::size_t most_rows = SIZE_MAX) {
  const Rows rows(file, path, columns);
  const std::size_t count = std::min(rows.size(), most_rows);
  std::vector<T> values(count * std::max<std::size_t>(columns, 1));
  if (!values.empty()) rows.read(0, count, type_of<T>(), values.data());
  return values;
}

/// Those that Texts wrote.
std::vector<std::string> all_texts(const Reader& file, const std::string& path, std::size_t most = SIZE_MAX);

}  // namespace metavox::hdf5
