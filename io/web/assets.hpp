#pragma once
// The style and the scripts of reports and sites.

#include <string_view>
#include <vector>

namespace metavox::web {

std::string_view style();
std::string_view report_script();
std::string_view search_script();
std::string_view tour_script();

/// three.js, its loader and its controls, and the script that uses them.
std::vector<std::string_view> scene_scripts();

/// What the licences of three.js and the template ask each copy to carry.
std::string_view notices();

}  // namespace metavox::web
