#pragma once
// Agglomerative clustering.

#include <functional>

#include "host/projection/frame.hpp"

namespace metavox::projection {

enum class Linkage { average, single, complete, ward };

struct Dendrogram {
  /// Nodes count from 0: first the items, then the outcome of each merge. `first` holds the lower item.
  struct Merge {
    std::uint32_t first, second;
    double height;
  };

  [[nodiscard]] Rows leaves() const;

  std::vector<Merge> merges;  ///< By rising height.
};

inline constexpr std::size_t max_clustered = 12'000;

/// By the chain of nearest neighbours. `distance` is called from several threads.
Dendrogram cluster(std::size_t count, const std::function<double(std::size_t, std::size_t)>& distance, Linkage linkage,
                   int threads = 1);

/// By 1 - Pearson's r, with 1 for a constant row; for Ward's linkage, and rows too short to correlate, by Euclid's
/// distance.
Dendrogram cluster_rows(const Matrix& matrix, Linkage linkage, int threads);

}  // namespace metavox::projection
