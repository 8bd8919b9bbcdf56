#pragma once
// Stands in for CUDA's header, so that the back end's own source runs on the CPU: a fiber for each thread,
// one block at a time. It finds wrong indices and missing barriers. It cannot find a missing atomic.
// NOLINTBEGIN: the names are CUDA's.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(...)

struct dim3 {
  constexpr dim3(unsigned size = 1) : x(size) {}
  unsigned x;
};
inline dim3 threadIdx, blockIdx, blockDim, gridDim;

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorLaunchFailure,
  cudaErrorUnknown
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

struct cudaDeviceProp {
  char name[256];
  std::size_t totalGlobalMem;
  int major, minor, multiProcessorCount;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
};

namespace emulator {

/// What tests may change.
struct Settings {
  bool reverse_order = false;  ///< Of threads and of blocks. Each order exposes other missing barriers.
  std::size_t memory = std::size_t{1} << 28;
  std::size_t hidden_memory = 0;  ///< Reported as free, but taken, as by another process.
  int calls_until_failure = -1;
  bool corrupt_downloads = false;
};
inline Settings settings;

std::size_t allocated_bytes();

cudaError_t launch(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

/// Waits until the warp's living lanes are all at the same line, and returns what each has brought.
const std::array<std::uint64_t, 32>& exchange(std::uint64_t value, int line);

template <class T>
T shuffle(T value, unsigned source, int line) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, &exchange(bits, line)[source % 32], sizeof value);
  return value;
}

}  // namespace emulator

const char* cudaGetErrorString(cudaError_t error);
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMalloc(void** pointer, std::size_t bytes);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemsetAsync(void* pointer, int byte, std::size_t bytes);

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return emulator::launch(*config, [&] { kernel(arguments...); });
}

inline void __syncwarp(int line = __builtin_LINE()) { emulator::exchange(0, line); }

inline unsigned __ballot_sync(unsigned, bool vote, int line = __builtin_LINE()) {
  const auto& votes = emulator::exchange(vote, line);
  unsigned bits = 0;
  for (unsigned lane = 0; lane < 32; ++lane) bits |= unsigned{votes[lane] == 1} << lane;
  return bits;
}

template <class T>
T __shfl_sync(unsigned, T value, unsigned source, int line = __builtin_LINE()) {
  return emulator::shuffle(value, source, line);
}

template <class T>
T __shfl_xor_sync(unsigned, T value, unsigned flip, int line = __builtin_LINE()) {
  return emulator::shuffle(value, threadIdx.x ^ flip, line);
}

template <class T>
T __shfl_up_sync(unsigned, T value, unsigned distance, int line = __builtin_LINE()) {
  return emulator::shuffle(value, threadIdx.x % 32 < distance ? threadIdx.x : threadIdx.x - distance, line);
}

/// The back end reaches std::uint64_t and float through the types that CUDA's atomics take.
template <class T, class Update>
T emulated_atomic(T* address, Update update) {
  T old;
  std::memcpy(&old, address, sizeof old);
  const T updated = update(old);
  std::memcpy(address, &updated, sizeof old);
  return old;
}

template <class T>
T atomicAdd(T* address, T value) {
  return emulated_atomic(address, [&](T old) { return old + value; });
}

template <class T>
T atomicMax(T* address, T value) {
  return emulated_atomic(address, [&](T old) { return std::max(old, value); });
}

template <class T>
T atomicCAS(T* address, T expected, T value) {
  return emulated_atomic(address, [&](T old) { return old == expected ? value : old; });
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class T>
T min(T a, T b) {
  return std::min(a, b);
}

template <class T>
T max(T a, T b) {
  return std::max(a, b);
}

inline float rsqrtf(float value) { return 1 / std::sqrt(value); }
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }

// NOLINTEND
