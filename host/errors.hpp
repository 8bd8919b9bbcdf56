#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace metavox {

/// A fault in the user's input or options, as opposed to one in the machine or in metavox.
class InputError : public std::runtime_error {
 public:
  template <class... Values>
  explicit InputError(fmt::format_string<Values...> format, Values&&... values)
      : std::runtime_error(fmt::format(format, std::forward<Values>(values)...)) {}
};

}  // namespace metavox
