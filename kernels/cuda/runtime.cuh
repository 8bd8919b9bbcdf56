#pragma once
// Checked calls, owned memory and launches: all that the back end needs of the CUDA runtime.

#include <cuda_runtime.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "kernels/common/portable.hpp"

namespace metavox::cuda {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFF;

struct OutOfDeviceMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // So that a later launch is not blamed for it.
  const std::string message = std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfDeviceMemory(message);
  throw std::runtime_error(message);
}

template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  explicit DeviceArray(std::span<const T> values) : DeviceArray() { upload(values); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  // Freeing fails only after an error that has been reported already.
  ~DeviceArray() { static_cast<void>(cudaFree(data_)); }

  /// Makes room for `count` elements. Growing discards the content.
  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    release();
    check(cudaMalloc(&data_, count * sizeof(T)), "allocate device memory");
    capacity_ = count;
  }

  void release() {
    check(cudaFree(data_), "free device memory");
    data_ = nullptr;
    capacity_ = 0;
  }

  void upload(std::span<const T> values) {
    reserve(values.size());
    if (!values.empty())
      check(cudaMemcpy(data(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice), "copy to the device");
  }

  void fill_bytes(int byte, std::size_t count) {
    reserve(count);
    check(cudaMemsetAsync(data_, byte, count * sizeof(T)), "clear device memory");
  }

  /// Waits for earlier launches, and so reports their errors.
  void download(std::span<T> values) const {
    check(cudaMemcpy(values.data(), data_, values.size_bytes(), cudaMemcpyDeviceToHost), "run a kernel");
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(data_); }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  void* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// What one job may take: half of what is free. The cap keeps every index of a batch within 32 bits.
inline std::size_t memory_budget(std::size_t cap = std::size_t{1} << 30) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the free memory");
  return std::min(free / 2, cap);
}

/// Calls run(first, count) on consecutive parts of `total` items, each of at most `most`. A part is run
/// again if `run` returns false. If it runs out of memory, `release` is called and the parts are halved.
template <class Run, class Release>
void in_parts(std::size_t total, std::size_t& most, Run run, Release release) {
  for (std::size_t first = 0; first < total;) {
    // Parts are equal, since a short last one would leave the device idle.
    const std::size_t left = total - first;
    const std::size_t count = divide_up(left, divide_up(left, std::clamp<std::size_t>(most, 1, left)));
    try {
      if (run(first, count)) first += count;
    } catch (const OutOfDeviceMemory&) {
      if (count == 1) throw;
      most = count / 2;
      release();
    }
  }
}

template <class... Arrays>
void release_all(Arrays&... arrays) {
  (arrays.release(), ...);
}

struct Device {
  void select() const { check(cudaSetDevice(index), "select the device"); }

  /// How many sets of this many warps keep it busy.
  [[nodiscard]] std::size_t sets_to_fill(std::size_t warps) const { return divide_up(512 * multiprocessors, warps); }

  int index;
  std::size_t multiprocessors;
};

template <class... Parameters>
void launch(void (*kernel)(Parameters...), std::size_t blocks, unsigned threads,
            std::type_identity_t<Parameters>... arguments) {
  if (blocks > 0x7FFFFFFF) throw std::logic_error("a launch has too many blocks");
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(threads);
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

/// Kernels that give each thread an item have blocks of this many.
inline constexpr unsigned item_threads = 128;

__device__ inline std::size_t own_item() { return std::size_t{blockIdx.x} * item_threads + threadIdx.x; }

template <class... Parameters>
void launch_items(void (*kernel)(Parameters...), std::size_t items, std::type_identity_t<Parameters>... arguments) {
  if (items > 0) launch(kernel, divide_up<std::size_t>(items, item_threads), item_threads, arguments...);
}

__device__ inline unsigned lane_id() { return threadIdx.x % warp_size; }

/// Kernels that give each warp a brick have blocks of this many.
inline constexpr unsigned brick_warps = 4;
inline constexpr unsigned brick_threads = brick_warps * warp_size;

__device__ inline std::uint32_t own_warp() { return blockIdx.x * brick_warps + threadIdx.x / warp_size; }

template <class... Parameters>
void launch_warps(void (*kernel)(Parameters...), std::size_t warps, std::type_identity_t<Parameters>... arguments) {
  launch(kernel, divide_up<std::size_t>(warps, brick_warps), brick_threads, arguments...);
}

/// A lane's two voxels of a brick: elements lane and lane + 32.
using LanePair = std::array<float, 2>;

__device__ inline std::uint64_t vote_brick(bool low, bool high) {
  const std::uint64_t lower = __ballot_sync(whole_warp, low);
  return lower | std::uint64_t{__ballot_sync(whole_warp, high)} << warp_size;
}

/// A branch on this is one that the compiler knows the whole warp to take.
__device__ inline bool any_lane(bool vote) { return __ballot_sync(whole_warp, vote) != 0; }

struct BrickList {
  const std::uint32_t* flat;
  std::uint32_t count;
};

/// Combines the values of each aligned group of `width` lanes; all of them get the result.
template <class T, class Combine>
__device__ T warp_reduce(T value, Combine combine, unsigned width = warp_size) {
  for (unsigned step = 1; step < width; step *= 2) value = combine(value, __shfl_xor_sync(whole_warp, value, step));
  return value;
}

__device__ inline unsigned warp_inclusive_sum(unsigned value) {
  for (unsigned step = 1; step < warp_size; step *= 2) {
    const unsigned below = __shfl_up_sync(whole_warp, value, step);
    if (lane_id() >= step) value += below;
  }
  return value;
}

/// Raises *maximum to the greatest of the lanes' values, none of them negative, and returns that value.
__device__ inline float raise_maximum(float* maximum, float own) {
  const float greatest = warp_reduce(own, [](float a, float b) { return fmaxf(a, b); });
  // Such floats order as their bits do. A stale read costs only an atomic that was not needed.
  if (lane_id() == 0 && greatest > *static_cast<volatile float*>(maximum)) {
    atomicMax(reinterpret_cast<unsigned*>(maximum), __float_as_uint(greatest));
  }
  return greatest;
}

/// CUDA's 64-bit atomics take this type, which std::uint64_t is not on Linux.
using Atomic64 = unsigned long long;

}  // namespace metavox::cuda
