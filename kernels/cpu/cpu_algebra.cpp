#include <algorithm>

#include "kernels/cpu/algebra_parts.hpp"

namespace metavox {
namespace {

class CpuAlgebra final : public Algebra {
 public:
  explicit CpuAlgebra(int threads) : team_(threads) {}

  [[nodiscard]] std::size_t own_memory() const override { return 0; }

  Block zeros(std::size_t rows, std::size_t columns) override { return Block::zeros(rows, columns); }
  Block put(const Block& on_host) override { return on_host; }
  Block get(const Block& block) override { return block; }

  void put_into(const Block& on_host, const Block& to) override {
    std::copy_n(on_host.row(0), to.rows * to.stride, to.row(0));
  }

  void multiply(const Block& left, Side side, const Block& right, const Block& out, Output output) override {
    cpu_multiply(left, side, right, out, output, team_);
  }

  std::vector<double> cross(const Block& a, const Block& b) override { return cpu_cross(a, b, team_); }
  std::vector<double> column_dots(const Block& a, const Block& b) override { return cpu_column_dots(a, b, team_); }

  void khatri_rao(const Block& first, const Block& second, const Block& pairs) override {
    cpu_khatri_rao(first, second, pairs, team_);
  }

  void contract(const Block& pairs, PairIndex kept, const Block& weights, const Block& out) override {
    cpu_contract(pairs, kept, weights, out, team_);
  }

  void blend(const Blend& how, const Block& x, const Block& y, const Block& out) override {
    cpu_blend(how, x, y, out, team_);
  }

  void descend(const DescentRule& rule, int sweeps, const Block& products, const Block& from,
               const Block& to) override {
    cpu_descend(rule, sweeps, products, from, to, team_);
  }

  void assign(std::span<const ClusterCost> clusters, const Block& dots, const Block& squares, const Block& own,
              const Block& to) override {
    team_.for_parts(to.rows, rows_per_task(64 * to.columns), [&](std::size_t first, std::size_t count, int) {
      for (std::size_t row = first; row < first + count; ++row)
        assign_row(dots.row(row), *squares.row(row), clusters.data(), std::ssize(clusters), own.row(row), to.row(row));
    });
  }

  Eigenpairs eigenpairs(std::span<const double> symmetric, std::size_t order) override {
    return eigenpairs_on_host(symmetric, order);
  }

  std::unique_ptr<LatticeProduct> product(Lattice lattice) override { return cpu_product(std::move(lattice), team_); }
  std::unique_ptr<SparseProduct> product(SparseRows matrix) override { return cpu_product(std::move(matrix), team_); }

 private:
  Team team_;
};

}  // namespace

std::vector<double> sum_over_rows(std::size_t rows, std::size_t least_part, std::size_t size, Team& team,
                                  const std::function<void(std::size_t, std::size_t, double*)>& add) {
  const std::size_t most_parts = std::clamp<std::size_t>((1 << 21) / size, 4, 64);
  const std::size_t part = std::max(divide_up(rows, most_parts), least_part);
  std::vector<double> totals(std::max<std::size_t>(divide_up(rows, part), 1) * size);
  team.for_parts(rows, part,
                 [&](std::size_t first, std::size_t count, int) { add(first, count, &totals[first / part * size]); });
  for (std::size_t first = size; first < totals.size(); first += size) {
    for (std::size_t i = 0; i < size; ++i) totals[i] += totals[first + i];
  }
  totals.resize(size);
  return totals;
}

std::unique_ptr<Algebra> cpu_algebra(int threads) { return std::make_unique<CpuAlgebra>(threads); }

}  // namespace metavox
