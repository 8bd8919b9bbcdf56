#include "host/parcellation/hierarchy.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "host/factor/workspace.hpp"

namespace metavox {
namespace {

Vector row_of(const Observations& observations, std::size_t row) {
  return Eigen::Map<const Eigen::VectorXf>(&observations.values[row * observations.features], observations.features)
      .cast<double>();
}

struct Centres {
  Centres(const Observations& observations, std::span<const Slot> labels)
      : sizes(std::ranges::max(labels) + 1), means(sizes.size(), Vector::Zero(observations.features)) {
    for (std::size_t row = 0; row < labels.size(); ++row) {
      ++sizes[labels[row]];
      means[labels[row]] += row_of(observations, row);
    }
    for (std::size_t k = 0; k < sizes.size(); ++k) means[k] /= sizes[k];
  }

  std::vector<double> sizes;
  std::vector<Vector> means;
};

}  // namespace

// Lance and Williams' updates, as if every row lay at its component's mean.
Hierarchy::Hierarchy(const ProfileFeatures& features, std::span<const Slot> labels, Linkage linkage) {
  const Centres centres(features.observations, labels);
  const Eigen::Map<const Vector> lengths(features.lengths.data(), std::ssize(features.lengths));
  std::vector<double> sizes = sizes_ = centres.sizes;
  const std::size_t count = sizes.size();
  const bool is_ward = linkage == Linkage::ward;
  Small costs(count, count);
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < count; ++b) {
      const double square = (centres.means[a] - centres.means[b]).cwiseProduct(lengths).squaredNorm();
      costs(a, b) = is_ward ? 2 * sizes[a] * sizes[b] / (sizes[a] + sizes[b]) * square : std::sqrt(square);
    }
  }
  costs.diagonal().fill(INFINITY);
  std::vector<std::size_t> nodes(count);
  std::iota(nodes.begin(), nodes.end(), 0);
  while (merges.size() + 1 < count) {
    Eigen::Index a = 0;
    Eigen::Index b = 0;
    const double least = costs.minCoeff(&a, &b);
    if (a > b) std::swap(a, b);
    const double both = sizes[a] + sizes[b];
    for (std::size_t k = 0; k < count; ++k) {
      const double own = is_ward ? sizes[k] : 0;
      costs(a, k) = costs(k, a) =
          ((sizes[a] + own) * costs(a, k) + (sizes[b] + own) * costs(b, k) - own * least) / (both + own);
    }
    costs.row(b).fill(INFINITY);
    costs.col(b).fill(INFINITY);
    merges.push_back({nodes[a], nodes[b], is_ward ? std::sqrt(least) : least, both});
    nodes[a] = count + merges.size() - 1;
    sizes[a] = both;
  }
}

std::vector<Slot> Hierarchy::cut(std::size_t parcels) const {
  const std::size_t count = sizes_.size();
  std::vector<std::size_t> node_of(count);
  std::iota(node_of.begin(), node_of.end(), 0);
  for (std::size_t step = 0; step + parcels < count; ++step) {
    for (std::size_t& node : node_of) {
      if (node == merges[step].first || node == merges[step].second) node = count + step;
    }
  }
  std::vector<std::size_t> order;
  for (const std::size_t node : node_of) {
    if (std::ranges::count(order, node) == 0) order.push_back(node);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t node) { return node < count ? sizes_[node] : merges[node - count].rows; });
  std::vector<Slot> parcel_of;
  parcel_of.reserve(count);
  for (const std::size_t node : node_of) parcel_of.push_back(std::ranges::find(order, node) - order.begin());
  return parcel_of;
}

std::vector<double> separations(const Observations& observations, std::span<const Slot> labels) {
  const Centres centres(observations, labels);
  const std::size_t count = centres.sizes.size();
  const int width = observations.features;
  std::vector<Small> scatters(count, GaussianPrior::Settings().scatter * Small::Identity(width, width));
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const Vector offset = row_of(observations, row) - centres.means[labels[row]];
    scatters[labels[row]].noalias() += offset * offset.transpose();
  }
  std::vector<double> nearest(count, NAN);
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const Small pooled = (scatters[a] + scatters[b]) / (centres.sizes[a] + centres.sizes[b]);
      const Vector between = centres.means[a] - centres.means[b];
      const double distance = std::sqrt(between.dot(pooled.llt().solve(between)));
      for (const std::size_t k : {a, b}) nearest[k] = std::fmin(nearest[k], distance);
    }
  }
  return nearest;
}

}  // namespace metavox
