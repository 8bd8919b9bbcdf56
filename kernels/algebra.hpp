#pragma once
// What a factorization may ask of a device. Blocks are the device's own unless a function says otherwise.

#include <span>
#include <vector>

#include "kernels/block.hpp"
#include "kernels/lattice.hpp"
#include "kernels/sparse_rows.hpp"

namespace metavox {

/// Whether a product replaces its output or adds to it.
enum class Output { replace, add };

/// Whether a matrix is applied as it stands or transposed.
enum class Side { plain, transposed };

/// Of the two indices of a block whose rows are pairs. The second runs faster.
enum class PairIndex { first, second };

/// The rows of a Lattice, applied to blocks.
class LatticeProduct {
 public:
  virtual ~LatticeProduct() = default;
  virtual void gather(const Block& by_voxel, const Block& by_row) = 0;
  virtual void spread(const Block& by_row, const Block& by_voxel) = 0;
};

class SparseProduct {
 public:
  virtual ~SparseProduct() = default;
  virtual void multiply(const Block& in, const Block& out, Output output) = 0;

  /// Multiplies `in` by the matrix of ratios r = x / (own in'), and returns the sum of x log r.
  virtual double multiply_ratios(const Block& own, const Block& in, const Block& out) = 0;
};

inline constexpr std::size_t max_descent_columns = 512;

/// One coordinate's step towards the least of h G h' / 2 - h p' over h >= 0:
///   h[j] = max(0, scales[j] p[j] + the sum over l of h[l] couplings[l][j]).
struct DescentRule {
  /// A coordinate on which nothing depends keeps its value, so that its component can return.
  DescentRule(std::span<const double> gram, std::size_t count);

  std::vector<float> scales, couplings;  ///< Padded, the second in both directions.
};

/// Of a symmetric matrix, by rising value.
struct Eigenpairs {
  std::vector<double> values, vectors;  ///< A vector to a row.
};

class Algebra {
 public:
  virtual ~Algebra() = default;

  /// The bytes that blocks may take beyond the host's memory; 0 if they lie in it.
  [[nodiscard]] virtual std::size_t own_memory() const = 0;

  [[nodiscard]] virtual Block zeros(std::size_t rows, std::size_t columns) = 0;

  /// From the host's memory and back. Either may share its values with its argument, which starts at its first column.
  [[nodiscard]] virtual Block put(const Block& on_host) = 0;
  [[nodiscard]] virtual Block get(const Block& block) = 0;

  /// Into a block of the same shape and stride, which spares a loop the allocation.
  virtual void put_into(const Block& on_host, const Block& to) = 0;

  virtual void multiply(const Block& left, Side side, const Block& right, const Block& out, Output output) = 0;

  /// a' b by rows, and its diagonal alone. Long sums are in double precision.
  [[nodiscard]] virtual std::vector<double> cross(const Block& a, const Block& b) = 0;
  [[nodiscard]] virtual std::vector<double> column_dots(const Block& a, const Block& b) = 0;

  /// Row (i, j) of `pairs` becomes row i of `first` times row j of `second`, element by element.
  virtual void khatri_rao(const Block& first, const Block& second, const Block& pairs) = 0;

  /// Sums over the index that is not kept, with each row of `pairs` multiplied by that index's row of `weights`.
  virtual void contract(const Block& pairs, PairIndex kept, const Block& weights, const Block& out) = 0;

  /// `out` may be x or y.
  virtual void blend(const Blend& how, const Block& x, const Block& y, const Block& out) = 0;

  /// Sweeps over the coordinates of every row. `to` may be `from` or `products`.
  virtual void descend(const DescentRule& rule, int sweeps, const Block& products, const Block& from,
                       const Block& to) = 0;

  /// assign_row for every row. `squares` has one column.
  virtual void assign(std::span<const ClusterCost> clusters, const Block& dots, const Block& squares, const Block& own,
                      const Block& to) = 0;

  [[nodiscard]] virtual Eigenpairs eigenpairs(std::span<const double> symmetric, std::size_t order) = 0;

  /// These must not outlive the Algebra.
  [[nodiscard]] virtual std::unique_ptr<LatticeProduct> product(Lattice lattice) = 0;
  [[nodiscard]] virtual std::unique_ptr<SparseProduct> product(SparseRows matrix) = 0;
};

Eigenpairs eigenpairs_on_host(std::span<const double> symmetric, std::size_t order);

}  // namespace metavox
