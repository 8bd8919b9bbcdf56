// Tensor-based multi-view feature selection (Cao et al. 2014), and recursive elimination by two simpler models.

#include "host/learning/methods.hpp"
#include "host/learning/svm.hpp"
#include "kernels/cpu/algebra_parts.hpp"

namespace metavox::learning {
namespace {

/// The features that are left of one view.
struct Remaining {
  const View* view;
  std::size_t at_start;
  Scaling scaling;
  Small gram;         ///< Over the training and test rows, without the constant.
  Values weights{};   ///< Of the rank-one model,
  double offset = 0;  ///< with that of the constant,
  Vector outputs{};   ///< and its factor for each row.
  double squares = 0;
};

class Eliminator {
 public:
  Eliminator(Views views, const Grams& grams, const Split& split, Elimination how, const MultiviewGrid& grid)
      : grams_(grams), split_(split), how_(how), constant_(grid.has_constant ? 1 : 0), passes_(grid.passes) {
    for (const View& view : views) {
      Scaling scaling = scaling_of(view, split.train, Scale::standardize);
      Small gram = grams.of(view, scaling, rows_);
      views_.push_back({&view, scaling.columns.size(), std::move(scaling), std::move(gram)});
    }
  }

  void start(double cost) {
    cost_ = cost;
    if (how_ != Elimination::rank_one) return;
    for (Remaining& own : views_) fit_view(own, Vector::Ones(rows_.size()), 1);
    double before = INFINITY;
    for (int pass = 0; pass < passes_; ++pass) {
      double objective = 0;
      for (Remaining& own : views_) objective = update(own);
      if (std::exchange(before, objective) - objective < 1e-4 * objective) break;
    }
  }

  /// Drops features until this share of each view is left: one at a step, or a fiftieth of a wide view.
  void reduce_to(double share) {
    const auto kept_of = [&](const Remaining& own) {
      return static_cast<std::size_t>(std::ceil(share * own.at_start - 1e-9));
    };
    if (how_ == Elimination::vector)
      return reduce_together(std::transform_reduce(views_.begin(), views_.end(), std::size_t{0}, std::plus(), kept_of));
    for (bool dropped = true; std::exchange(dropped, false);) {
      for (Remaining& own : views_) {
        const std::size_t count = own.scaling.columns.size();
        if (count <= kept_of(own)) continue;
        keep(own, highest(how_ == Elimination::tensor ? slice_sizes(own) : sizes_of(own.weights),
                          after_step(count, kept_of(own))));
        if (how_ == Elimination::rank_one) update(own);
        dropped = true;
      }
    }
  }

  /// Whether another cost would have taken the same steps, since no SVM met either bound.
  [[nodiscard]] bool holds_for(double cost) const { return greatest_ < std::min(cost, cost_); }

  void add_fit(KernelFits& fits, FinalRule rule) const {
    if (how_ == Elimination::tensor) return fits.add(product_kernel(nullptr), {});
    if (rule == FinalRule::linear) {
      return fits.add(sum_kernel(), [&](std::span<const double> coefficients) {
        std::vector<Term> terms;
        terms.reserve(views_.size());
        for (const Remaining& own : views_)
          terms.push_back(linear_term(*own.view, terms.size(), own.scaling, split_.train, coefficients));
        return terms;
      });
    }
    const Vector decisions = other_outputs(nullptr).tail(split_.test.size()).array() + bias_;
    Machine machine{{}, bias_, true};
    for (const Remaining& own : views_)
      machine.terms.push_back({machine.terms.size(), own.scaling, own.weights, {}, own.offset});
    fits.all.push_back({{{decisions.begin(), decisions.end()}}, {std::move(machine)}});
  }

 private:
  static std::size_t after_step(std::size_t count, std::size_t least) {
    return std::max(least, count - std::max<std::size_t>(count / 50, 1));
  }

  static Values sizes_of(Values weights) {
    for (double& weight : weights) weight = std::abs(weight);
    return weights;
  }

