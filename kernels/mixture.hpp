#pragma once
// What a sampler of Gaussian mixtures may ask of a device.

#include <span>
#include <vector>

#include "kernels/common/mixture.hpp"

namespace metavox {

/// Standardized features are multiples of this, and there are at most so many rows. Then every sum of their products is
/// exact in double precision: it does not drift, and does not depend on the order of a GPU's additions.
inline constexpr double feature_step = 0x1p-14;
inline constexpr std::size_t max_mixture_rows = 1 << 24;

/// Rows in the order of their colour, then of their subject. Neighbours differ in colour.
struct MixtureProblem {
  struct Segment {
    std::uint32_t first, end, subject, colour;
  };

  [[nodiscard]] std::size_t rows() const { return subject_of.size(); }
  [[nodiscard]] const float* row(std::size_t index) const { return &values[index * features]; }

  /// The length of a set's moments: the packed triangle of the sum of (1, x) (1, x)'. The first is its count.
  [[nodiscard]] std::size_t moment_count() const { return triangle(features + 1); }

  /// Adds a row to a set's moments, or with a sign of -1 takes it away.
  void add_row(std::size_t index, double sign, double* moments) const;

  /// How many pairs of neighbours share a slot.
  [[nodiscard]] std::size_t equal_pairs(std::span<const Slot> labels) const;

  /// The values by feature, each with `stride` of them.
  [[nodiscard]] std::vector<float> columns(std::size_t stride) const;

  int features = 0;
  std::size_t subjects = 1;
  std::vector<float> values{};  ///< By row.
  std::vector<std::uint32_t> subject_of{};
  std::vector<Segment> segments{};
  std::vector<Neighbours> neighbours{};  ///< Empty without a spatial prior. One that is missing is rows().
};

/// Each row's slot, and what follows from that.
struct Assignment {
  std::vector<Slot> labels;     ///< One more than there are rows: no_slot, for missing neighbours.
  std::vector<double> moments;  ///< By slot, then by subject.
  std::size_t equal_pairs = 0;  ///< The neighbours that share a slot.
};

/// Draws all rows of one colour at once, given the components.
class BlockedSampler {
 public:
  virtual ~BlockedSampler() = default;

  /// Says that the host has changed the assignment. Call it before the first sweep too.
  virtual void put(const Assignment& state) = 0;

  /// The components are in the host's memory, and `state` has moments for all their slots. It updates all of `state`
  /// but, perhaps, the labels.
  virtual void sweep(const ComponentView& components, const SweepKey& key, Assignment& state) = 0;

  /// Brings the labels up to date.
  virtual void get(Assignment& state) = 0;
};

}  // namespace metavox
