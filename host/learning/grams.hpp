#pragma once

#include <mutex>

#include "host/factor/workspace.hpp"
#include "host/learning/features.hpp"

namespace metavox::learning {

/// Makes Gram matrices for any number of threads. On the CPU each works by itself; they take turns on a GPU.
class Grams {
 public:
  Grams() = default;

  /// The workspace must outlive this.
  explicit Grams(const Workspace& space) : gpu_(space.choice.name == "cpu" ? nullptr : &space.algebra()) {}

  /// The products of the features of each two of these rows.
  [[nodiscard]] Small of(const View& view, const Scaling& scaling, const Rows& rows) const;

 private:
  [[nodiscard]] std::vector<double> cross(const Block& by_feature) const;

  Algebra* gpu_ = nullptr;
  mutable std::mutex mutex_;
  mutable Block on_gpu_;
};

/// The squared distances that a Gram matrix implies.
Small squared_distances(Small gram);

/// Of those between different ones of these rows; 1 if it would be 0.
double median_distance(const Small& distances, const Rows& rows);

/// Centres a kernel on the mean of its first rows, and divides it by their mean diagonal. Returns the factor, which is
/// 0 if those rows are all alike.
double normalize_kernel(Small& kernel, std::size_t training_rows);

/// The view with each subject's values cut into so many subjects.
View in_parts(const View& view, std::size_t parts);
Rows rows_of_parts(const Rows& rows, std::size_t parts);

/// The sum of exp(-gamma distance) over the parts of each two of these rows.
Small gaussian_kernel(const Small& distances, double gamma, const Rows& rows, std::size_t parts = 1);

}  // namespace metavox::learning
