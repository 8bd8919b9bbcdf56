#include "host/learning/grams.hpp"

#include "kernels/cpu/algebra_parts.hpp"

namespace metavox::learning {
namespace {

/// Writes features from `first` on as the block's rows, in tiles that stay in the first-level cache.
void put_features(const View& view, const Scaling& scaling, const Rows& rows, std::size_t first, const Block& block) {
  constexpr std::size_t tile = 128;
  const std::size_t width = view.width();
  const float* values = view.row(0);
  for (std::size_t start = 0; start < block.rows; start += tile) {
    const std::size_t end = std::min(start + tile, block.rows);
    for (std::size_t i = 0; i < rows.size(); i += 4) {
      std::array<const float*, 4> sources{};
      std::array<float, 4> used{};
      for (std::size_t k = 0; k < 4; ++k) {
        sources[k] = values + rows[std::min(i + k, rows.size() - 1)] * width;
        used[k] = i + k < rows.size() ? 1 : 0;
      }
      for (std::size_t j = start; j < end; ++j) {
        // Rounding the centre moves all rows alike by under a unit of their own last place.
        const auto centre = static_cast<float>(scaling.centres[first + j]);
        const auto scale = static_cast<float>(std::min(scaling.scales[first + j], 1e30));
        const std::uint32_t column = scaling.columns[first + j];
        std::array<float, 4> own{};
        for (std::size_t k = 0; k < 4; ++k) own[k] = (sources[k][column] - centre) * scale * used[k];
        std::ranges::copy(own, block.row(j) + i);
      }
    }
  }
}

}  // namespace

std::vector<double> Grams::cross(const Block& by_feature) const {
  if (gpu_ == nullptr) {
    Team alone(1);
    return cpu_cross(by_feature, by_feature, alone);
  }
  const std::scoped_lock lock(mutex_);
  const std::size_t size = by_feature.rows * by_feature.stride;
  if (on_gpu_.columns < size) on_gpu_ = gpu_->zeros(1, size);
  const Block own{on_gpu_.values, by_feature.rows, by_feature.columns, by_feature.stride};
  gpu_->put_into(by_feature, own);
  return gpu_->cross(own, own);
}

Small Grams::of(const View& view, const Scaling& scaling, const Rows& rows) const {
  const std::size_t features = scaling.columns.size();
  const std::size_t chunk = std::max<std::size_t>(1024, gpu_ == nullptr ? 0 : (1 << 22) / rows.size());
  Small gram = Small::Zero(rows.size(), rows.size());
  const Block block = Block::zeros(std::clamp<std::size_t>(features, 1, chunk), rows.size());
  for (std::size_t first = 0; first < features; first += chunk) {
    const Block own = block.some_rows(0, std::min(chunk, features - first));
    put_features(view, scaling, rows, first, own);
    gram += Eigen::Map<const Small>(cross(own).data(), gram.rows(), gram.cols());
  }
  return gram;
}

Small squared_distances(Small gram) {
  const Vector squares = gram.diagonal();
  for (Eigen::Index i = 0; i < gram.rows(); ++i) {
    for (Eigen::Index j = 0; j < gram.cols(); ++j) gram(i, j) = std::max(0.0, squares[i] + squares[j] - 2 * gram(i, j));
  }
  return gram;
}

double median_distance(const Small& distances, const Rows& rows) {
  std::vector<double> all;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) all.push_back(distances(rows[i], rows[j]));
  }
  if (all.empty()) return 1;
  const auto middle = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, middle);
  const double median = all.size() % 2 == 1 ? *middle : (*middle + *std::max_element(all.begin(), middle)) / 2;
  return median > 0 ? median : 1;
}

double normalize_kernel(Small& kernel, std::size_t training_rows) {
  const auto count = static_cast<Eigen::Index>(training_rows);
  const Vector means = kernel.leftCols(count).rowwise().mean();
  const double overall = means.head(count).mean();
  const double diagonal = kernel.diagonal().head(count).mean();
  const double factor = diagonal - overall > 1e-9 * diagonal ? 1 / (diagonal - overall) : 0;
  for (Eigen::Index i = 0; i < kernel.rows(); ++i) {
    for (Eigen::Index j = 0; j < kernel.cols(); ++j)
      kernel(i, j) = (kernel(i, j) - means[i] - means[j] + overall) * factor;
  }
  return factor;
}

View in_parts(const View& view, std::size_t parts) {
  return {view.name, view.kind, {{view.subjects() * parts, view.width() / parts}, view.data.order, view.data.data}};
}

Rows rows_of_parts(const Rows& rows, std::size_t parts) {
  Rows all;
  for (const std::uint32_t row : rows) {
    for (std::uint32_t part = 0; part < parts; ++part) all.push_back(row * parts + part);
  }
  return all;
}

Small gaussian_kernel(const Small& distances, double gamma, const Rows& rows, std::size_t parts) {
  Small kernel(rows.size(), rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double sum = 0;
      for (std::size_t r = 0; r < parts; ++r) {
        for (std::size_t s = 0; s < parts; ++s)
          sum += std::exp(-gamma * distances(rows[i] * parts + r, rows[j] * parts + s));
      }
      kernel(i, j) = kernel(j, i) = sum;
    }
  }
  return kernel;
}

}  // namespace metavox::learning
