#include "kernels/cpu/cpu_backend.hpp"

#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

#include "kernels/cpu/algebra_parts.hpp"
#include "kernels/cpu/workers.hpp"
#include "kernels/mixture.hpp"
#include "kernels/pair_stress.hpp"

namespace metavox {
namespace {

// Settled when the library loads, so that no run changes its instructions half-way. Highway 1.0 forgets
// DisableTargets when it is next asked what is supported.
[[maybe_unused]] const bool avoids_avx512 = [] {
  const char* allowed = std::getenv("METAVOX_AVX512");
  const bool avoids = allowed != nullptr && std::string_view(allowed) == "0";
  if (avoids) hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~(HWY_AVX3 | HWY_AVX3_DL));
  return avoids;
}();

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) : threads_(threads) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }

  [[nodiscard]] std::string description() const override {
    const std::int64_t best = hwy::SupportedAndGeneratedTargets().front();
    return std::to_string(threads_) + (threads_ == 1 ? " thread, " : " threads, ") +
           (best <= HWY_AVX3 ? "AVX-512" : hwy::TargetName(best));
  }

  [[nodiscard]] NullWorkers workers(const RelocationNull& null) const override { return cpu_workers(null, threads_); }
  [[nodiscard]] NullWorkers workers(const DensityNull& null) const override { return cpu_workers(null, threads_); }

  [[nodiscard]] NullWorkers workers(const ResampleNull& null) const override { return cpu_workers(null, threads_); }

  [[nodiscard]] std::unique_ptr<TallyWorker> worker(const TallyNull& null) const override {
    return cpu_worker(null, threads_);
  }

  void count(const ActiveRows& rows, std::span<const std::span<const std::uint32_t>> groups,
             std::span<std::uint32_t> counts) const override {
    cpu_count(rows, groups, counts, threads_);
  }

  [[nodiscard]] std::vector<float> density(const DensityGrid& grid, std::span<const DensityFocus> foci) const override {
    return cpu_density(grid, foci, threads_);
  }

  [[nodiscard]] std::unique_ptr<Algebra> algebra() const override { return cpu_algebra(threads_); }

  [[nodiscard]] std::unique_ptr<PairStress> pair_stress(RowSet rows, RowSet anchors) const override {
    return cpu_pair_stress(rows, anchors, threads_);
  }

  [[nodiscard]] std::unique_ptr<BlockedSampler> sampler(const MixtureProblem& problem) const override {
    return cpu_sampler(problem, threads_);
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(int threads) { return std::make_unique<CpuBackend>(threads); }

}  // namespace metavox
