// Every step of Algebra against its definition: on each instruction set, in the emulator and on a real GPU.

#include "kernels/algebra.hpp"

#include <numbers>

#include "kernels/cpu/cpu_backend.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/matrices.hpp"
#include "tests/support/real_gpu.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

constexpr double rounding = 1e-5;  // Of sums of up to some thousand terms in single precision.

Dense product_of(const Dense& a, const Dense& b) { return a.lazyProduct(b); }

/// The checks, for blocks of some width.
class Steps {
 public:
  Steps(const Backend& backend, std::size_t width) : algebra_(backend.algebra()), width_(width) {}

  void all() {
    dense_products();
    sums();
    tensor_steps();
    blends();
    descent();
    assignment();
    sparse_products();
    lattice_products();
  }

  void eigenpairs(std::size_t order) {
    const Dense half = random_dense(order, order, 1);
    const Dense matrix = half + half.transpose();
    const Eigenpairs pairs = algebra_->eigenpairs({matrix.data(), order * order}, order);
    const Dense vectors = Eigen::Map<const Dense>(pairs.vectors.data(), order, order);
    EXPECT_TRUE(std::ranges::is_sorted(pairs.values));
    EXPECT_LT(
        gap(product_of(vectors.transpose() * Eigen::Map<const Eigen::VectorXd>(pairs.values.data(), order).asDiagonal(),
                       vectors),
            matrix),
        1e-12);
  }

 private:
  Block put(const Dense& matrix, bool packed = false) { return algebra_->put(block_of(matrix, packed)); }
  Block poisoned(std::size_t rows) { return put(Dense::Constant(rows, width_, NAN)); }

  Dense get(const Block& block) {
    const Block whole = algebra_->get(block).some_columns(0, block.width());
    EXPECT_TRUE(dense_of(whole).rightCols(block.width() - block.columns).isZero(0)) << "the padding was written";
    return dense_of(whole).leftCols(block.columns);
  }

  void dense_products() {
    for (const auto& [rows, columns] : {std::pair(1, 1), std::pair(43, 7), std::pair(35, 2101), std::pair(1300, 3)}) {
      const Dense left = random_dense(rows, columns, 2);
      for (const Side side : {Side::plain, Side::transposed}) {
        const Dense applied = side == Side::plain ? left : Dense(left.transpose());
        const Dense right = random_dense(applied.cols(), width_, 3);
        const Block out = poisoned(applied.rows());
        algebra_->multiply(put(left, true), side, put(right), out, Output::replace);
        algebra_->multiply(put(left), side, put(right), out, Output::add);
        EXPECT_LT(gap(get(out), 2 * product_of(applied, right)), rounding) << rows << " by " << columns;
      }
    }
  }

  void tensor_steps() {
    const Dense first = random_dense(5, width_, 21);
    const Dense second = random_dense(37, width_, 22);
    const Dense given = random_dense(5 * 37, width_, 23);
    Dense products(given.rows(), width_);
    Dense by_first = Dense::Zero(5, width_);
    Dense by_second = Dense::Zero(37, width_);
    for (Eigen::Index row = 0; row < given.rows(); ++row) {
      products.row(row) = first.row(row / 37).cwiseProduct(second.row(row % 37));
      by_first.row(row / 37) += given.row(row).cwiseProduct(second.row(row % 37));
      by_second.row(row % 37) += given.row(row).cwiseProduct(first.row(row / 37));
    }
    const std::array blocks{poisoned(given.rows()), poisoned(5), poisoned(37)};
    algebra_->khatri_rao(put(first), put(second), blocks[0]);
    EXPECT_LT(gap(get(blocks[0]), products), rounding);
    algebra_->put_into(block_of(given), blocks[0]);
    algebra_->contract(blocks[0], PairIndex::first, put(second), blocks[1]);
    algebra_->contract(blocks[0], PairIndex::second, put(first), blocks[2]);
    EXPECT_LT(gap(get(blocks[1]), by_first), rounding);
    EXPECT_LT(gap(get(blocks[2]), by_second), rounding);
  }

  void sums() {
    const Dense a = random_dense(1100, width_, 4);
    const Dense b = random_dense(1100, 3, 5);
    const Block own = put(a);
    const Dense gram = product_of(a.transpose(), a);
    EXPECT_LT(gap(Eigen::Map<const Dense>(algebra_->cross(own, own).data(), width_, width_), gram), rounding);
    EXPECT_LT(
        gap(Eigen::Map<const Dense>(algebra_->cross(own, put(b)).data(), width_, 3), product_of(a.transpose(), b)),
        rounding);
    EXPECT_LT(gap(Eigen::Map<const Dense>(algebra_->column_dots(own, put(-a)).data(), width_, 1), -gram.diagonal()),
              rounding);
  }

