#pragma once
// The sums over pairs that Sammon's mapping needs. Distances are computed again at every step, and never stored.

#include <array>
#include <span>

namespace metavox {

/// Rows of floats without padding.
struct RowSet {
  [[nodiscard]] std::size_t size() const { return values.size() / columns; }

  std::span<const float> values;
  std::size_t columns;
};

/// Of one row against all anchors, with D their distance in the table and d that in the plane. Pairs with D = 0 are
/// left out.
struct PairSums {
  double stress;     ///< (d - D)² / D
  double x, y;       ///< (d - D) / (D d) times the row's offset from the anchor
  double weight;     ///< 1 / D
  double distances;  ///< D
};

/// Points in the plane nearer than its root are taken to be that far apart. The rows should be of about unit size.
inline constexpr float least_plane_square = 1e-24F;

class PairStress {
 public:
  using Place = std::array<float, 2>;

  virtual ~PairStress() = default;
  virtual void add_up(std::span<const Place> rows, std::span<const Place> anchors, std::span<PairSums> sums) = 0;
};

}  // namespace metavox
