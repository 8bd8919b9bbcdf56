#pragma once

#include "host/learning/cross_validation.hpp"
#include "host/projection/plane.hpp"

namespace metavox::projection {

/// A linear discriminant with pooled covariance, or a tree of at most three oblique cuts from root to leaf.
enum class Divider { lda, tree };

/// The classes of some points, learnt from others.
learning::Predictions divide(std::span<const Point> known, std::span<const int> labels, int classes,
                             std::span<const Point> asked, Divider divider);

/// Chooses, scales and orders the columns and fits the plane on each split's training rows alone. The table must
/// outlive it.
learning::Learner plane_learner(const Matrix& table, const PlaneOptions& options, Divider divider);

/// Cohen's.
double kappa(std::span<const int> truth, std::span<const int> predicted, int classes);

}  // namespace metavox::projection
