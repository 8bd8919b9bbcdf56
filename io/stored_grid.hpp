#pragma once
// The group /grid of an HDF5 file, which says where a matrix's columns lie in the brain.

#include "host/model/mask.hpp"
#include "io/hdf5_reader.hpp"
#include "io/hdf5_writer.hpp"

namespace metavox {

void write_grid(hdf5::Writer& file, const Mask& mask);

/// Nothing if the file has no such group.
std::optional<Mask> read_grid(const hdf5::Reader& file);

/// By voxel of the mask: its place in NumPy's `image[mask]`, for which the file's last axis runs fastest.
std::vector<std::uint32_t> numpy_places(const Mask& mask);

}  // namespace metavox
