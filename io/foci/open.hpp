#pragma once

#include "host/model/findings.hpp"
#include "host/model/source.hpp"
#include "io/formats/input_files.hpp"

namespace metavox {

/// Opens files and folders of foci, each in whichever format its content shows. Faults that have a line
/// go to `findings`, so that all are reported at once.
Sources open_sources(const std::vector<Path>& paths, InputFiles& files, Findings& findings, int threads = 1);

}  // namespace metavox
