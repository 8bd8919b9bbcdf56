#pragma once

#include "io/report/stored_result.hpp"

namespace metavox {

inline constexpr const char* report_name = "report.html";

/// One page that needs no other file and no network.
std::string report_html(const StoredResult& result, int threads);

}  // namespace metavox
