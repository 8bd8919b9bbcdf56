#pragma once

#include <cuda_runtime.h>

namespace emulator {

bool is_on_device(const void* pointer, std::size_t bytes);

/// Counts a call towards the planted failure.
inline cudaError_t status_of_call(bool valid) {
  const int left = settings.calls_until_failure;
  if (left >= 0) --settings.calls_until_failure;
  if (left == 0) return cudaErrorUnknown;
  return valid ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace emulator
