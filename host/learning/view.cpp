#include "host/learning/view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/algebra_parts.hpp"

namespace metavox::learning {

View View::like(Kind new_kind, TensorShape new_shape) const {
  new_shape.insert(new_shape.begin(), subjects());
  return {name, new_kind, Tensor::zeros(std::move(new_shape)), names};
}

View View::with_subjects(const Rows& rows) const {
  if (rows == count_to(subjects())) return *this;
  View some = *this;
  some.data.shape[0] = rows.size();
  some.data = Tensor::zeros(some.data.shape);
  for (std::size_t i = 0; i < rows.size(); ++i) std::copy_n(row(rows[i]), width(), some.row(i));
  return some;
}

std::string View::feature_name(std::size_t column) const {
  const auto named = [&](std::size_t i, std::string_view what) {
    return names.empty() ? fmt::format("{} {}", what, i + 1) : names[i];
  };
  if (grid) {
    const auto voxel = static_cast<int>(column);
    const Int3& size = grid->size;
    return fmt::format(
        "({:.4g}) mm",
        fmt::join(grid->centre({voxel % size[0], voxel / size[0] % size[1], voxel / size[0] / size[1]}), ", "));
  }
  if (kind == Kind::tensor && names.empty()) return data.slice(0).place(column);
  if (kind == Kind::tensor) return names[column / names.size()] + " -- " + names[column % names.size()];
  if (kind != Kind::edges) return named(column, kind == Kind::regions ? "region" : "column");
  std::size_t a = 0;
  for (std::size_t later = *regions_for(width()) - 1; column >= later; ++a) column -= later--;
  return named(a, "region") + " -- " + named(a + 1 + column, "region");
}

std::optional<std::size_t> regions_for(std::size_t edges) {
  const auto regions = static_cast<std::size_t>(std::llround((1 + std::sqrt(1 + 8.0 * edges)) / 2));
  return regions * (regions - 1) / 2 == edges ? std::optional(regions) : std::nullopt;
}

std::vector<std::array<std::uint32_t, 2>> edge_ends(std::size_t regions) {
  std::vector<std::array<std::uint32_t, 2>> ends;
  for (std::uint32_t a = 0; a < regions; ++a) {
    for (std::uint32_t b = a + 1; b < regions; ++b) ends.push_back({a, b});
  }
  return ends;
}

View as_edges(const View& view, std::span<const std::string> ids) {
  const std::span<const std::size_t> shape = view.shape();
  if (shape.size() == 1 && regions_for(shape[0]) && view.kind != View::Kind::categories)
    return {view.name, View::Kind::edges, view.data};
  if (shape.size() != 2 || shape[0] != shape[1] || view.grid)
    throw InputError(
        "{}: a subject has {} values, but a network is a square matrix, or the n (n - 1) / 2 above its diagonal",
        view.name, shape_text(shape));
  const std::size_t side = shape[0];
  const auto ends = edge_ends(side);
  View edges = view.like(View::Kind::edges, {ends.size()});
  for (std::size_t i = 0; i < view.subjects(); ++i) {
    const float* matrix = view.row(i);
    float* own = edges.row(i);
    float greatest = 0;
    for (const auto& [a, b] : ends) greatest = std::fmax(greatest, std::abs(matrix[a * side + b]));
    for (const auto& [a, b] : ends) {
      const float upper = matrix[a * side + b];
      const float lower = matrix[b * side + a];
      if (std::abs(upper - lower) > 1e-5 * greatest)
        throw InputError(
            "{}: the matrix of {} is not symmetric: row {} has {:g} in column {}, but row {} has {:g} in column {}; "
            "average it with its transpose, or fill its empty triangle",
            view.name, quote(ids[i]), a + 1, upper, b + 1, b + 1, lower, a + 1);
      *own++ = (upper + lower) / 2;
    }
  }
  return edges;
}

View as_matrices(const View& edges) {
  const std::size_t side = *regions_for(edges.width());
  View matrices = edges.like(View::Kind::tensor, {side, side});
  const auto ends = edge_ends(side);
  for (std::size_t i = 0; i < edges.subjects(); ++i) {
    const float* own = edges.row(i);
    float* matrix = matrices.row(i);
    for (const auto& [a, b] : ends) matrix[a * side + b] = matrix[b * side + a] = *own++;
  }
  return matrices;
}

void require_finite(const View& view, std::span<const std::string> ids) {
  const std::span<float> values = view.data.values();
  const auto bad = std::ranges::find_if(values, [](float value) { return !(std::abs(value) < 1e15F); });
  if (bad == values.end()) return;
  const std::size_t offset = bad - values.begin();
  throw InputError("{}: subject {} has {} at {}; fill it in, or leave out that subject or feature", view.name,
                   quote(ids[offset / view.width()]),
                   std::isnan(*bad) ? "NaN" : "a value that is infinite or beyond 1e15",
                   quote(view.feature_name(offset % view.width())));
}

View clustering_coefficients(const View& edges, int threads) {
  const std::size_t side = *regions_for(edges.width());
  const auto ends = edge_ends(side);
  View coefficients = edges.like(View::Kind::regions, {side});
  parallel_for(threads, edges.subjects(), [&](std::size_t subject, int) {
    const std::span<const float> weights(edges.row(subject), ends.size());
    const float greatest = std::ranges::max(weights);
    const Block roots = Block::zeros(side, side);
    std::vector<double> degrees(side);
    for (std::size_t edge = 0; edge < ends.size(); ++edge) {
      if (weights[edge] <= 0) continue;
      const auto [a, b] = ends[edge];
      roots.row(a)[b] = roots.row(b)[a] = std::cbrt(weights[edge] / greatest);
      ++degrees[a];
      ++degrees[b];
    }
    Team alone(1);
    const Block paths = Block::zeros(side, side);
    cpu_multiply(roots, Side::plain, roots, paths, Output::replace, alone);
    const std::vector<double> triangles = cpu_column_dots(roots, paths, alone);
    for (std::size_t i = 0; i < side; ++i)
      coefficients.row(subject)[i] =
          degrees[i] < 2 ? 0 : static_cast<float>(triangles[i] / (degrees[i] * (degrees[i] - 1)));
  });
  return coefficients;
}

View edge_probabilities(const View& edges, double samples) {
  const float greatest = std::ranges::max(edges.data.values());
  if (greatest > samples * (1 + 1e-6))
    throw InputError(
        "{}: has an edge of {:g}, but subgraphs take correlations or probabilities; for counts give --samples, "
        "the most that an edge can have",
        edges.name, greatest);
  View shares = edges.like(View::Kind::edges, {edges.width()});
  std::ranges::transform(edges.data.values(), shares.row(0),
                         [&](float value) { return static_cast<float>(std::clamp(value / samples, 0.0, 1.0)); });
  return shares;
}

View pattern_products(const View& view, std::span<const Rows> patterns) {
  View products = view.like(View::Kind::numbers, {patterns.size()});
  for (std::size_t i = 0; i < view.subjects(); ++i) {
    const float* own = view.row(i);
    for (float* out = products.row(i); const Rows& pattern : patterns) {
      double product = 1;
      for (const std::uint32_t column : pattern) product *= own[column];
      *out++ = static_cast<float>(product);
    }
  }
  return products;
}

}  // namespace metavox::learning
