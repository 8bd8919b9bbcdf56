#pragma once
// HDF5's shuffle, deflate and Fletcher-32 filters. The library runs them on one thread, and several times more slowly.

#include <array>
#include <string>

#include "io/formats/hdf5_reader.hpp"

namespace metavox::hdf5 {

/// Those that a chunk has passed through, in this order.
struct ChunkFilters {
  std::size_t shuffled_width = 1;  ///< In bytes: 4 or 8, or 1 for no shuffle.
  bool deflates = false, checks = false;

  [[nodiscard]] std::string packed(std::string chunk) const;

  /// For those that deflate. Fills `chunk`, which must have its full size, and spoils `stored`. False if that is
  /// damaged.
  [[nodiscard]] bool unpack(std::string& stored, std::string& chunk) const;
};

/// Rows whose compressed chunks are unpacked in parallel. The library reads any that are stored in another way.
class ParallelRows {
 public:
  ParallelRows(const Reader& file, const std::string& path, std::size_t columns, int threads);

  [[nodiscard]] std::size_t size() const { return rows_.size(); }

  /// Rows [first, end), as floats or 32-bit integers.
  void read(std::size_t first, std::size_t end, hid_t type, void* values) const;

 private:
  using Extent = std::array<hsize_t, 2>;

  [[nodiscard]] bool fetch(const Extent& corner, std::size_t most, std::string& stored) const;
  [[nodiscard]] bool unpack(std::size_t first, std::size_t end, bool narrows, char* values) const;

  Rows rows_;
  Handle dataset_;
  std::size_t columns_;
  int threads_;
  Extent chunk_{0, 1};
  std::optional<ChunkFilters> filters_;
};

}  // namespace metavox::hdf5