  [[nodiscard]] Svm::Solution solve(const Small& kernel) {
    Svm::Solution solution = Svm(kernel.data(), kernel.cols(), places_, signs_).solve(cost_);
    for (const double coefficient : solution.coefficients) greatest_ = std::max(greatest_, std::abs(coefficient));
    return solution;
  }

  [[nodiscard]] Small sum_kernel() const {
    Small sum = Small::Zero(rows_.size(), rows_.size());
    for (const Remaining& own : views_) sum += own.gram;
    return sum;
  }

  [[nodiscard]] Small product_kernel(const Remaining* without) const {
    Small product = Small::Ones(rows_.size(), rows_.size());
    for (const Remaining& own : views_) {
      if (&own != without) product.array() *= own.gram.array() + constant_;
    }
    return product;
  }

  [[nodiscard]] Vector other_outputs(const Remaining* without) const {
    Vector product = Vector::Ones(rows_.size());
    for (const Remaining& own : views_) {
      if (&own != without) product.array() *= own.outputs.array();
    }
    return product;
  }

  /// An SVM on the view's features, with row i's multiplied by others[i] / sqrt(squares). Returns its objective.
  double fit_view(Remaining& own, const Vector& others, double squares) {
    const auto count = std::ssize(places_);
    Small kernel(count, count);
    for (Eigen::Index i = 0; i < count; ++i)
      kernel.row(i) = (own.gram.row(i).head(count).array() + constant_) * others.head(count).transpose().array() *
                      (others[i] / squares);
    const Svm::Solution solution = solve(kernel);
    const Vector shares =
        Eigen::Map<const Vector>(solution.coefficients.data(), count).cwiseProduct(others.head(count)) / squares;
    own.weights = weighted_sum(*own.view, own.scaling, split_.train, {shares.data(), places_.size()});
    own.offset = constant_ * shares.sum();
    own.outputs = own.gram.leftCols(count).lazyProduct(shares).array() + own.offset;
    own.squares =
        std::inner_product(own.weights.begin(), own.weights.end(), own.weights.begin(), own.offset * own.offset);
    bias_ = solution.bias;
    return solution.dual_sum() - squares * own.squares / 2;
  }

  double update(Remaining& own) {
    double squares = 1;
    for (Remaining& other : views_) {
      if (&other == &own) continue;
      if (other.squares < 1e-24) restart(other);
      squares *= other.squares;
    }
    return fit_view(own, other_outputs(&own), squares > 0 ? squares : 1);
  }

  /// Weights of zero would leave the other views nothing to learn from.
  void restart(Remaining& own) const {
    own.weights.assign(own.scaling.columns.size(), 1);
    own.offset = constant_;
    own.squares = own.weights.size() + constant_;
    const Machine alone{{{0, own.scaling, own.weights, {}, own.offset}}};
    own.outputs = Eigen::Map<const Vector>(decide(alone, {own.view, 1}, rows_, grams_).data(), std::ssize(rows_));
  }

  /// For each feature, the squared size of its slice of the free weight tensor.
  [[nodiscard]] Values slice_sizes(const Remaining& own) {
    const Values coefficients = solve(product_kernel(nullptr)).coefficients;
    Rows support = places_;
    std::erase_if(support, [&](std::uint32_t i) { return coefficients[i] == 0; });
    const Small others = product_kernel(&own);
    const Block couplings = Block::zeros(support.size(), support.size());
    const Block features = Block::zeros(support.size(), own.scaling.columns.size());
    const double greatest = std::ranges::max(coefficients);  // Only the order matters, and this keeps them in range.
    for (std::size_t i = 0; i < support.size(); ++i) {
      const float* row = own.view->row(rows_[support[i]]);
      const double weight = coefficients[support[i]] / greatest;
      for (std::size_t j = 0; j < features.columns; ++j)
        features.row(i)[j] = static_cast<float>(weight * own.scaling.of(row, j));
      for (std::size_t j = 0; j < support.size(); ++j)
        couplings.row(i)[j] = static_cast<float>(others(support[i], support[j]));
    }
    Team alone(1);
    const Block products = Block::zeros(features.rows, features.columns);
    cpu_multiply(couplings, Side::plain, features, products, Output::replace, alone);
    return cpu_column_dots(features, products, alone);
  }

