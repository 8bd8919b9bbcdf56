#include "host/inference/device.hpp"

#include <algorithm>
#include <cmath>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace metavox {
namespace {

constexpr double cuda_start_seconds = 0.5;  // Assumed: it cannot be measured without being paid.

Device chosen(std::unique_ptr<Backend> backend, std::string reason) {
  DeviceChoice choice{backend->name(), backend->description(), std::move(reason)};
  return {std::move(backend), std::move(choice)};
}

std::unique_ptr<Backend> open_gpu(const Resources& resources) {
  const CudaModule& cuda = resources.cuda();
  const int count = cuda.device_count();
  if (resources.device.index >= count) {
    throw std::runtime_error(
        fmt::format("there is no cuda:{}; this process sees {}", resources.device.index, count_of(count, "GPU")));
  }
  return cuda.open(resources.device.index);
}

}  // namespace

Device choose_device(const Resources& resources, const std::function<Trial(const Backend&)>& trial) {
  std::unique_ptr<Backend> cpu = make_cpu_backend(resources.threads);
  if (resources.device.kind == DeviceRequest::Kind::cpu) return chosen(std::move(cpu), "as asked");
  const bool asked = resources.device.kind == DeviceRequest::Kind::cuda;
  const Trial on_cpu = trial(*cpu);
  const double cpu_seconds = on_cpu.seconds.value();
  if (!asked && cpu_seconds < cuda_start_seconds) return chosen(std::move(cpu), "it finishes before a GPU could start");

  std::unique_ptr<Backend> gpu;
  Trial on_gpu;
  try {
    gpu = open_gpu(resources);
    on_gpu = trial(*gpu);
  } catch (const std::runtime_error& error) {
    if (asked) throw;
    return chosen(std::move(cpu), fmt::format("no usable GPU: {}", error.what()));
  }
  const auto is_close = [](double a, double b) { return std::abs(a - b) <= 1e-3 * std::abs(b); };
  if (on_gpu.bits != on_cpu.bits || !std::ranges::equal(on_gpu.rounded, on_cpu.rounded, is_close)) {
    throw std::runtime_error(
        fmt::format("{} ({}) disagrees with the CPU on a trial, so its results cannot be trusted; "
                    "use --device cpu, and please report this",
                    gpu->name(), gpu->description()));
  }
  if (asked) return chosen(std::move(gpu), "as asked");
  const std::string reason = fmt::format("a trial gave {:.2g} s on the CPU", cpu_seconds) +
                             (on_gpu.seconds ? fmt::format(" and {:.2g} s on the GPU", *on_gpu.seconds) : "");
  return chosen(std::move(on_gpu.seconds.value_or(0) < cpu_seconds ? gpu : cpu), reason);
}

void require_device(const Resources& resources) {
  if (resources.device.kind != DeviceRequest::Kind::cuda) return;
  try {
    open_gpu(resources);
  } catch (const std::runtime_error& error) {
    throw InputError("--device cuda has no usable GPU: {}. Use --device cpu or auto", error.what());
  }
}

std::vector<VoxelRun> middle_piece(std::span<const VoxelRun> runs) {
  constexpr int half = 8;
  const VoxelRun& middle = runs[runs.size() / 2];
  const int x = middle.x + middle.length / 2;
  const auto near = [](int a, int b) { return a >= b - half && a < b + half; };
  std::vector<VoxelRun> piece;
  std::uint32_t voxels = 0;
  for (const VoxelRun& run : runs) {
    const int first = std::max<int>(run.x, x - half);
    const int length = std::min(run.x + run.length, x + half) - first;
    if (length <= 0 || !near(run.y, middle.y) || !near(run.z, middle.z)) continue;
    piece.push_back({voxels, static_cast<std::uint16_t>(length), static_cast<std::uint16_t>(first), run.y, run.z});
    voxels += length;
  }
  return piece;
}

}  // namespace metavox
