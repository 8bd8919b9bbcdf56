// Runs a block's warps one after another, and a warp's lanes from one barrier to the next.

#include <cuda_runtime.h>

#include <boost/context/fiber.hpp>
#include <vector>

#include "tests/emulator/calls.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace emulator {
namespace {

namespace context = boost::context;

constexpr unsigned warp_size = 32;
constexpr std::size_t stack_bytes = 1 << 17;

struct Stack {
  const void* bottom = nullptr;
  std::size_t size = 0;
};

/// AddressSanitizer must be told of every change of stack.
void before_switch([[maybe_unused]] void** fake_stack, [[maybe_unused]] Stack to) {
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(fake_stack, to.bottom, to.size);
#endif
}

void after_switch([[maybe_unused]] void* fake_stack, [[maybe_unused]] Stack* from) {
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(fake_stack, from != nullptr ? &from->bottom : nullptr,
                                  from != nullptr ? &from->size : nullptr);
#endif
}

struct Lane {
  std::vector<char> stack = std::vector<char>(stack_bytes);
  context::fiber fiber, scheduler;
  std::uint64_t brought = 0;
  int line = 0;
  void* fake_stack = nullptr;  ///< AddressSanitizer's, kept from fiber to fiber since it is slow to map.
};

/// Lends a fiber its lane's stack.
struct LaneStack {
  Lane* lane;

  [[nodiscard]] context::stack_context allocate() const {
#ifdef __SANITIZE_ADDRESS__
    __asan_unpoison_memory_region(lane->stack.data(), stack_bytes);  // The last fiber never returned.
#endif
    context::stack_context stack;
    stack.size = stack_bytes;
    stack.sp = lane->stack.data() + stack_bytes;
    return stack;
  }
  void deallocate(context::stack_context& /*stack*/) const {}
};

std::array<Lane, warp_size> lanes;
std::array<std::uint64_t, warp_size> exchanged;
Stack scheduler_stack;

/// Returns false if its lanes ever waited at different lines.
bool run_warp(unsigned first_thread, const std::function<void()>& thread) {
  for (Lane& lane : lanes) {
    lane.fiber = context::fiber(std::allocator_arg, LaneStack{&lane}, [&](context::fiber&& scheduler) {
      after_switch(lane.fake_stack, &scheduler_stack);
      lane.scheduler = std::move(scheduler);
      thread();
      before_switch(&lane.fake_stack, scheduler_stack);
      return std::move(lane.scheduler);
    });
  }
  bool together = true;
  for (int line = 1; line != 0;) {
    line = 0;
    for (unsigned turn = 0; turn < warp_size; ++turn) {
      const unsigned index = settings.reverse_order ? warp_size - 1 - turn : turn;
      Lane& lane = lanes[index];
      if (!lane.fiber) continue;
      threadIdx = first_thread + index;
      void* fake_stack = nullptr;
      before_switch(&fake_stack, {lane.stack.data(), stack_bytes});
      lane.fiber = std::move(lane.fiber).resume();
      after_switch(fake_stack, nullptr);
      if (!lane.fiber) continue;
      together &= line == 0 || line == lane.line;
      line = lane.line;
    }
    // What a lane that has left would give is undefined.
    for (unsigned i = 0; i < warp_size; ++i) exchanged[i] = lanes[i].fiber ? lanes[i].brought : 0xCDCDCDCDCDCDCDCD;
  }
  return together;
}

}  // namespace

const std::array<std::uint64_t, warp_size>& exchange(std::uint64_t value, int line) {
  Lane& lane = lanes[threadIdx.x % warp_size];
  lane.brought = value;
  lane.line = line;
  void* fake_stack = nullptr;
  before_switch(&fake_stack, scheduler_stack);
  lane.scheduler = std::move(lane.scheduler).resume();
  after_switch(fake_stack, nullptr);
  return exchanged;
}

cudaError_t launch(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  const cudaError_t status =
      status_of_call(gridDim.x > 0 && blockDim.x > 0 && blockDim.x <= 1024 && blockDim.x % warp_size == 0);
  if (status != cudaSuccess) return status;
  const std::size_t warps_per_block = blockDim.x / warp_size;
  const std::size_t warps = gridDim.x * warps_per_block;
  for (std::size_t turn = 0; turn < warps; ++turn) {
    const std::size_t warp = settings.reverse_order ? warps - 1 - turn : turn;
    blockIdx = static_cast<unsigned>(warp / warps_per_block);
    if (!run_warp(warp % warps_per_block * warp_size, thread)) return cudaErrorLaunchFailure;
  }
  return cudaSuccess;
}

}  // namespace emulator
