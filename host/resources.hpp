#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "kernels/cuda_loader.hpp"

namespace metavox {

struct DeviceRequest {
  enum class Kind { automatic, cpu, cuda };

  /// "auto", "cpu", "cuda" or "cuda:N".
  static DeviceRequest parse(std::string_view text);

  Kind kind = Kind::cpu;
  std::optional<int> index{};  ///< Without one, all the GPUs that are this process's.
};

/// One of some equal parts, counted from 0.
struct Share {
  /// Its items [first, end) of so many.
  [[nodiscard]] std::pair<std::size_t, std::size_t> of(std::size_t total) const {
    return {total * index / count, total * (index + 1) / count};
  }

  std::size_t index = 0, count = 1;
};

class Checkpoints;
class Peers;

/// What a method may use. None of it changes a result.
struct Resources {
  /// Refuses a job that cannot fit, before it starts.
  void require_memory(double bytes, std::string_view job,
                      std::string_view advice = "use a larger --voxel-size or a smaller --mask") const;

  [[nodiscard]] Share rank() const;

  int threads = 1;
  double memory_bytes = std::numeric_limits<double>::infinity();
  DeviceRequest device{};
  std::function<const CudaModule&()> cuda = load_cuda_module;

  /// Called by one thread at a time. It may throw to stop the job.
  std::function<void(std::string_view task, std::size_t done, std::size_t total)> progress = [](auto...) {};

  /// Told what a stage is expected to take, before it starts; either may be 0. It too may throw.
  std::function<void(double seconds, double bytes)> foresee = [](auto...) {};
  bool is_rehearsal = false;  ///< Whether that is worth a trial where the device is settled.

  std::shared_ptr<Peers> peers{};              ///< Null for a process by itself.
  std::shared_ptr<Checkpoints> checkpoints{};  ///< Null if nothing is saved.

  /// A shard does and saves its share of each stage. What it goes on to compute from that is not a result.
  std::optional<Share> shard{};

  /// Names the stages of an analysis that is repeated with a change. Empty for the run's own.
  std::string repeat{};
};

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace metavox
