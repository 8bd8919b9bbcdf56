#pragma once

#include <optional>

#include "kernels/cuda/blas.cuh"
#include "kernels/cuda/eigen_solver.cuh"
#include "kernels/cuda/lattice_product.cuh"
#include "kernels/cuda/row_steps.cuh"
#include "kernels/cuda/tensor_steps.cuh"

namespace metavox::cuda {

/// Works on the selected device.
class DeviceAlgebra final : public Algebra {
 public:
  [[nodiscard]] std::size_t own_memory() const override { return 2 * memory_budget(SIZE_MAX); }

  Block zeros(std::size_t rows, std::size_t columns) override {
    const auto array = std::make_shared<DeviceArray<float>>();
    array->fill_bytes(0, rows * padded(columns));
    return {{array, array->data()}, rows, columns, padded(columns)};
  }

  Block put(const Block& on_host) override {
    const auto array =
        std::make_shared<DeviceArray<float>>(std::span<const float>(on_host.row(0), on_host.rows * on_host.stride));
    return {{array, array->data()}, on_host.rows, on_host.columns, on_host.stride};
  }

  Block get(const Block& block) override {
    const Block copy = Block::packed(block.rows, block.stride);
    check(cudaMemcpy(copy.row(0), block.row(0), block.rows * block.stride * sizeof(float), cudaMemcpyDeviceToHost),
          "run a kernel");
    return copy.some_columns(0, block.columns);
  }

  void put_into(const Block& on_host, const Block& to) override {
    check(cudaMemcpy(to.row(0), on_host.row(0), to.rows * to.stride * sizeof(float), cudaMemcpyHostToDevice),
          "copy to the device");
  }

  void multiply(const Block& left, Side side, const Block& right, const Block& out, Output output) override {
    blas_.multiply(out.rows, out.width(), right.rows, {left.row(0), left.stride, side == Side::transposed},
                   {right.row(0), right.stride}, out.row(0), out.stride, output == Output::add ? 1 : 0);
  }

  std::vector<double> cross(const Block& a, const Block& b) override {
    const std::size_t size = a.columns * b.columns;
    const std::size_t depth = std::max<std::size_t>(512, padded(a.rows * size >> 24));
    const std::size_t whole = a.rows / depth;
    Block parts = scratch_block(parts_, divide_up(a.rows, depth), size);
    parts.stride = size;
    const auto add = [&](std::size_t first, std::size_t count, std::size_t rows) {
      if (count * rows == 0) return;
      blas_.cross_parts(a.columns, b.columns, rows, count, {a.row(first * depth), a.stride},
                        {b.row(first * depth), b.stride}, parts.row(first));
    };
    add(0, whole, depth);
    add(whole, 1, a.rows % depth);
    return totals_of(parts);
  }

  std::vector<double> column_dots(const Block& a, const Block& b) override {
    const Block parts = scratch_block(parts_, divide_up<std::size_t>(a.rows, rows_per_dot), a.columns);
    launch_items(dot_columns, quads_of(parts), a, b, parts);
    return totals_of(parts);
  }

  void khatri_rao(const Block& first, const Block& second, const Block& pairs) override {
    launch_items(multiply_pairs, quads_of(pairs), first, second, pairs);
  }

  void contract(const Block& pairs, PairIndex kept, const Block& weights, const Block& out) override {
    const bool keeps_first = kept == PairIndex::first;
    launch_warps(contract_pairs, quads_of(out), pairs, keeps_first ? weights.rows : 1, keeps_first ? 1 : out.rows,
                 weights, out);
  }

  void blend(const Blend& how, const Block& x, const Block& y, const Block& out) override {
    how.with_kind([&](auto kind) { launch_items(blend_quads<decltype(kind)::value>, quads_of(out), how, x, y, out); });
  }

  void descend(const DescentRule& rule, int sweeps, const Block& products, const Block& from,
               const Block& to) override {
    constexpr std::array kernels{descend_rows<1>, descend_rows<2>, descend_rows<4>, descend_rows<8>, descend_rows<16>};
    static_assert(max_descent_columns == 16 * warp_size);
    scales_.upload(rule.scales);
    couplings_.upload(rule.couplings);
    launch_warps(kernels.at(std::bit_width((to.columns - 1) / warp_size)), to.rows, scales_.data(), couplings_.data(),
                 sweeps, products, from, to);
  }

  void assign(std::span<const ClusterCost> clusters, const Block& dots, const Block& squares, const Block& own,
              const Block& to) override {
    clusters_.upload(clusters);
    launch_items(assign_rows, to.rows, clusters_.data(), dots, squares, own, to);
  }

  Eigenpairs eigenpairs(std::span<const double> symmetric, std::size_t order) override {
    constexpr std::size_t least_for_device = 100;  // Below it the host needs 3 ms, and cuSOLVER is never loaded.
    try {
      if (order >= least_for_device && !solver_ && !lacks_solver_) solver_.emplace();
    } catch (const MissingLibrary&) {
      lacks_solver_ = true;  // The host only takes longer.
    }
    return order >= least_for_device && solver_ ? solver_->solve(symmetric, order)
                                                : eigenpairs_on_host(symmetric, order);
  }

  std::unique_ptr<LatticeProduct> product(Lattice lattice) override { return std::make_unique<DeviceLattice>(lattice); }
  std::unique_ptr<SparseProduct> product(SparseRows matrix) override { return std::make_unique<DeviceSparse>(matrix); }

 private:
  std::vector<double> totals_of(const Block& parts) {
    std::vector<double> totals(parts.columns);
    totals_.reserve(totals.size());
    launch_warps(add_parts, totals.size(), parts, totals_.data());
    totals_.download(totals);
    return totals;
  }

  Blas blas_;
  std::optional<EigenSolver> solver_;
  bool lacks_solver_ = false;
  DeviceArray<float> parts_, scales_, couplings_;
  DeviceArray<double> totals_;
  DeviceArray<ClusterCost> clusters_;
};

}  // namespace metavox::cuda
