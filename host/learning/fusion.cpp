// Multi-kernel fusion of unlike sources (Ye et al. 2008).

#include <Eigen/Cholesky>

#include "host/learning/methods.hpp"
#include "host/learning/modes.hpp"

namespace metavox::learning {
namespace {

Tensor centred(const View& view, std::size_t row, const Scaling& centring) {
  Tensor own = Tensor::zeros({view.shape().begin(), view.shape().end()});
  std::transform(centring.centres.begin(), centring.centres.end(), view.row(row), own.data.get(),
                 [](double centre, float value) { return static_cast<float>(value - centre); });
  return own;
}

/// One view's kernel for one training set.
class Source {
 public:
  Source(const KernelFits& fits, std::size_t index, Kernel kind)
      : view_(fits.views[index]), index_(index), train_(fits.split.train), is_gaussian_(kind == Kernel::gaussian) {
    const bool is_image = view_.kind == View::Kind::tensor;
    scaling_ = scaling_of(view_, train_, is_image ? Scale::centre : Scale::standardize);
    matrix_ = is_image ? gram_of_cores(fits) : fits.grams.of(view_, scaling_, fits.split.both());
    if (!is_gaussian_) return;
    matrix_ = squared_distances(std::move(matrix_));
    median_ = median_distance(matrix_, count_to(train_.size()));
  }

  [[nodiscard]] Small kernel(double sigma) {
    gamma_ = sigma / median_;
    Small own = is_gaussian_ ? gaussian_kernel(matrix_, gamma_, count_to(matrix_.rows())) : matrix_;
    factor_ = normalize_kernel(own, train_.size());
    return own;
  }

  /// For the last kernel. A feature's importance is what the criterion u'Ku would lose without it.
  [[nodiscard]] Term term(std::span<const double> coefficients, double weight, const Values& direction) const {
    Term own = is_gaussian_ ? gaussian_term(view_, {.view = index_, .scaling = scaling_, .gamma = gamma_}, train_,
                                            coefficients, weight * factor_)
                            : linear_term(view_, index_, scaling_, train_, coefficients, weight * factor_);
    if (!is_gaussian_) project(own.weights);
    own.share = weight;
    if (direction.empty()) return own;
    own.importance = is_gaussian_ ? gaussian_losses(direction) : weighted_sum(view_, scaling_, train_, direction);
    if (!is_gaussian_) project(own.importance);
    for (double& value : own.importance) value *= weight * factor_ * (is_gaussian_ ? 1 : value);
    return own;
  }

 private:
  /// Each mode is projected on the axes that hold 95% of the training rows' variance along it.
  Small gram_of_cores(const KernelFits& fits) {
    std::vector<Small> scatters;
    for (const std::size_t side : view_.shape()) scatters.emplace_back(Small::Zero(side, side));
    for (const std::uint32_t row : train_) {
      const Tensor own = centred(view_, row, scaling_);
      for (std::size_t mode = 0; mode < scatters.size(); ++mode) scatters[mode] += mode_scatter(own, mode);
    }
    std::size_t size = 1;
    for (const Small& scatter : scatters) size *= bases_.emplace_back(leading_axes(scatter, SIZE_MAX, 0.95)).cols();
    const Rows rows = fits.split.both();
    const View cores{"", View::Kind::numbers, Tensor::zeros({rows.size(), size})};
    for (std::size_t i = 0; i < rows.size(); ++i)
      std::ranges::copy(core_of(centred(view_, rows[i], scaling_)).values(), cores.row(i));
    return fits.grams.of(cores, {count_to(size), Values(size, 0), Values(size, 1)}, count_to(rows.size()));
  }

  [[nodiscard]] Tensor core_of(Tensor tensor) const {
    for (std::size_t mode = 0; mode < bases_.size(); ++mode) tensor = mode_product(tensor, mode, bases_[mode]);
    return tensor;
  }

  /// To the core and back, after which weights apply to an image as it is.
  void project(Values& weights) const {
    if (bases_.empty()) return;
    Tensor own = Tensor::zeros({view_.shape().begin(), view_.shape().end()});
    std::ranges::copy(weights, own.data.get());
    own = core_of(own);
    for (std::size_t mode = 0; mode < bases_.size(); ++mode) own = mode_product(own, mode, bases_[mode].transpose());
    std::ranges::copy(own.values(), weights.begin());
  }

