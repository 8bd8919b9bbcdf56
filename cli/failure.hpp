#pragma once

#include <string>

#include "host/errors.hpp"

namespace metavox {

inline constexpr int bad_input = 2;

/// How a command ended, in every interface's words.
struct Failure {
  /// Call it in a handler.
  static Failure of_current_exception() {
    try {
      throw;
    } catch (const InputError& error) {
      return {bad_input, error.what()};
    } catch (const std::bad_alloc&) {
      return {1, "out of memory; use a larger --voxel-size, a smaller --mask or fewer --threads", true};
    } catch (const std::exception& error) {
      return {1, error.what()};
    }
  }

  int status;
  std::string message;
  bool lacks_memory = false;
};

}  // namespace metavox
