#pragma once
// The parts of the CPU's Algebra. No result depends on the number of threads.

#include "kernels/algebra.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {

std::unique_ptr<Algebra> cpu_algebra(int threads);

void cpu_multiply(const Block& left, Side side, const Block& right, const Block& out, Output output, Team& team);
std::vector<double> cpu_cross(const Block& a, const Block& b, Team& team);
std::vector<double> cpu_column_dots(const Block& a, const Block& b, Team& team);

void cpu_khatri_rao(const Block& first, const Block& second, const Block& pairs, Team& team);
void cpu_contract(const Block& pairs, PairIndex kept, const Block& weights, const Block& out, Team& team);

void cpu_blend(const Blend& how, const Block& x, const Block& y, const Block& out, Team& team);
void cpu_descend(const DescentRule& rule, int sweeps, const Block& products, const Block& from, const Block& to,
                 Team& team);

std::unique_ptr<LatticeProduct> cpu_product(Lattice lattice, Team& team);
std::unique_ptr<SparseProduct> cpu_product(SparseRows matrix, Team& team);

/// Adds up `size` totals by add(first, count, totals) over parts of some rows. The parts follow from the shape alone.
std::vector<double> sum_over_rows(std::size_t rows, std::size_t least_part, std::size_t size, Team& team,
                                  const std::function<void(std::size_t, std::size_t, double*)>& add);

/// Rows in one task, if each costs this many multiplications: enough to outweigh waking a thread.
inline std::size_t rows_per_task(std::size_t work_per_row) {
  constexpr std::size_t tiles = 192;  // A multiple of every tile's height.
  return divide_up(divide_up<std::size_t>(1 << 21, work_per_row + 1), tiles) * tiles;
}

}  // namespace metavox
