// Block Lanczos on X X' with thick restarts, in Davidson's form: the basis grows by the residuals that are still large.
// Its block is wider than the rank that is asked for, so that no repeated singular value is missed.

#include "host/errors.hpp"
#include "host/factor/saved_loop.hpp"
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
  [[nodiscard]] Block vectors() const { return space_.scaled(basis_.some_columns(0, width_), Vector::Ones(width_)); }

  /// Returns whether it converged. Products are exact only to a share of the largest value, until a start is `graded`
  /// into vectors that each belong to one value.
  bool run(Block fresh, bool graded, const SolverOptions& options, std::vector<double>& explained) {
    kept_ = live_ = 0;
    std::size_t offered = std::min(width_, matrix_.rows);
    bool converged = false;
    const SavedLoop loop(space_, "svd", basis_, images_, values_, kept_, live_, fresh, offered, explained, converged);
    while (!converged && explained.size() < options.iterations) {
      space_.resources.progress("SVD, to its limit", explained.size(), options.iterations);
      const Vector before = kept_ > 0 ? values_ : Vector::Zero(width_);
      extend(fresh, offered);
      explained.push_back(values_.head(count_).sum());
      const Block residuals = spare_.some_columns(0, width_);
      space_.copy(images_.some_columns(0, width_), residuals);
      space_.combine(basis_.some_columns(0, width_), (-values_.head(width_)).asDiagonal(), residuals, Output::add);
      const Vector lengths = space_.dots(residuals, residuals).cwiseSqrt();
      std::vector<std::size_t> open;
      for (std::size_t i = 0; i < width_; ++i) {
        const double noise = rounding * (graded ? std::sqrt(largest() * values_[i]) + rounding * largest() : largest());
        const double wanted = 10 * options.tolerance * values_[i];
        // Where rounding may hide a residual, the value itself must have stopped.
        const bool stopped =
            !graded || values_[i] - before[i] < 2e-5 * values_[i] || 16 * values_[i] < rounding * rounding * largest();
        if (lengths[i] > wanted + (stopped ? noise : 0)) open.push_back(i);
      }
      const std::size_t needed = std::ranges::count_if(open, [&](std::size_t i) { return i < count_; });
      converged = needed == 0;
      if (converged) break;
      open.resize(std::min(open.size(), padded(needed + 4)));
      Small choice = Small::Zero(width_, padded(open.size()));
      for (std::size_t i = 0; i < open.size(); ++i) choice(open[i], i) = 1 / lengths[open[i]];
      fresh = space_.combined(residuals, choice);
      offered = open.size();
      loop.offer();
    }
    loop.finish();
    return converged;
  }

  [[nodiscard]] double largest() const { return std::max(values_[0], 0.0) + matrix_.removed * rounding; }

 private:
  /// Makes a block orthonormal and orthogonal to the basis. Its first `live` columns have values; returns how many
  /// keep them, since the space may have no room for all.
  [[nodiscard]] Eigen::Index orthonormalize(const Block& fresh, Eigen::Index live) const {
    const Block old = basis_.some_columns(0, kept_);
    const Block turned = spare_.some_columns(0, fresh.columns);
    for (int pass = 0; pass < 4 && live > 0; ++pass) {
      if (kept_ > 0) space_.combine(old, -space_.cross(old, fresh), fresh, Output::add);
      const Small gram = space_.cross(fresh, fresh).topLeftCorner(live, live);
      if (pass > 0 && gram.isIdentity(rounding)) break;
      const auto [squares, axes] = space_.axes_of(gram);
      const Eigen::Index room = pass == 0 ? live : (squares.array() > (pass == 1 ? 1e-4 : 0.25)).count();
      Small weights = Small::Zero(fresh.columns, fresh.columns);
      weights.topLeftCorner(live, room) =
          axes.leftCols(room) * squares.head(room).cwiseMax(1e-6).cwiseSqrt().cwiseInverse().asDiagonal();
      // A block of full rank goes to its nearest orthonormal one, which keeps a graded start graded.
      if (room == live) weights.topLeftCorner(live, live) *= axes.transpose();
      space_.combine(fresh, weights, turned);
      space_.copy(turned, fresh);
      live = room;
    }
    return live;
  }

  void extend(const Block& fresh, Eigen::Index offered) {
    const std::size_t added = fresh.columns;
    const std::size_t size = kept_ + added;
    std::vector<std::size_t> live(live_ + orthonormalize(fresh, offered));
    std::iota(live.begin(), live.begin() + live_, 0);
    std::iota(live.begin() + live_, live.end(), kept_);
    space_.copy(fresh, basis_.some_columns(kept_, added));
    matrix_.apply(Side::transposed, fresh, far_.some_columns(0, added));
    matrix_.apply(Side::plain, far_.some_columns(0, added), images_.some_columns(kept_, added));

    // The upper triangle pairs each image with the vectors of larger values, and so has the smaller errors.
    Small projected = Small::Zero(size, size);
    projected.diagonal().head(kept_) = values_.head(kept_);
    projected.rightCols(added) = space_.cross(basis_.some_columns(0, size), images_.some_columns(kept_, added));
    const auto [values, axes] = space_.axes_of(Small(projected(live, live)).selfadjointView<Eigen::Upper>());
    kept_ = std::min(size, 2 * width_);
    live_ = std::min(live.size(), kept_);
    values_ = Vector::Zero(kept_);
    values_.head(live_) = values.head(live_).cwiseMax(0);
    Small weights = Small::Zero(size, kept_);
    weights(live, Eigen::seqN(0, live_)) = axes.leftCols(live_);
    for (Block* block : {&basis_, &images_}) {
      space_.combine(block->some_columns(0, size), weights, spare_.some_columns(0, kept_));
      std::swap(*block, spare_);
    }
  }

  const Workspace& space_;
  const Operator& matrix_;
  std::size_t count_, width_;
  std::size_t kept_ = 0, live_ = 0;  ///< The columns of the basis, and those of them that are not zero.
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
    fit.converged = lanczos.run(lanczos.vectors(), true, options, explained);
  }
  for (const double squares : explained) fit.errors.push_back(relative_error(matrix.total - squares, matrix));
  return lanczos.vectors();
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
  const Small gram = space.cross(far, far);
  const Vector values = gram.diagonal().cwiseSqrt().unaryExpr([&](double x) { return x > noise ? x : 0.0; });
  // Rounding leaks large vectors into far smaller ones, and one step of Gram and Schmidt takes them out.
  const Small cosines = inverses(values).asDiagonal() * gram * inverses(values).asDiagonal();
  const Small to_unit = inverses(values).asDiagonal() * (Small::Identity(gram.rows(), gram.rows()) -
                                                         Small(cosines.triangularView<Eigen::StrictlyUpper>()));
  const Vector within_rank = values.cwiseSign();
  fit.left = turned ? space.combined(far, to_unit * values.asDiagonal()) : space.scaled(near, values);
  fit.right = turned ? space.scaled(near, within_rank) : space.combined(far, to_unit);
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