  void blends() {
    const Dense x = random_dense(9, width_, 6);
    const Dense y = random_dense(9, width_, 7);
    const auto blended = [&](const Blend& how) {
      const Block own = put(x);
      algebra_->blend(how, own, put(y), own);
      return get(own);
    };
    EXPECT_LT(gap(blended({Blend::Kind::sum, 2, -3}), 2 * x - 3 * y), rounding);
    EXPECT_LT(gap(blended({Blend::Kind::positive_part, 2, -3}), (2 * x - 3 * y).cwiseMax(0)), rounding);
    EXPECT_LT(gap(blended({Blend::Kind::product, 2, 0, 0.25}), (2 * x.cwiseProduct(y)).cwiseMax(0.25)), rounding);
    for (const float scale : {1.F, 8.F, 2e3F})
      EXPECT_LT(gap(blended({Blend::Kind::tanh, scale}), (scale * x).array().tanh().matrix()), 2e-5);
  }

  void descent() {
    constexpr int sweeps = 2;
    Dense other = random_dense(width_ + 20, width_, 8);
    if (width_ > 2) other.col(2).setZero();
    const Dense gram = product_of(other.transpose(), other);
    const Dense products = random_dense(70, width_, 9, -0.3) * gram(0, 0);
    const Dense start = random_dense(70, width_, 10).cwiseMax(0);
    Dense expected = start;
    for (std::size_t step = 0; step < sweeps * width_; ++step) {
      const std::size_t j = step % width_;
      if (gram(j, j) > 0)
        expected.col(j) =
            (expected.col(j) + (products.col(j) - product_of(expected, gram.col(j))) / gram(j, j)).cwiseMax(0);
    }
    const Block own = put(products);
    algebra_->descend({{gram.data(), width_ * width_}, width_}, sweeps, own, put(start), own);
    EXPECT_LT(gap(get(own), expected), rounding);
  }

  void assignment() {
    const Dense points = random_dense(50, 3, 11);
    const Dense centres = random_dense(width_, 3, 12);
    std::vector<ClusterCost> costs;
    for (const auto& centre : centres.rowwise())
      costs.push_back({-2, static_cast<float>(centre.squaredNorm()), 1, 0.5});
    Dense own = Dense::Zero(50, width_);
    own.col(0).setOnes();
    Dense expected = Dense::Zero(50, width_);
    for (int row = 0; row < 50; ++row) {
      Eigen::VectorXd distances = (centres.rowwise() - points.row(row)).rowwise().squaredNorm();
      distances[0] /= 2;
      expected(row, std::ranges::min_element(distances) - distances.begin()) = 1;
    }
    const Block found = poisoned(50);
    algebra_->assign(costs, put(product_of(points, centres.transpose())), put(points.rowwise().squaredNorm()), put(own),
                     found);
    EXPECT_EQ(gap(get(found), expected), 0);
  }

  void sparse_products() {
    Dense counts = random_dense(11, 150, 13).cwiseMax(0);
    counts.row(4).setZero();
    const Dense own = random_dense(11, width_, 14, 0.1);
    const Dense in = random_dense(150, width_, 15, 0.1);
    const auto product = algebra_->product(sparse_of(counts.transpose()).transposed());
    const Block out = poisoned(11);
    product->multiply(put(in), out, Output::replace);
    product->multiply(put(in), out, Output::add);
    EXPECT_LT(gap(get(out), 2 * product_of(counts, in)), rounding);
    const Dense ratios = counts.cwiseQuotient(product_of(own, in.transpose()));
    const double sum = (counts.array() * ratios.array().max(1e-300).log()).sum();
    EXPECT_NEAR(product->multiply_ratios(put(own), put(in), out), sum, rounding * counts.sum());
    EXPECT_LT(gap(get(out), product_of(ratios, in)), rounding);
  }