  [[nodiscard]] Values gaussian_losses(const Values& u) const {
    Values losses(scaling_.columns.size());
    for (std::size_t i = 0; i < train_.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const std::array rows{view_.row(train_[i]), view_.row(train_[j])};
        const double whole = std::exp(-gamma_ * matrix_(i, j));
        for (std::size_t feature = 0; feature < losses.size(); ++feature) {
          const double gap = scaling_.of(rows[0], feature) - scaling_.of(rows[1], feature);
          losses[feature] += 2 * u[i] * u[j] * (whole - std::exp(-gamma_ * std::max(0.0, matrix_(i, j) - gap * gap)));
        }
      }
    }
    return losses;
  }

  const View& view_;
  std::size_t index_;
  const Rows& train_;
  bool is_gaussian_;
  Scaling scaling_;
  std::vector<Small> bases_;
  Small matrix_;  ///< Products, or for a Gaussian kernel squared distances.
  double median_ = 1, gamma_ = 0, factor_ = 0;
};

void add_mixture(KernelFits& fits, const std::vector<Source>& sources, const std::vector<Small>& kernels,
                 const KernelWeights& found) {
  Small mixed = found.weights[0] * kernels[0];
  for (std::size_t v = 1; v < kernels.size(); ++v) mixed += found.weights[v] * kernels[v];
  fits.add(mixed, [&](std::span<const double> coefficients) {
    std::vector<Term> terms;
    terms.reserve(sources.size());
    for (std::size_t v = 0; v < sources.size(); ++v)
      terms.push_back(sources[v].term(coefficients, found.weights[v], found.direction));
    return terms;
  });
}

}  // namespace

KernelWeights learn_kernel_weights(std::span<const Small> kernels, std::span<const int> labels, double lambda) {
  constexpr int most_rounds = 200;
  const auto count = std::ssize(labels);
  const std::array sizes{std::ranges::count(labels, 0), std::ranges::count(labels, 1)};
  Vector contrast(count);
  for (Eigen::Index i = 0; i < count; ++i) contrast[i] = (labels[i] == 1 ? 1.0 : -1.0) / sizes[labels[i]];
  KernelWeights found{Values(kernels.size(), 1.0 / kernels.size()), {}, {}};
  Eigen::MatrixXd system(count, count);
  for (double moved = 1; moved >= 1e-4 && found.objectives.size() < most_rounds;) {
    system.setIdentity();
    for (std::size_t m = 0; m < kernels.size(); ++m)
      system += found.weights[m] / lambda * kernels[m].topLeftCorner(count, count).transpose();
    const Vector u = Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(system).solve(contrast);
    found.direction.assign(u.begin(), u.end());
    found.objectives.push_back(contrast.dot(u));
    Values next = found.weights;
    for (std::size_t m = 0; m < kernels.size(); ++m)
      next[m] *= std::sqrt(std::max(0.0, u.dot(kernels[m].topLeftCorner(count, count).lazyProduct(u))));
    const double total = std::reduce(next.begin(), next.end());
    moved = 0;
    for (std::size_t m = 0; m < kernels.size() && total > 0; ++m)
      moved = std::max(moved, std::abs(std::exchange(found.weights[m], next[m] / total) - next[m] / total));
  }
  return found;
}

Method fusion(Views views, const Grams& grams, const FusionGrid& grid, const Values& costs) {
  const bool has_sigma = std::ranges::contains(grid.kernels, Kernel::gaussian);
  const bool learns = !grid.lambdas.empty();
  Search search;
  if (has_sigma) search.parameters.push_back({"sigma", grid.sigmas});
  if (learns) search.parameters.push_back({"lambda", grid.lambdas});
  search.parameters.push_back({"cost", costs});
  const auto fit = [=, &grams, kinds = grid.kernels](const Split& split, const Search& own, Wanted wanted) {
    KernelFits fits{split, own["cost"], wanted, views, grams};
    std::vector<Source> sources;
    sources.reserve(views.size());
    for (std::size_t v = 0; v < views.size(); ++v) sources.emplace_back(fits, v, kinds[v]);
    for (const double sigma : has_sigma ? own["sigma"] : Values{1}) {
      std::vector<Small> kernels;
      kernels.reserve(sources.size());
      for (Source& source : sources) kernels.push_back(source.kernel(sigma));
      if (!learns) add_mixture(fits, sources, kernels, {Values(views.size(), 1.0 / views.size()), {}, {}});
      for (const double lambda : learns ? own["lambda"] : Values())
        add_mixture(fits, sources, kernels, learn_kernel_weights(kernels, split.labels, lambda));
    }
    return std::move(fits.all);
  };
  return {learns ? "fusion" : "average of the kernels", search, pair_by_pair(fit)};
}

}  // namespace metavox::learning
