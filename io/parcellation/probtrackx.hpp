#pragma once
// What FSL's probtrackx writes.

#include "io/formats/gzip.hpp"
#include "io/formats/input_files.hpp"
#include "io/parcellation/unplaced.hpp"

namespace metavox {

inline constexpr std::string_view text_matrix_name = "matrix_seeds_to_all_targets";

/// A folder's seeds_to_* volumes; else its fdt_matrix2.dot; else its text matrix. Empty if it has none of these.
std::vector<Path> probtrackx_files(const Path& folder);

bool is_dot_file(const Path& path);

/// Each volume is a target, named by its file. All must be on the mask's grid.
Unplaced read_target_volumes(std::span<const Path> paths, const Mask& mask, const std::string& mask_name,
                             InputFiles& files, Findings& findings, int threads);

/// Lines of `row column value`, from 1, of which the last gives the size. Repeats are added.
SparseRows parse_dot(const Unpacker::Pull& pull, const std::string& name, double memory_bytes);

/// The first three numbers of each line.
std::vector<Vec3> parse_voxel_list(std::string_view text, const std::string& name);

/// With the coordinates of rows and columns that lie beside it.
Unplaced read_dot(const Path& path, InputFiles& files, double memory_bytes);

}  // namespace metavox
