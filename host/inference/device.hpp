#pragma once

#include <optional>
#include <string>

#include "host/resources.hpp"
#include "kernels/backend.hpp"

namespace metavox {

struct DeviceChoice {
  std::string name = "cpu", description{}, reason{};
};

struct Device {
  std::unique_ptr<Backend> backend;
  DeviceChoice choice;
  std::vector<std::unique_ptr<Backend>> others{};  ///< Further GPUs, for work that can be shared.

  [[nodiscard]] std::vector<const Backend*> all() const;
};

enum class Gpus { one, many };

/// A small piece of a job, run on one back end.
struct Trial {
  template <class T>
  void record(std::span<const T> values) {
    bits.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  }

  std::string bits;               ///< Its results, which must be the same on every device.
  std::optional<double> seconds;  ///< For the whole job. A piece may be too small to tell on a GPU.
  std::vector<double> rounded{};  ///< Results that may differ by the rounding of single precision.
};

/// Takes the device that was asked for, or the one that will finish sooner. A GPU is used only if its
/// trial has the CPU's results.
Device choose_device(const Resources& resources, const std::function<Trial(const Backend&)>& trial,
                     Gpus gpus = Gpus::one);

/// The GPUs, of so many that it sees, that are this process's: the ranks of a node deal them out.
std::vector<int> own_gpus(const Resources& resources, int visible);

/// Throws if the user asked for a GPU that cannot be used. Call it before long work.
void require_device(const Resources& resources);

/// The mask's voxels in a cube of 16 around the middle one, numbered anew: a piece for a trial.
std::vector<VoxelRun> middle_piece(std::span<const VoxelRun> runs);

}  // namespace metavox