  /// A mask with holes and an empty plane; foci in it, around it, far away and at one place; and a row without any.
  void lattice_products() {
    constexpr std::size_t rows = 9;
    constexpr std::array sigma{2.1, 3.3, 1.4};
    std::vector<VoxelRun> runs;
    std::vector<Int3> voxels;
    for (int i = 0; i < 11 * 7 * 5; ++i) {
      const Int3 at{3 + i % 11, 2 + i / 11 % 7, 1 + i / 77};
      if (i % 13 == 5 || at[2] == 3) continue;
      if (voxels.empty() || voxels.back() != Int3{at[0] - 1, at[1], at[2]})
        runs.push_back({static_cast<std::uint32_t>(voxels.size()), 0, static_cast<std::uint16_t>(at[0]),
                        static_cast<std::uint16_t>(at[1]), static_cast<std::uint16_t>(at[2])});
      ++runs.back().length;
      voxels.push_back(at);
    }
    const Eigen::MatrixXf places = random_dense(60, 4, 16, 0).cast<float>();
    std::vector<RowFocus> foci{{{500, 0, 0}, 0, 1}};
    for (std::uint32_t i = 0; i < 60; ++i) {
      const auto place = places.row(i < 7 ? 0 : i);
      foci.push_back({{20 * place[0] - 2, 14 * place[1] - 2, 9 * place[2] - 1}, i % 8, places(i, 3)});
    }
    Dense matrix = Dense::Zero(rows, voxels.size());
    for (const RowFocus& focus : foci) {
      for (std::size_t voxel = 0; voxel < voxels.size(); ++voxel) {
        double value = focus.weight;
        for (int axis = 0; axis < 3; ++axis)
          value *= std::exp(-0.5 * std::pow((voxels[voxel][axis] - focus.at[axis]) / sigma[axis], 2)) / sigma[axis] /
                   std::sqrt(2 * std::numbers::pi);
        matrix(focus.row, voxel) += value;
      }
    }
    const auto product = algebra_->product(Lattice(runs, sigma, foci, rows));
    const Dense by_row = random_dense(rows, width_, 17);
    const Dense by_voxel = random_dense(voxels.size(), width_, 18);
    const Block spread = poisoned(voxels.size());
    const Block gathered = poisoned(rows);
    product->spread(put(by_row), spread);
    product->gather(put(by_voxel), gathered);
    EXPECT_LT(gap(get(spread), product_of(matrix.transpose(), by_row)), 1e-3);
    EXPECT_LT(gap(get(gathered), product_of(matrix, by_voxel)), 1e-3);
    EXPECT_LT(gap(product_of(by_row.transpose(), get(gathered)), product_of(get(spread).transpose(), by_voxel)),
              rounding);
  }

  std::unique_ptr<Algebra> algebra_;
  std::size_t width_;
};

TEST(Algebra, StepsMatchTheirDefinitionsOnEveryInstructionSet) {
  for_each_instruction_set([] { Steps(*make_cpu_backend(3), 19).all(); });
  for (const std::size_t width : {1, 48, 70}) Steps(*make_cpu_backend(2), width).all();
  Steps(*make_cpu_backend(1), 1).eigenpairs(5);
}

TEST(Algebra, StepsMatchTheirDefinitionsInTheEmulator) {
  for (const std::size_t width : {3, 35}) {
    // The second has room for one panel of the lattice only.
    const EmulatorScope scope({.reverse_order = width == 3, .memory = width == 3 ? 1U << 28 : 1'100'000});
    Steps(*emulated_module().open(0), width).all();
    EXPECT_EQ(emulator::allocated_bytes(), 0);
  }
  Steps(*emulated_module().open(0), 1).eigenpairs(100);
}

TEST(Algebra, EveryFailedCallOfTheDeviceIsReported) {
  const Block values = block_of(random_dense(5, 2, 1));
  for (int calls = 0;; ++calls) {
    const EmulatorScope scope({.calls_until_failure = calls});
    try {
      const auto algebra = emulated_module().open(0)->algebra();
      const Block own = algebra->put(values);
      algebra->descend({algebra->cross(own, own), 2}, 1, own, algebra->zeros(5, 2), own);
      static_cast<void>(algebra->get(own));
    } catch (const std::runtime_error&) {
      ASSERT_EQ(emulator::allocated_bytes(), 0);
      continue;
    }
    ASSERT_GE(emulator::settings.calls_until_failure, 0) << "call " << calls << " failed unseen";
    break;
  }
}

using RealGpuAlgebra = OnRealGpu<int>;

TEST_P(RealGpuAlgebra, StepsMatchTheirDefinitions) {
  Steps(*gpu, GetParam()).all();
  Steps(*gpu, 1).eigenpairs(100 + GetParam());
}

INSTANTIATE_TEST_SUITE_P(, RealGpuAlgebra, testing::Values(19, 1, 50, 100, 200, 500));

}  // namespace
}  // namespace metavox::test
