// The CUDA back end and the entry point of its module.

#include "kernels/cuda/active_counts.cuh"
#include "kernels/cuda/algebra.cuh"
#include "kernels/cuda/blocked_sampler.cuh"
#include "kernels/cuda/density_worker.cuh"
#include "kernels/cuda/pair_stress.cuh"
#include "kernels/cuda/relocation_worker.cuh"
#include "kernels/cuda/tally_worker.cuh"

namespace metavox::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device) : device_(device) {
    check(cudaGetDeviceProperties(&properties_, device), "read the device's properties");
    if (properties_.major < 8) {
      throw std::runtime_error(std::string(properties_.name) + " is older than compute capability 8.0");
    }
  }

  [[nodiscard]] std::string name() const override { return "cuda:" + std::to_string(device_); }

  [[nodiscard]] std::string description() const override {
    return std::string(properties_.name) + ", " + std::to_string(properties_.totalGlobalMem >> 20) +
           " MiB, compute capability " + std::to_string(properties_.major) + "." + std::to_string(properties_.minor);
  }

  [[nodiscard]] NullWorkers workers(const RelocationNull& null) const override { return one<RelocationWorker>(null); }
  [[nodiscard]] NullWorkers workers(const DensityNull& null) const override { return one<DensityWorker>(null); }

  [[nodiscard]] NullWorkers workers(const ResampleNull& null) const override { return one<ResampleWorker>(null); }

  [[nodiscard]] std::unique_ptr<TallyWorker> worker(const TallyNull& null) const override {
    return std::make_unique<DeviceTally>(null, selected());
  }

  void count(const ActiveRows& rows, std::span<const std::span<const std::uint32_t>> groups,
             std::span<std::uint32_t> counts) const override {
    selected();
    count_in_layers(rows, groups, counts);
  }

  [[nodiscard]] std::vector<float> density(const DensityGrid& grid, std::span<const DensityFocus> foci) const override {
    selected();
    return density_in_slabs(grid, foci);
  }

  [[nodiscard]] std::unique_ptr<Algebra> algebra() const override {
    selected();
    return std::make_unique<DeviceAlgebra>();
  }

  [[nodiscard]] std::unique_ptr<PairStress> pair_stress(RowSet rows, RowSet anchors) const override {
    return std::make_unique<DevicePairStress>(selected(), rows, anchors);
  }

  [[nodiscard]] std::unique_ptr<BlockedSampler> sampler(const MixtureProblem& problem) const override {
    return std::make_unique<DeviceSampler>(problem, selected());
  }

 private:
  Device selected() const {
    const Device device{device_, static_cast<std::size_t>(properties_.multiProcessorCount)};
    device.select();
    return device;
  }

  template <class Worker, class Null>
  [[nodiscard]] NullWorkers one(const Null& null) const {
    NullWorkers workers;
    workers.push_back(std::make_unique<Worker>(null, selected()));
    return workers;
  }

  int device_;
  cudaDeviceProp properties_{};
};

int device_count() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "find its driver");
  if (driver == 0) throw std::runtime_error("no NVIDIA driver is installed");
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  return count;
}

std::unique_ptr<Backend> open_device(int device) { return std::make_unique<CudaBackend>(device); }

}  // namespace
}  // namespace metavox::cuda

const metavox::CudaModule* metavox_cuda_module(int version) {
  static constexpr metavox::CudaModule module{metavox::cuda::device_count, metavox::cuda::open_device};
  return version == metavox::cuda_module_version ? &module : nullptr;
}
