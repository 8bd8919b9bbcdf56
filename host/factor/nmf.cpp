// Non-negative factors: by hierarchical alternating least squares with momentum, or by multiplicative updates.

#include "host/factor/saved_loop.hpp"
#include "host/factor/solvers.hpp"

namespace metavox {
namespace {

using Kind = Blend::Kind;

/// Judges by the fall of a loss over the last few iterations.
bool has_settled(const std::vector<double>& losses, double least_fall) {
  constexpr std::size_t span = 5;
  return least_fall > 0 && losses.size() > span && losses[losses.size() - 1 - span] - losses.back() < least_fall;
}

/// Boutsidis and Gallopoulos's start: of each pair of singular vectors, the positive or the negative parts.
Fit from_singular_vectors(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  const Fit pairs = svd(space, matrix, {options.components, 100, 3e-3, 1, options.seed});
  const auto part = [&](const Block& vectors, float sign) {
    Block signed_part = space.zeros(vectors.rows, vectors.columns);
    space.algebra().blend({Kind::positive_part, sign}, vectors, vectors, signed_part);
    return std::pair(signed_part, Vector(space.dots(signed_part, signed_part)));
  };
  const Vector lean = part(pairs.left, 1).second.cwiseProduct(part(pairs.right, 1).second) -
                      part(pairs.left, -1).second.cwiseProduct(part(pairs.right, -1).second);
  const Vector signs = lean.unaryExpr([](double x) { return x < 0 ? -1.0 : 1.0; });
  return {part(space.scaled(pairs.left, signs), 1).first, part(space.scaled(pairs.right, signs), 1).first};
}

Block random_left(const Workspace& space, const Operator& matrix, const SolverOptions& options, std::size_t start) {
  return space.uniform(matrix.rows, options.components, 0, 1, {options.seed, Stream::factor, 1 + start});
}

/// More sweeps pay as long as they cost little beside a product.
int sweeps_for(const Block& factor, const Operator& matrix) {
  return static_cast<int>(std::clamp(1 + matrix.work / (1.0 * factor.rows * factor.width()), 2.0, 6.0));
}

/// From the matrix's products with the right factor, and that factor's Gram matrix.
double squares_left(const Workspace& space, const Operator& matrix, const Block& left, const Block& products,
                    const Small& gram) {
  return matrix.total + gram.cwiseProduct(space.cross(left, left)).sum() - 2 * space.dots(left, products).sum();
}

/// The left factor runs ahead of its last step, and a step that raises the error is taken back.
Fit descend_from(const Workspace& space, const Operator& matrix, const Block& start, const SolverOptions& options) {
  Algebra& algebra = space.algebra();
  const std::size_t count = options.components;
  Fit fit{space.zeros(matrix.rows, count), space.zeros(matrix.columns, count)};
  Block left = space.zeros(matrix.rows, count);
  Block right = space.zeros(matrix.columns, count);
  Block ahead = space.zeros(matrix.rows, count);
  const Block products = space.zeros(matrix.rows, count);
  space.copy(start, ahead);
  std::vector<double> losses;
  float momentum = 0.5;
  bool plain = true;
  const SavedLoop loop(space, "nmf", fit.left, fit.right, fit.converged, ahead, losses, momentum, plain);
  while (!fit.converged && losses.size() < options.iterations) {
    space.resources.progress("NMF, to its limit", losses.size(), options.iterations);
    matrix.apply(Side::transposed, ahead, right);
    algebra.descend({algebra.cross(ahead, ahead), count}, losses.empty() ? 10 : sweeps_for(right, matrix), right,
                    fit.right, right);
    const Small gram = space.cross(right, right);
    matrix.apply(Side::plain, right, products);
    algebra.descend({values_of(gram), count}, sweeps_for(left, matrix), products, ahead, left);
    const double loss = squares_left(space, matrix, left, products, gram) / matrix.total;
    const bool falls = losses.empty() || loss < losses.back();
    // Only rounding keeps a step without momentum from falling.
    fit.converged = !falls && plain && options.tolerance > 0;
    plain = !falls || losses.empty();
    if (falls) {
      algebra.blend({Kind::positive_part, plain ? 1 : 1 + momentum, plain ? 0 : -momentum}, left, fit.left, ahead);
      std::swap(left, fit.left);
      std::swap(right, fit.right);
      momentum = std::min(momentum * 1.1F, 0.95F);
    } else {
      space.copy(fit.left, ahead);
      momentum /= 1.5F;
    }
    losses.push_back(falls ? loss : losses.back());
    fit.converged |= has_settled(losses, options.tolerance * std::min(std::abs(losses.back()), 1 - losses.back()));
    loop.offer();
  }
  loop.finish();
  for (const double loss : losses) fit.errors.push_back(relative_error(loss * matrix.total, matrix));
  return fit;
}

/// One multiplicative update of a factor. Returns the sum of x log(x / fit) before it.
double multiply_by_ratios(const Workspace& space, SparseProduct& counts, const Block& own, const Block& other,
                          const Vector& other_sums, const Block& ratios) {
  double sum = counts.multiply_ratios(own, other, ratios);
  agree_on(space.resources, std::span(&sum, 1));
  // The floor lets an entry grow again, and keeps products clear of denormal numbers.
  space.algebra().blend({Kind::product, 1, 0, 1e-15F}, own, space.scaled(ratios, inverses(other_sums)), own);
  return sum;
}

Vector column_sums(const Workspace& space, const Block& ones, const Block& block) {
  return space.cross(ones.some_rows(0, block.rows), block).transpose();
}

Fit best_of(const Workspace& space, const Operator& matrix, const SolverOptions& options,
            const std::function<Fit(std::size_t)>& run) {
  const double cheap = std::clamp(1e8 / (matrix.work * padded(options.components)), 1.0, 8.0);
  const std::size_t starts = options.restarts > 0 ? options.restarts : static_cast<std::size_t>(cheap);
  if (starts == 1) return run(0);
  Fit best;
  std::size_t iterations = 0;
  std::pair<double, std::size_t> least{INFINITY, 0};
  within(space, "starts", [&] {
    for (std::size_t start = 0; start < starts; ++start) {
      Fit fit;
      const std::vector<double> errors = remembered(space, "start-" + std::to_string(start), [&] {
                                           return WorkRecord::of((fit = run(start)).errors);
                                         }).get<double>("values");
      iterations += errors.size();
      if (errors.back() >= least.first) continue;
      least = {errors.back(), start};
      best = std::move(fit);
    }
    // An earlier attempt ran the best start, and left only its errors.
    if (best.errors.empty()) within(space, "again-" + std::to_string(least.second), [&] { best = run(least.second); });
  });
  best.starts = starts;
  best.start_iterations = iterations - best.errors.size();
  return best;
}

Fit best_descent(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  if (matrix.sketch) {
    const Fit rough = best_descent(space, matrix.sketch(), options);
    Fit fit = descend_from(space, matrix, rough.left, options);
    fit.starts = rough.starts;
    fit.start_iterations = rough.start_iterations + rough.errors.size();
    return fit;
  }
  return best_of(space, matrix, options, [&](std::size_t start) {
    const Block left =
        start == 0 ? from_singular_vectors(space, matrix, options).left : random_left(space, matrix, options, start);
    return descend_from(space, matrix, left, options);
  });
}

/// Moves the left factor to the best for the right one, and returns the squares that they leave.
double settle_left(const Workspace& space, const Operator& matrix, Fit& fit) {
  const Small gram = space.cross(fit.right, fit.right);
  const DescentRule rule(values_of(gram), fit.right.columns);
  const Block products = matrix.times(space, fit.right);
  Block before = space.zeros(matrix.rows, fit.right.columns);
  for (int round = 0; round < 500; ++round) {
    std::swap(fit.left, before);
    space.algebra().descend(rule, 20, products, before, fit.left);
    space.algebra().blend({Kind::sum, 1, -1}, fit.left, before, before);
    if (space.dots(before, before).dot(gram.diagonal()) <= 1e-10 * space.dots(fit.left, fit.left).dot(gram.diagonal()))
      break;
  }
  return squares_left(space, matrix, fit.left, products, gram);
}

/// The same for counts. Returns the divergence.
double settle_left_of_counts(const Workspace& space, SparseProduct& counts, const Fit& fit) {
  const Vector sums = column_sums(space, space.filled(fit.right.rows, 1), fit.right);
  const Block ratios = space.zeros(fit.left.rows, fit.left.columns);
  multiply_by_ratios(space, counts, fit.left, fit.right, sums, ratios);
  std::vector<double> losses;
  do {
    losses.push_back(multiply_by_ratios(space, counts, fit.left, fit.right, sums, ratios));
  } while (losses.size() < 2000 && !has_settled(losses, 1e-7 * std::abs(losses[0])));
  return std::max(losses.back(), 0.0);
}

}  // namespace

Fit nmf(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  Fit fit = best_descent(space, matrix, options);
  fit.errors.back() = std::min(fit.errors.back(), relative_error(settle_left(space, matrix, fit), matrix));
  return fit;
}

Fit nmf_of_counts(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  const SparseRows entries = matrix.entries();
  const double total = std::accumulate(entries.values.begin(), entries.values.end(), 0.0);
  const auto by_row = space.algebra().product(entries);
  const auto by_column = space.algebra().product(entries.transposed());
  const Block ones = space.filled(std::max(matrix.rows, matrix.columns), 1);
  const Block ratios = space.zeros(ones.rows, options.components);
  Fit best = best_of(space, matrix, options, [&](std::size_t start) {
    Fit fit = start == 0 ? from_singular_vectors(space, matrix, options)
                         : Fit{random_left(space, matrix, options, start),
                               random_left(space, transposed(matrix), options, start << 32)};
    // A zero would never move.
    for (const Block& factor : {fit.left, fit.right})
      space.combine(ones.some_rows(0, factor.rows), column_sums(space, ones, factor).transpose() / factor.rows, factor,
                    Output::add);
    const SavedLoop loop(space, "counts", fit.left, fit.right, fit.converged, fit.errors);
    while (!fit.converged && fit.errors.size() < options.iterations) {
      space.resources.progress("NMF, to its limit", fit.errors.size(), options.iterations);
      multiply_by_ratios(space, *by_column, fit.right, fit.left, column_sums(space, ones, fit.left),
                         ratios.some_rows(0, matrix.columns));
      // After an update the fit's sum is the matrix's, so this is the whole divergence.
      fit.errors.push_back(
          std::max(multiply_by_ratios(space, *by_row, fit.left, fit.right, column_sums(space, ones, fit.right),
                                      ratios.some_rows(0, matrix.rows)) /
                       total,
                   0.0));
      fit.converged = has_settled(fit.errors, options.tolerance * (0.5 * fit.errors.back() + 1e-3));
      loop.offer();
    }
    loop.finish();
    return fit;
  });
  best.errors.back() = settle_left_of_counts(space, *by_row, best) / total;
  return best;
}

Block nmf_left(const Workspace& space, const Operator& matrix, const Block& right) {
  Fit fit{space.zeros(matrix.rows, right.columns), right};
  settle_left(space, matrix, fit);
  return fit.left;
}

Block nmf_left_of_counts(const Workspace& space, const Operator& matrix, const Block& right) {
  const Fit fit{space.block_of(matrix.rows, right.columns, [](std::size_t, std::size_t) { return 1; }), right};
  settle_left_of_counts(space, *space.algebra().product(matrix.entries()), fit);
  return fit.left;
}

}  // namespace metavox
