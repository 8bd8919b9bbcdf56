#pragma once

#include <string_view>

namespace metavox {

/// In lower case, between spaces. They are matched by their stems.
struct StopLists {
  std::string_view english;
  std::string_view methods;  ///< What any imaging paper may say, whatever it studies.
  std::string_view anatomy;
};

extern const StopLists stop_lists;

}  // namespace metavox
