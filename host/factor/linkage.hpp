#pragma once
// Agglomerative clustering.

#include <functional>

#include "host/indices.hpp"

namespace metavox {

enum class Linkage { ward, average, single, complete };

struct Dendrogram {
  /// Nodes count from 0: first the items, then the outcome of each merge. `first` holds the lower item.
  struct Merge {
    std::uint32_t first, second;
    double height, size;
  };

  [[nodiscard]] Rows leaves() const;

  std::vector<Merge> merges;  ///< By rising height.
};

inline constexpr std::size_t max_clustered = 12'000;

/// By the chain of nearest neighbours. An item stands for `sizes` points in one place. `distance` is called from
/// several threads.
Dendrogram agglomerate(std::vector<double> sizes, const std::function<double(std::size_t, std::size_t)>& distance,
                       Linkage linkage, int threads = 1);

}  // namespace metavox
