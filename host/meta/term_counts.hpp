#pragma once

#include "host/inference/device.hpp"
#include "host/inference/two_by_two.hpp"
#include "host/literature/terms.hpp"
#include "host/meta/field.hpp"

namespace metavox {

/// How many experiments of each term have a focus within a radius of each voxel. It must not outlive its arguments.
class TermCounts {
 public:
  /// Gets the counts of terms first, first + 1, ...: by term, then voxel.
  using Take = std::function<void(std::size_t first, std::span<const std::uint32_t> counts)>;

  TermCounts(const FociSet& experiments, std::span<const Term> terms, const Mask& mask, double radius,
             const Resources& resources);

  /// The terms that are counted at once.
  [[nodiscard]] std::size_t batch_size() const;

  void for_each_batch(std::span<const Term> terms, const Take& take) const;

  /// The association's z at every voxel.
  void z_map(const Term& term, std::span<const std::uint32_t> counts, std::span<float> z) const;

  [[nodiscard]] ActiveRows rows() const { return {placed_.domain, placed_.kernels, resources_.threads}; }
  [[nodiscard]] std::uint32_t experiments() const { return placed_.kernels.experiments(); }
  [[nodiscard]] const DeviceChoice& device() const { return device_.choice; }

  /// The counts of all experiments together.
  [[nodiscard]] std::span<const std::uint32_t> active() const { return active_; }

 private:
  PlacedKernels placed_;
  const Resources& resources_;
  Device device_;
  std::vector<std::uint32_t> active_;
  std::vector<float> inverse_spreads_;
};

}  // namespace metavox
