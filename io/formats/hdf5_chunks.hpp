#pragma once
// HDF5's shuffle, deflate and Fletcher-32 filters. The library runs them on one thread, and several times more slowly.

#include <optional>
#include <string>
#include <vector>

#include "io/formats/hdf5.hpp"

namespace metavox::hdf5 {

/// Those that a chunk has passed through, in this order.
struct ChunkFilters {
  /// Nothing if the dataset has others, or another order.
  static std::optional<ChunkFilters> of(hid_t dataset);

  /// To a dataset's creation properties.
  void add_to(hid_t creation) const;

  [[nodiscard]] std::string packed(std::string chunk) const;

  /// For those that deflate. Fills `chunk`, which must have its full size, and spoils `stored`. False if that is
  /// damaged.
  [[nodiscard]] bool unpack(std::string& stored, std::string& chunk) const;

  std::size_t shuffled_width = 1;  ///< In bytes: 2, 4 or 8, or 1 for no shuffle.
  bool deflates = false, checks = false;
};

/// A dataset's extent along each axis.
std::vector<hsize_t> shape_of(hid_t dataset);

/// The same of its chunks. Empty if it has none.
std::vector<hsize_t> chunk_shape_of(hid_t dataset);

/// Reads [first, end) of a dataset's first axis from its compressed chunks, in parallel. False if it is stored in
/// another way, or a chunk is missing or damaged.
[[nodiscard]] bool unpack_rows(hid_t dataset, std::size_t first, std::size_t end, hid_t type, void* values,
                               int threads);

}  // namespace metavox::hdf5
