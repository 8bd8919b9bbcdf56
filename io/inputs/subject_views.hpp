#pragma once
// One input of `learn`, as views.

#include "host/learning/view.hpp"
#include "host/model/findings.hpp"
#include "io/formats/input_files.hpp"
#include "io/formats/numeric_table.hpp"

namespace metavox {

/// A file's name without its folders and endings.
std::string view_name(const Path& path);

/// A table's numbers, and if `with_categories` its columns of text; either may be absent.
std::vector<learning::View> table_views(const NumericTable& table, const Rows& rows, bool with_categories,
                                        Findings& findings);

/// From an array whose first mode counts the subjects, or an image with a volume for each.
learning::View array_view(const Path& path, InputFiles& files, Findings& findings, const Resources& resources);

/// For each subject, the one file of a folder whose name holds its id.
std::vector<Path> subject_files(const Path& folder, std::span<const std::string> ids);

/// From an image, an array or a matrix in text for each subject.
learning::View files_view(const Path& folder, std::span<const Path> paths, InputFiles& files, Findings& findings,
                          const Resources& resources);

}  // namespace metavox
