#include "host/parcellation/hierarchy.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "host/factor/workspace.hpp"
#include "host/indices.hpp"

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

Hierarchy::Hierarchy(const ProfileFeatures& features, std::span<const Slot> labels, Linkage linkage) {
  const Centres centres(features.observations, labels);
  const Eigen::Map<const Vector> lengths(features.lengths.data(), std::ssize(features.lengths));
  const auto distance = [&](std::size_t a, std::size_t b) {
    return (centres.means[a] - centres.means[b]).cwiseProduct(lengths).norm();
  };
  sizes_ = centres.sizes;
  merges = agglomerate(sizes_, distance, linkage).merges;
}

std::vector<Slot> Hierarchy::cut(std::size_t parcels) const {
  const std::size_t count = sizes_.size();
  std::vector<std::size_t> node_of = count_to<std::size_t>(count);
  for (std::size_t step = 0; step + parcels < count; ++step) {
    for (std::size_t& node : node_of) {
      if (node == merges[step].first || node == merges[step].second) node = count + step;
    }
  }
  std::vector<std::size_t> order;
  for (const std::size_t node : node_of) {
    if (!std::ranges::contains(order, node)) order.push_back(node);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t node) { return node < count ? sizes_[node] : merges[node - count].size; });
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
