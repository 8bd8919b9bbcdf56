// The dual structure-preserving kernel (He et al. 2014).

#include "host/factor/cp.hpp"
#include "host/learning/methods.hpp"
#include "host/learning/modes.hpp"
#include "kernels/cpu/algebra_parts.hpp"

namespace metavox::learning {
namespace {

/// From the singular vectors of each mode. A matrix has many CP models, and so gets its SVD.
CpModel subject_model(const Tensor& tensor, std::size_t rank) {
  const bool is_matrix = tensor.shape.size() == 2;
  const std::size_t shorter = tensor.shape[0] < tensor.shape[1] ? 0 : 1;
  if (is_matrix) rank = std::min(rank, tensor.shape[shorter]);
  std::vector<Small> start;
  for (std::size_t mode = 0; mode < tensor.shape.size(); ++mode) {
    Small& own = start.emplace_back(fixed_start(tensor.shape[mode], rank));
    if (is_matrix ? mode != shorter : mode == 0) continue;
    const Small axes = leading_axes(mode_scatter(tensor, mode), rank);
    own.leftCols(axes.cols()) = axes;
  }
  const std::unique_ptr<Algebra> algebra = cpu_algebra(1);
  TensorProducts products(*algebra, tensor, rank, 1);
  if (is_matrix && shorter == 0) {
    products.set(0, start[0]);
    start[1] = products.product(1);
  }
  return cp_from(products, std::move(start), {.sweeps = is_matrix ? 1 : CpOptions().sweeps});
}

}  // namespace

View subject_components(const View& view, std::size_t rank, int threads) {
  const std::span<const std::size_t> shape = view.shape();
  View components = view.like(View::Kind::numbers, {rank, std::accumulate(shape.begin(), shape.end(), std::size_t{0})});
  parallel_for(threads, view.subjects(), [&](std::size_t subject, int) {
    const CpModel model = subject_model(view.data.slice(subject), rank);
    float* out = components.row(subject);
    for (Eigen::Index r = 0; r < model.weights.size(); ++r) {
      const double length = std::pow(model.weights[r], 1.0 / shape.size());
      for (const Small& factor : model.factors) {
        for (Eigen::Index i = 0; i < factor.rows(); ++i) *out++ = static_cast<float>(length * factor(i, r));
      }
    }
  });
  return components;
}

View reconstructions(const View& components, std::span<const std::size_t> shape) {
  View sums = components.like(View::Kind::tensor, {shape.begin(), shape.end()});
  for (std::size_t subject = 0; subject < sums.subjects(); ++subject) {
    const float* column = components.row(subject);
    for (std::size_t r = 0; r < components.shape()[0]; ++r) {
      std::vector<float> product{1};
      for (const std::size_t side : shape) {
        std::vector<float> longer(product.size() * side);
        for (std::size_t i = 0; i < product.size(); ++i)
          std::transform(column, column + side, &longer[i * side], [&](float value) { return value * product[i]; });
        product = std::move(longer);
        column += side;
      }
      std::transform(product.begin(), product.end(), sums.row(subject), sums.row(subject), std::plus());
    }
  }
  return sums;
}

Method dusk(Views by_rank, const Grams& grams, const Values& ranks, Kernel kernel, const Values& sigmas,
            const Values& costs) {
  // Distances and, for an SVM, linear kernels do not depend on the origin, so these serve every training set.
  struct Shared {
    Scaling scaling;
    Small matrix;
  };
  const auto shared = std::make_shared<std::vector<Shared>>();
  const bool is_linear = kernel == Kernel::linear;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const View parts = in_parts(by_rank[i], is_linear ? 1 : static_cast<std::size_t>(ranks[i]));
    const Rows rows = count_to(parts.subjects());
    const Scaling scaling = scaling_of(parts, rows, Scale::centre);
    Small gram = grams.of(parts, scaling, rows);
    shared->push_back({scaling, is_linear ? std::move(gram) : squared_distances(std::move(gram))});
  }
  const auto fit = [=, &grams](const Split& split, const Search& grid, Wanted wanted) {
    KernelFits fits{split, grid["cost"], wanted, by_rank, grams};
    const Rows rows = split.both();
    for (const double rank : grid["rank"]) {
      const std::size_t index = std::ranges::find(ranks, rank) - ranks.begin();
      const Shared& own = shared->at(index);
      if (is_linear) {
        Small products = own.matrix(rows, rows);
        const double factor = normalize_kernel(products, split.train.size());
        fits.add(products, [&](std::span<const double> coefficients) {
          return std::vector{linear_term(by_rank[index], index, own.scaling, split.train, coefficients, factor)};
        });
        continue;
      }
      const auto parts = static_cast<std::size_t>(rank);
      const double median = median_distance(own.matrix, rows_of_parts(split.train, parts));
      for (const double sigma : grid["sigma"]) {
        fits.add(gaussian_kernel(own.matrix, sigma / median, rows, parts), [&](std::span<const double> coefficients) {
          const Term shape{.view = index, .scaling = own.scaling, .parts = parts, .gamma = sigma / median};
          return std::vector{gaussian_term(by_rank[index], shape, split.train, coefficients)};
        });
      }
    }
    return std::move(fits.all);
  };
  Search search{{{"rank", ranks}, {"sigma", sigmas}, {"cost", costs}}};
  if (is_linear) search.parameters.erase(search.parameters.begin() + 1);
  return {"dusk", search, fit};
}

}  // namespace metavox::learning
