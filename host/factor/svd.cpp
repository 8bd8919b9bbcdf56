// Block Lanczos on X X' with thick restarts, in Davidson's form: the basis grows by the residuals that are still large.
// Its block is wider than the rank that is asked for, so that no repeated singular value is missed.

#include "host/errors.hpp"
#include "host/factor/solvers.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

constexpr double rounding = 2e-6;  // Of a product in single precision, with a margin.

class Lanczos {
 public:
  Lanczos(const Workspace& space, const Operator& matrix, std::size_t count)
      : space_(space),
        matrix_(matrix),
        count_(count),
        width_(padded(count + 6)),
        far_(space.zeros(matrix.columns, width_)) {
    for (Block* block : {&basis_, &images_, &spare_}) *block = space.zeros(matrix.rows, 3 * width_);
  }

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] const Vector& values() const { return values_; }
  [[nodiscard]] Block vectors(std::size_t count) const {
    return space_.combined(basis_.some_columns(0, width_), Small::Identity(width_, count));
  }

  /// Returns whether it converged. Products are exact only to a share of the largest value, until a start is `graded`
  /// into vectors that each belong to one value.
  bool run(Block fresh, bool graded, const SolverOptions& options, std::vector<double>& explained) {
    kept_ = 0;
    while (explained.size() < options.iterations) {
      space_.resources.progress("SVD", explained.size(), options.iterations);
      extend(fresh);
      explained.push_back(values_.head(count_).sum());
      const Block residuals = spare_.some_columns(0, width_);
      space_.copy(images_.some_columns(0, width_), residuals);
      space_.combine(basis_.some_columns(0, width_), (-values_.head(width_)).asDiagonal(), residuals, Output::add);
      const Vector lengths = space_.dots(residuals, residuals).cwiseSqrt();
      std::vector<std::size_t> open;
      for (std::size_t i = 0; i < width_; ++i) {
        const double noise = rounding * (graded ? std::sqrt(largest() * values_[i]) + rounding * largest() : largest());
        if (lengths[i] > 10 * options.tolerance * values_[i] + noise) open.push_back(i);
      }
      const std::size_t wanted = std::ranges::count_if(open, [&](std::size_t i) { return i < count_; });
      if (wanted == 0) return true;
      open.resize(std::min(open.size(), padded(wanted + 4)));
      Small choice = Small::Zero(width_, padded(open.size()));
      for (std::size_t i = 0; i < open.size(); ++i) choice(open[i], i) = 1 / lengths[open[i]];
      fresh = space_.combined(residuals, choice);
    }
    return false;
  }

  [[nodiscard]] double largest() const { return std::max(values_[0], 0.0) + matrix_.removed * rounding; }

 private:
  /// Makes it orthonormal and orthogonal to the basis. A direction for which there is no room becomes zero.
  void orthonormalize(const Block& fresh) const {
    const Block old = basis_.some_columns(0, kept_);
    const Block turned = spare_.some_columns(0, fresh.columns);
    for (int pass = 0; pass < 4; ++pass) {
      if (kept_ > 0) space_.combine(old, -space_.cross(old, fresh), fresh, Output::add);
      const Small gram = space_.cross(fresh, fresh);
      if (pass > 0 &&
          (gram - Small(gram.diagonal().array().round().matrix().asDiagonal())).cwiseAbs().maxCoeff() < rounding &&
          (gram.diagonal().array() == 0 || gram.diagonal().array() > 0.5).all())
        return;
      const auto [squares, axes] = space_.axes_of(gram);
      const double least = pass == 0 ? 0 : pass == 1 ? 1e-4 : 0.25;
      const Vector scales =
          squares.unaryExpr([&](double x) { return x > least ? 1 / std::sqrt(std::max(x, 1e-6)) : 0.0; });
      // A block of full rank goes to its nearest orthonormal one, which keeps a graded start graded.
      space_.combine(fresh,
                     scales.minCoeff() > 0 ? Small(axes * scales.asDiagonal() * axes.transpose())
                                           : Small(axes * scales.asDiagonal()),
                     turned);
      space_.copy(turned, fresh);
    }
  }

  void extend(const Block& fresh) {
    const std::size_t added = fresh.columns;
    const std::size_t size = kept_ + added;
    orthonormalize(fresh);
    space_.copy(fresh, basis_.some_columns(kept_, added));
    matrix_.apply(Side::transposed, fresh, far_.some_columns(0, added));
    matrix_.apply(Side::plain, far_.some_columns(0, added), images_.some_columns(kept_, added));

    // The upper triangle pairs each image with the vectors of larger values, and so has the smaller errors.
    Small projected = Small::Zero(size, size);
    projected.diagonal().head(kept_) = values_.head(kept_);
    projected.rightCols(added) = space_.cross(basis_.some_columns(0, size), images_.some_columns(kept_, added));
    const auto [values, axes] = space_.axes_of(projected.selfadjointView<Eigen::Upper>());
    kept_ = std::min(size, 2 * width_);
    values_ = values.head(kept_).cwiseMax(0);
    for (Block* block : {&basis_, &images_}) {
      space_.combine(block->some_columns(0, size), axes.leftCols(kept_), spare_.some_columns(0, kept_));
      std::swap(*block, spare_);
    }
  }

  const Workspace& space_;
  const Operator& matrix_;
  std::size_t count_, width_, kept_ = 0;
  Block basis_, images_, spare_, far_;
  Vector values_;
};

