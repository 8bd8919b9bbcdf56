// Hyvarinen's symmetric FastICA with the log cosh contrast, on the whitened singular vectors.

#include "host/factor/saved_loop.hpp"
#include "host/factor/solvers.hpp"

namespace metavox {
namespace {

Small nearest_rotation(const Workspace& space, const Small& matrix) {
  const auto [squares, axes] = space.axes_of(matrix.transpose() * matrix);
  return matrix * axes * inverses(squares.cwiseMax(0).cwiseSqrt()).asDiagonal() * axes.transpose();
}

}  // namespace

Fit ica(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  const Fit pairs = svd(space, matrix, {.components = options.components, .seed = options.seed});
  const std::size_t count = options.components;
  const auto samples = static_cast<double>(matrix.rows);
  const Vector values = space.dots(pairs.left, pairs.left).cwiseSqrt();
  const Block white = space.scaled(pairs.left, inverses(values) * std::sqrt(samples));
  const Block bent = space.zeros(matrix.rows, count);
  Random random(options.seed, Stream::factor, 2);
  Small rotation(count, count);
  for (double& value : rotation.reshaped()) value = random.normal();
  rotation = nearest_rotation(space, rotation);

  Fit fit{.start_iterations = pairs.errors.size()};
  const SavedLoop loop(space, "ica", rotation, fit.converged, fit.errors);
  while (!fit.converged && fit.errors.size() < options.iterations) {
    space.resources.progress("ICA, to its limit", fit.errors.size(), options.iterations);
    space.combine(white, rotation, bent);
    space.algebra().blend({Blend::Kind::tanh}, bent, bent, bent);
    const Vector slopes = 1 - space.dots(bent, bent).array() / samples;
    const Small next = nearest_rotation(space, space.cross(white, bent) / samples - rotation * slopes.asDiagonal());
    fit.converged = 1 - next.cwiseProduct(rotation).colwise().sum().cwiseAbs().minCoeff() < 0.1 * options.tolerance;
    rotation = next;
    fit.errors.push_back(pairs.errors.back());
    loop.offer();
  }
  loop.finish();
  fit.converged &= pairs.converged;
  fit.left = space.combined(white, rotation);
  fit.right = space.combined(pairs.right, values.asDiagonal() * rotation / std::sqrt(samples));
  return fit;
}

}  // namespace metavox
