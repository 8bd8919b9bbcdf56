#pragma once
// Networks in a scan, by a CP model that anatomy guides (Davidson et al. 2013). A scan's last mode is time, and its
// first runs fastest.

#include "host/factor/cp.hpp"

namespace metavox {

/// Removes each voxel's linear trend, and scales it to unit variance. A voxel with nothing left becomes zero.
void standardize_series(const Tensor& scan, int threads);

/// The voxels of a region, in rising order.
using NodeMask = std::vector<std::uint32_t>;

struct NetworkOptions {
  CpOptions fit;            ///< Components beyond the masks are free. It has one start.
  double guidance = 0.1;    ///< The pull of a mask, as a share of the squares that its voxels hold on average.
  bool irregular = false;   ///< Space is one mode, so that a node may have any shape.
  std::size_t shifts = 99;  ///< Of the data, to test the nodes; and of the masks, to verify them.
};

struct Network {
  struct Node {
    std::size_t voxels;  ///< In the brain, and at half of its map's maximum or more.
    double cosine;       ///< With its template. NaN for a free node.
    double critical, p;  ///< The 95th percentile of its strength on shifted data. NaN without shifts.
    bool is_kept;
  };

  struct Edge {
    std::size_t a, b;
    double r, p, p_fdr;
  };

  /// The shares of the squares that fixed templates explain.
  struct Verification {
    double given = 0;
    std::vector<double> moved{};
    double p = NAN;
  };

  /// A component's value at a voxel; 0 outside the brain.
  [[nodiscard]] double map(std::size_t component, std::size_t voxel) const;
  [[nodiscard]] double peak(std::size_t component) const;

  CpModel model{};  ///< Its weights are the nodes' strengths, in the masks' order. Its errors include the penalty.
  double relative_error = 0;
  std::vector<std::uint8_t> in_brain{};
  std::vector<Node> nodes{};
  std::vector<Edge> edges{};  ///< Between all kept nodes.
  Verification verification{};
};

/// The brain is the voxels whose series is not zero.
std::vector<std::uint8_t> brain_of(const Tensor& scan);

/// Every mask must reach into the brain.
Network discover_network(const Workspace& space, const Tensor& scan, std::vector<NodeMask> masks,
                         const NetworkOptions& options);

}  // namespace metavox