/// The leading left vectors, orthonormal, to the width of a block.
Block leading_vectors(const Workspace& space, const Operator& matrix, const SolverOptions& options, Fit& fit) {
  Block start;
  // A sketch's vectors save about half of the steps, which repays its own only if it is far smaller.
  if (matrix.sketch && 36.0 * matrix.columns > 0.4 * matrix.work && matrix.columns > 1 << 19) {
    Fit rough;
    start =
        leading_vectors(space, matrix.sketch(), {options.components, options.iterations, 1e-3, 1, options.seed}, rough);
    fit.start_iterations = rough.errors.size();
  }
  Lanczos lanczos(space, matrix, options.components);
  if (!start.values) start = space.uniform(matrix.rows, lanczos.width(), -1, 1, {options.seed, Stream::factor});
  std::vector<double> explained;
  fit.converged = lanczos.run(start, false, options, explained);
  if (fit.converged && 1e-3 * lanczos.values()[options.components - 1] < 10 * rounding * lanczos.largest()) {
    // Directions that drowned in the first run come back from noise that is orthogonal to the rest.
    const Block vectors = lanczos.vectors(lanczos.width());
    const Block noise = space.uniform(matrix.rows, lanczos.width(), -1, 1, {options.seed, Stream::factor, 1});
    space.combine(vectors, -space.cross(vectors, noise), noise, Output::add);
    const Vector lost = (space.dots(vectors, vectors).array() < 0.5).cast<double>() / std::sqrt(matrix.rows / 3.0);
    space.combine(noise, lost.asDiagonal(), vectors, Output::add);
    fit.converged = lanczos.run(vectors, true, options, explained);
  }
  for (const double squares : explained) fit.errors.push_back(relative_error(matrix.total - squares, matrix));
  return lanczos.vectors(lanczos.width());
}

}  // namespace

Fit svd_up_to_rank(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  // The basis lies on the shorter side.
  const bool turned = matrix.rows > matrix.columns;
  const Operator& wide = turned ? transposed(matrix) : matrix;
  Fit fit;
  const Block leading = leading_vectors(space, wide, options, fit);
  const Block near = space.combined(leading, Small::Identity(leading.columns, options.components));
  const Block far = wide.times(space, near, Side::transposed);
  const double noise = rounding * std::sqrt(matrix.total + matrix.removed);
  const Vector values = space.dots(far, far).cwiseSqrt().unaryExpr([&](double x) { return x > noise ? x : 0.0; });
  const Vector within_rank = values.cwiseSign();
  fit.left = turned ? space.scaled(far, within_rank) : space.scaled(near, values);
  fit.right = turned ? space.scaled(near, within_rank) : space.scaled(far, inverses(values));
  return fit;
}

Fit svd(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  Fit fit = svd_up_to_rank(space, matrix, options);
  const std::size_t rank = (space.dots(fit.left, fit.left).array() > 0).count();
  if (rank < options.components) {
    throw InputError("{} asked for, but the matrix{} has rank {} in single precision; lower --components",
                     count_of(options.components, "component is", "components are"),
                     matrix.removed > 0 ? ", once centred," : "", rank);
  }
  return fit;
}

}  // namespace metavox
