#pragma once
// Factorizations over a range of ranks: how well they fit, how stable they are, and how they split.

#include "host/factor/factorize.hpp"

namespace metavox {

struct RankQuality {
  std::size_t components;
  double error;
  double stability, least_stability;  ///< The mean and the least correlation of matched components, over the splits.
  bool converged;
};

/// Makes the matrix of some of the units that are split, such as experiments.
using MatrixOf = std::function<Operator(const std::vector<ScaledRow>& units)>;

/// `studies` has each unit's study, counted from 0. A study is never parted.
std::vector<RankQuality> survey_ranks(const Workspace& space, const Operator& whole, const MatrixOf& part,
                                      std::span<const std::uint32_t> studies, FactorOptions options,
                                      std::span<const std::size_t> ranks, std::size_t splits);

/// The cluster bush of factorizations with 1, 2, ... components.
struct Bush {
  struct Node {
    std::size_t level, component;  ///< Both from 1.
    std::size_t rows;              ///< Those that it wins.
    double load;                   ///< The sum of their loadings.
    std::size_t position;          ///< From 1, in an order that keeps links short.
  };
  struct Link {
    std::size_t level, component, parent;
    double similarity;  ///< The cosine between their winner-take-all loadings.
  };

  std::vector<Node> nodes;
  std::vector<Link> links;
};

Bush bush_of(std::span<const Vectors> loadings);

}  // namespace metavox
