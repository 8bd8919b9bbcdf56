#pragma once
// The group /grid of an HDF5 file, which says where a matrix's columns lie in the brain.

#include "host/model/mask.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/formats/hdf5_writer.hpp"

namespace metavox {

/// The mask's voxels in the order of NumPy's `image[mask]`, in which the file's last axis runs fastest.
std::vector<std::uint32_t> numpy_order(const Mask& mask);

/// By voxel of the mask: its place in that order.
std::vector<std::uint32_t> numpy_places(const Mask& mask);

/// Whole rows, with column i taken from column order[i]. An empty order changes nothing.
std::vector<float> in_order(std::span<const float> rows, std::span<const std::uint32_t> order);

/// With the voxels in that order.
void write_grid(hdf5::Writer& file, const Mask& mask, std::span<const std::uint32_t> order = {});

/// One that was written in NumPy's order. Nothing if the file has no such group.
std::optional<Mask> read_grid(const hdf5::Reader& file);

}  // namespace metavox