  void keep(Remaining& own, const Rows& kept) const {
    Rows dropped;
    std::ranges::set_difference(count_to(own.scaling.columns.size()), kept, std::back_inserter(dropped));
    if (dropped.empty()) return;
    const Scaling gone = own.scaling.with(dropped);
    own.scaling = own.scaling.with(kept);
    // Subtracting leaves the rounding of the larger matrix, so a narrow view is multiplied out again.
    if (kept.size() <= 64) {
      own.gram = grams_.of(*own.view, own.scaling, rows_);
    } else {
      own.gram -= grams_.of(*own.view, gone, rows_);
    }
  }

  void reduce_together(std::size_t wanted) {
    while (true) {
      std::size_t count = 0;
      for (const Remaining& own : views_) count += own.scaling.columns.size();
      if (count <= wanted) return;
      const Values coefficients = solve(sum_kernel()).coefficients;
      Values sizes;
      std::vector<std::size_t> widths;
      for (const Remaining& own : views_) {
        std::ranges::copy(sizes_of(weighted_sum(*own.view, own.scaling, split_.train, coefficients)),
                          std::back_inserter(sizes));
        widths.push_back(own.scaling.columns.size());
      }
      const std::vector<Rows> kept = in_ranges(highest(sizes, after_step(count, wanted)), widths);
      for (std::size_t v = 0; v < views_.size(); ++v) keep(views_[v], kept[v]);
    }
  }

  const Grams& grams_;
  const Split& split_;
  Elimination how_;
  double constant_;
  int passes_;
  Rows rows_ = split_.both(), places_ = count_to(split_.train.size());
  Values signs_ = signs_of(split_);
  std::vector<Remaining> views_;
  double cost_ = 1, bias_ = 0;
  double greatest_ = 0;  ///< Of all coefficients so far.
};

}  // namespace

Method multiview(Views views, const Grams& grams, Elimination how, const MultiviewGrid& grid, const Values& costs) {
  Values shares = grid.shares;
  std::ranges::sort(shares, std::greater());
  Search search{{{"cost", costs}, {"keep", shares}}};
  if (how == Elimination::rank_one) {
    Parameter& rules = search.parameters.emplace_back(Parameter{"classifier", {}});
    for (const FinalRule rule : grid.rules) {
      rules.values.push_back(static_cast<int>(rule));
      rules.texts.emplace_back(rule == FinalRule::linear ? "linear" : "product");
    }
  }
  const auto fit = [=, &grams](const Split& split, const Search& own, Wanted wanted) {
    if (how == Elimination::tensor && wanted == Wanted::machines)
      throw std::logic_error("a baseline has no saved form");
    const Eliminator whole(views, grams, split, how, grid);
    Values one_cost;
    KernelFits fits{split, one_cost, wanted, views, grams};
    std::vector<Eliminator> by_share;
    for (const double cost : own["cost"]) {
      if (by_share.empty() ||
          !std::ranges::all_of(by_share, [&](const Eliminator& last) { return last.holds_for(cost); })) {
        by_share.clear();
        Eliminator started = whole;
        started.start(cost);
        // Each from the start: a stop on the way would change the views' turns, and so the fit with the grid.
        for (const double share : own["keep"]) by_share.emplace_back(started).reduce_to(share);
      }
      one_cost = {cost};
      for (const Eliminator& eliminator : by_share) {
        for (const double rule : how == Elimination::rank_one ? own["classifier"] : Values{0})
          eliminator.add_fit(fits, static_cast<FinalRule>(static_cast<int>(rule)));
      }
    }
    return std::move(fits.all);
  };
  constexpr std::array names{"multiview", "vector-based elimination", "tensor-based elimination"};
  return {names.at(static_cast<std::size_t>(how)), search, pair_by_pair(fit)};
}

}  // namespace metavox::learning
