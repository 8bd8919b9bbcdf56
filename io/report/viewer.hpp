#pragma once
// The slice viewer's part of a report. io/web/report.js reads it.

#include "io/report/showing.hpp"

namespace metavox {

std::string viewer_html(const Showing& showing);

/// A layer's values, on a coarser grid if they would take more than `most_bytes`.
std::string layer_html(const figures::Map& map, std::size_t index, std::size_t most_bytes);

}  // namespace metavox
