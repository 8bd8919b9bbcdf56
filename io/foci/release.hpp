#pragma once
// The Neurosynth and NeuroQuery releases: tables of metadata and coordinates, and sparse matrices of terms.

#include "io/foci/cells.hpp"
#include "io/formats/input_files.hpp"

namespace metavox {

bool is_release(const Path& folder);

/// Each study is one experiment.
Literature read_release(const Path& folder, InputFiles& files, Findings& findings, int threads);

}  // namespace metavox
