#include "kernels/algebra.hpp"

#include <Eigen/Eigenvalues>
#include <stdexcept>

namespace metavox {

DescentRule::DescentRule(std::span<const double> gram, std::size_t count)
    : scales(padded(count)), couplings(scales.size() * scales.size()) {
  double greatest = 0;
  for (std::size_t j = 0; j < count; ++j) greatest = std::max(greatest, gram[j * count + j]);
  for (std::size_t j = 0; j < count; ++j) {
    const double own = gram[j * count + j];
    const bool matters = own > 1e-20 * greatest;
    scales[j] = matters ? static_cast<float>(1 / own) : 0;
    for (std::size_t l = 0; l < count && matters; ++l)
      couplings[l * scales.size() + j] = static_cast<float>(-gram[l * count + j] / own);
    couplings[j * scales.size() + j] = matters ? 0 : 1;
  }
}

Eigenpairs eigenpairs_on_host(std::span<const double> symmetric, std::size_t order) {
  const auto size = static_cast<Eigen::Index>(order);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::Map<const Eigen::MatrixXd>(symmetric.data(), size, size));
  if (solver.info() != Eigen::Success) throw std::runtime_error("an eigenproblem did not converge");
  const double* vectors = solver.eigenvectors().data();
  return {{solver.eigenvalues().begin(), solver.eigenvalues().end()}, {vectors, vectors + order * order}};
}

}  // namespace metavox
