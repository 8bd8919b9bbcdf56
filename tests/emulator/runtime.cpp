// The emulated device's memory and properties.

#include <cuda_runtime.h>

#include <cstdlib>
#include <map>

#include "tests/emulator/calls.hpp"

using emulator::is_on_device;
using emulator::settings;

namespace {

std::map<const char*, std::size_t> allocations;

}  // namespace

bool emulator::is_on_device(const void* pointer, std::size_t bytes) {
  const auto* start = static_cast<const char*>(pointer);
  auto allocation = allocations.upper_bound(start);
  if (allocation == allocations.begin()) return false;
  --allocation;
  return start + bytes <= allocation->first + allocation->second;
}

std::size_t emulator::allocated_bytes() {
  std::size_t total = 0;
  for (const auto& allocation : allocations) total += allocation.second;
  return total;
}

const char* cudaGetErrorString(cudaError_t error) {
  constexpr std::array names{"no error", "invalid argument", "out of memory", "lanes wait at different barriers",
                             "planted failure"};
  return names.at(error);
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 12000;
  return emulator::status_of_call(true);
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return emulator::status_of_call(true);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {"Emulator", settings.memory, 9, 0, 1};
  return emulator::status_of_call(device == 0);
}

cudaError_t cudaSetDevice(int device) { return emulator::status_of_call(device == 0); }

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = settings.memory;
  *free = settings.memory - emulator::allocated_bytes();
  return emulator::status_of_call(true);
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  if (const cudaError_t status = emulator::status_of_call(bytes > 0); status != cudaSuccess) return status;
  if (emulator::allocated_bytes() + settings.hidden_memory + bytes > settings.memory) return cudaErrorMemoryAllocation;
  *pointer = std::malloc(bytes);
  std::memset(*pointer, 0xCD, bytes);  // Nothing may rely on fresh memory being zero.
  allocations[static_cast<const char*>(*pointer)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* pointer) {
  if (pointer != nullptr && allocations.erase(static_cast<const char*>(pointer)) == 0) return cudaErrorInvalidValue;
  std::free(pointer);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  const bool upload = kind == cudaMemcpyHostToDevice;
  const cudaError_t status =
      emulator::status_of_call(is_on_device(to, bytes) == upload && is_on_device(from, bytes) != upload);
  if (status == cudaSuccess) std::memcpy(to, from, bytes);
  if (!upload && settings.corrupt_downloads) *static_cast<char*>(to) ^= 1;
  return status;
}

cudaError_t cudaMemsetAsync(void* pointer, int byte, std::size_t bytes) {
  const cudaError_t status = emulator::status_of_call(is_on_device(pointer, bytes));
  if (status == cudaSuccess) std::memset(pointer, byte, bytes);
  return status;
}
