#pragma once
// SDM's folders: sdm_table.txt, and a file of x,y,z,t rows for each study with its space in its name.

#include "io/foci/cells.hpp"
#include "io/formats/input_files.hpp"

namespace metavox {

inline constexpr std::string_view sdm_table_name = "sdm_table.txt";

/// Whether a file's name is one that SDM gives to a study, such as Smith.spm_mni.txt.
bool is_sdm_study(const Path& path);

Literature read_sdm_folder(const Path& folder, InputFiles& files, Findings& findings);

/// Adds the rows of one study's file, which is named as SDM names them.
void read_sdm_peaks(std::string_view text, const Reading& reading, Experiment& experiment);

}  // namespace metavox
