#include "host/inference/device.hpp"

#include <algorithm>
#include <cmath>

#include "host/cluster/peers.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace metavox {
namespace {

constexpr double cuda_start_seconds = 0.5;  // Assumed: it cannot be measured without being paid.
constexpr double cores_per_gpu = 100;       // Assumed, where a trial is too small to time a GPU.

Device chosen(std::unique_ptr<Backend> backend, std::string reason) {
  DeviceChoice choice{backend->name(), backend->description(), std::move(reason)};
  return {std::move(backend), std::move(choice)};
}

std::vector<int> usable_gpus(const Resources& resources) {
  const int count = resources.cuda().device_count();
  const int wanted = resources.device.index.value_or(0);
  if (wanted >= count)
    throw std::runtime_error(fmt::format("there is no cuda:{}; this process sees {}", wanted, count_of(count, "GPU")));
  return own_gpus(resources, count);
}

void require_agreement(const Backend& gpu, const Trial& on_gpu, const Trial& on_cpu) {
  const auto is_close = [](double a, double b) { return std::abs(a - b) <= 1e-3 * std::abs(b); };
  if (on_gpu.bits == on_cpu.bits && std::ranges::equal(on_gpu.rounded, on_cpu.rounded, is_close)) return;
  throw std::runtime_error(
      fmt::format("{} ({}) disagrees with the CPU on a trial, so its results cannot be trusted; "
                  "use --device cpu, and please report this",
                  gpu.name(), gpu.description()));
}

}  // namespace

std::vector<const Backend*> Device::all() const {
  std::vector<const Backend*> backends{backend.get()};
  for (const auto& other : others) backends.push_back(other.get());
  return backends;
}

std::vector<int> own_gpus(const Resources& resources, int visible) {
  if (resources.device.index) return {*resources.device.index};
  const int first = resources.peers ? resources.peers->local_rank % visible : 0;
  std::vector<int> own;
  for (int index = first; index < visible; index += resources.peers ? resources.peers->local_size : 1)
    own.push_back(index);
  return own;
}

Device choose_device(const Resources& resources, const std::function<Trial(const Backend&)>& trial, Gpus gpus) {
  std::unique_ptr<Backend> cpu = make_cpu_backend(resources.threads);
  if (resources.device.kind == DeviceRequest::Kind::cpu && !resources.is_rehearsal)
    return chosen(std::move(cpu), "as asked");
  const bool asked = resources.device.kind == DeviceRequest::Kind::cuda;
  const Trial on_cpu = trial(*cpu);
  const double cpu_seconds = on_cpu.seconds.value();
  const auto on_the_cpu = [&](std::string reason) {
    resources.foresee(cpu_seconds, 0);
    return chosen(std::move(cpu), std::move(reason));
  };
  if (resources.device.kind == DeviceRequest::Kind::cpu) return on_the_cpu("as asked");
  if (!asked && cpu_seconds < cuda_start_seconds) return on_the_cpu("it finishes before a GPU could start");

  std::vector<int> indices;
  std::unique_ptr<Backend> gpu;
  Trial on_gpu;
  try {
    indices = usable_gpus(resources);
    gpu = resources.cuda().open(indices[0]);
    on_gpu = trial(*gpu);
  } catch (const std::runtime_error& error) {
    if (asked) throw;
    return on_the_cpu(fmt::format("no usable GPU: {}", error.what()));
  }
  require_agreement(*gpu, on_gpu, on_cpu);
  const std::string reason = asked
                                 ? "as asked"
                                 : fmt::format("a trial gave {:.2g} s on the CPU", cpu_seconds) +
                                       (on_gpu.seconds ? fmt::format(" and {:.2g} s on the GPU", *on_gpu.seconds) : "");
  if (!asked && on_gpu.seconds.value_or(0) >= cpu_seconds) return on_the_cpu(reason);

  Device device = chosen(std::move(gpu), reason);
  const double seconds = on_gpu.seconds.value_or(cpu_seconds * resources.threads / cores_per_gpu);
  // One more GPU must spare more than its start costs.
  for (std::size_t used = 1;
       gpus == Gpus::many && used < indices.size() && (asked || seconds / used / (used + 1) > cuda_start_seconds);
       ++used) {
    const Backend& other = *device.others.emplace_back(resources.cuda().open(indices[used]));
    require_agreement(other, trial(other), on_cpu);
    device.choice.name += "," + other.name();
  }
  resources.foresee(seconds / static_cast<double>(1 + device.others.size()), 0);
  return device;
}

void require_device(const Resources& resources) {
  if (resources.device.kind != DeviceRequest::Kind::cuda) return;
  try {
    resources.cuda().open(usable_gpus(resources)[0]);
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
