#include <Eigen/QR>
#include <Eigen/SVD>

#include "host/factor/foci_matrix.hpp"
#include "host/factor/related.hpp"
#include "host/factor/stored_matrix.hpp"
#include "host/factor/survey.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/matrices.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

Dense columns(const Vectors& vectors) {
  return Eigen::Map<const Eigen::MatrixXf>(vectors.values.data(), vectors.length(), vectors.count).cast<double>();
}

Dense rebuilt(const Factors& factors) {
  Dense fit = columns(factors.loadings) * columns(factors.model.components).transpose();
  if (!factors.row_means.empty()) fit.colwise() += columns({1, factors.row_means}).col(0);
  if (!factors.model.mean.empty() && factors.model.method != FactorMethod::kmeans)
    fit.rowwise() += columns({1, factors.model.mean}).col(0).transpose();
  return fit;
}

Dense with_spectrum(std::size_t rows, std::size_t size, const Vector& values) {
  const auto axes = [&](std::size_t length, unsigned seed) -> Dense {
    return Eigen::MatrixXd(random_dense(length, values.size(), seed)).householderQr().householderQ() *
           Eigen::MatrixXd::Identity(length, values.size());
  };
  return axes(rows, 1) * values.asDiagonal() * axes(size, 2).transpose();
}

/// Over the planted columns, the worst of each one's best cosine with a found one.
double recovery(const Dense& planted, const Dense& found) {
  return (planted.colwise().normalized().transpose() * found.colwise().normalized())
      .cwiseAbs()
      .rowwise()
      .maxCoeff()
      .minCoeff();
}

Dense sparse_factor(std::size_t rows, std::size_t count, unsigned seed) {
  return random_dense(rows, count, seed, -2).cwiseMax(0);
}

MatrixSource source_of(const Dense& matrix, bool sparse, bool by_column = false) {
  const Dense stored = by_column ? Dense(matrix.transpose()) : matrix;
  MatrixSource source{"x", static_cast<std::size_t>(stored.rows()), static_cast<std::size_t>(stored.cols())};
  source.read_dense = [=](std::size_t first, const Block& rows) {
    std::copy_n(block_of(stored.middleRows(first, rows.rows), true).row(0), rows.rows * rows.columns, rows.row(0));
  };
  source.read_sparse = [=](std::size_t first, std::size_t count) { return sparse_of(stored.middleRows(first, count)); };
  if (sparse) source.starts = sparse_of(stored).starts;
  source.is_transposed = by_column;
  return source;
}

class Factorizing : public testing::Test {
 protected:
  Operator stored(const Dense& matrix) { return load(space, source_of(matrix, false), {1e9}).matrix; }
  Factors factors_of(const Dense& matrix, const FactorOptions& options) {
    return factorize(space, stored(matrix), options);
  }

  Dense explicit_form(const Operator& matrix) {
    return dense_of(matrix.times(space, block_of(Dense::Identity(matrix.rows, matrix.rows)), Side::transposed))
        .transpose();
  }

  void expect_same(const Operator& found, const Dense& expected, double limit = 1e-5) {
    const Dense probe = random_dense(expected.cols(), 3, 9, 0);
    EXPECT_LT(gap(explicit_form(found), expected), limit);
    EXPECT_LT((dense_of(found.times(space, block_of(probe))) - expected * probe).norm(),
              limit * (expected.cwiseAbs() * probe).norm());
    EXPECT_LT(gap(Eigen::Map<const Vector>(found.row_squares.data(), found.rows), expected.rowwise().squaredNorm()),
              limit);
    EXPECT_NEAR(found.total / expected.squaredNorm(), 1, limit);
  }

  static FociSet random_foci(std::size_t count, std::size_t each, double side, unsigned seed) {
    const Dense places = random_dense(count * each, 3, seed, -0.1) * side;
    FociSet experiments(count);
    for (Eigen::Index i = 0; i < places.rows(); ++i)
      experiments[i % count].foci.push_back({places(i, 0), places(i, 1), places(i, 2)});
    return experiments;
  }

  static Dense by_definition(const FociSet& experiments, double fwhm, const Mask& mask) {
    const double variance = std::pow(fwhm, 2) / (8 * std::log(2));
    Dense matrix = Dense::Zero(experiments.size(), mask.size());
    mask.for_each([&](std::uint32_t voxel, const Int3& at) {
      for (std::size_t row = 0; row < experiments.size(); ++row) {
        for (const Vec3& mm : experiments[row].foci)
          matrix(row, voxel) +=
              std::exp(-squared_distance(mm, mask.grid().centre(at)) / 2 / variance) / experiments[row].foci.size();
      }
    });
    return matrix * mask.grid().voxel_volume() / std::pow(2 * std::numbers::pi * variance, 1.5);
  }

  Workspace space{{.threads = 2}, 0};
};

TEST_F(Factorizing, TheFociOperatorIsTheExplicitMatrixForAnyGridAndKernel) {
  const Affine turned{{{{0, -2.4, 1.2, 20}, {1.5, 0, 0, -2}, {0, 1.8, 1.6, -10}}}};
  const Mask oblique(Grid::from_file({19, 11, 13}, turned, Space::mni), [](int y, int z, auto inside) {
    for (std::size_t x = 0; x < inside.size(); ++x) inside[x] = (x + 2 * y + 3 * z) % 7 > 0;
  });
  for (const auto& [mask, fwhm] : {std::pair(box_mask({14, 13, 12}, 2), 10.0), std::pair(oblique, 7.0),
                                   std::pair(box_mask({4, 4, 4}, 8), 23.5), std::pair(box_mask({7, 7, 7}, 4), 5.0)}) {
    SCOPED_TRACE(fwhm);
    const std::size_t voxels = mask.size();
    FociSet experiments = random_foci(40, 1, 26, 1);
    std::ranges::copy(random_foci(4, 12, 26, 2), std::back_inserter(experiments));
    experiments.push_back(random_foci(1, 450, 26, 3)[0]);
    experiments.push_back({"far", 0, {{150, 0, 0}}});
    const Dense expected = by_definition(experiments, fwhm, mask);
    const Operator matrix = foci_operator(space, experiments, {fwhm}, mask);
    expect_same(matrix, expected, 1e-3);
    EXPECT_EQ(matrix.row_squares.back(), 0);
    for_each_rows(experiments, {fwhm}, mask, space.resources, [&](std::size_t first, std::span<const float> rows) {
      const std::size_t count = rows.size() / voxels;
      EXPECT_LT(gap(columns({count, {rows.begin(), rows.end()}}).transpose(), expected.middleRows(first, count)), 1e-4);
    });
  }
}

TEST_F(Factorizing, WeightsShareOutExperimentsAndPapers) {
  const FociSet experiments{
      {"a", 0, {{20, 20, 20}, {24, 20, 20}}, "one"}, {"b", 0, {{20, 24, 20}}, "two"}, {"c", 0, {{20, 20, 24}}, "one"}};
  const auto masses = [&](Weights weights) -> Dense {
    return explicit_form(foci_operator(space, experiments, {8, weights}, box_mask({22, 22, 22}, 2))).rowwise().sum();
  };
  EXPECT_LT(gap(masses(Weights::focus), Vector3(2, 1, 1)), 2e-4);
  EXPECT_LT(gap(masses(Weights::experiment), Vector3(1, 1, 1)), 2e-4);
  EXPECT_LT(gap(masses(Weights::paper), Vector3(0.5, 1, 0.5)), 2e-4);
}

TEST_F(Factorizing, ASketchLeadsToTheSameFitAsTheWholeGrid) {
  const Operator matrix = foci_operator(space, random_foci(60, 3, 60, 4), {}, box_mask({34, 33, 35}, 2));
  ASSERT_TRUE(matrix.sketch);
  Operator plain = matrix;
  plain.sketch = {};
  const FactorOptions options{FactorMethod::nmf, {4}};
  EXPECT_NEAR(factorize(space, matrix, options).errors.back(), factorize(space, plain, options).errors.back(), 1e-3);
}

TEST_F(Factorizing, StoredMatricesAreTheSameWholeOrStreamedAndDenseOrSparse) {
  const Dense matrix = random_dense(37, 21, 1).cwiseMax(0);
  for (const double memory : {1e9, 900.0, 1.0}) {
    for (const auto& [sparse, by_column] : {std::pair(false, false), std::pair(true, false), std::pair(true, true)})
      expect_same(load(space, source_of(matrix, sparse, by_column), {memory}).matrix, matrix);
  }
}

TEST_F(Factorizing, OperatorsOnOperatorsAreTheirExplicitForms) {
  const Dense matrix = random_dense(9, 4, 1, 0);
  const Dense weights = random_dense(40, 9, 2).cwiseMax(0);
  const Operator own = stored(matrix);
  expect_same(centred(space, own), matrix.rowwise() - matrix.colwise().mean());
  expect_same(unit_rows(space, own), matrix.rowwise().normalized());
  expect_same(picked(space, own, {{7, 2}, {1, 2}}), 2 * matrix(std::vector{7, 1}, Eigen::all));
  expect_same(reordered(space, own, std::vector<std::uint32_t>{2, 0, 3, 1}),
              matrix(Eigen::all, std::vector{2, 0, 3, 1}));
  expect_same(mixed(space, sparse_of(weights), own), weights * matrix);
}

TEST_F(Factorizing, SingularValuesAreThePlantedOnesHoweverTheyLie) {
  const Vector falling = Vector::LinSpaced(60, 0, -25).array().exp();
  Vector repeated = Vector::LinSpaced(90, 5, 1);
  repeated.head(25).fill(5);
  Vector one_large = Vector::LinSpaced(90, 1, 0.5);
  one_large[0] = 3e3;
  for (const auto& [values, count] : {std::pair(falling, 20), std::pair(repeated, 30), std::pair(one_large, 8),
                                      std::pair(Vector(falling.head(7)), 7)}) {
    for (const auto& [rows, size, unit] :
         {std::tuple(120, 200, 1.0), std::tuple(300, 90, 1e-18), std::tuple(95, 95, 1e18)}) {
      const Dense matrix = with_spectrum(rows, size, values * unit);
      const Factors factors = factors_of(matrix, {.solver = {static_cast<std::size_t>(count)}});
      EXPECT_TRUE(factors.converged);
      for (int i = 0; i < count; ++i)
        EXPECT_NEAR(factors.strengths[i] / unit / values[i], 1, 1e-3) << i << " of " << count;
      const Dense right = columns(factors.model.components);
      EXPECT_LT(gap(right.transpose() * right, Dense::Identity(count, count)), 1e-4);
      EXPECT_TRUE((right.colwise().maxCoeff().array() >= -right.colwise().minCoeff().array()).all());
      EXPECT_NEAR(factors.errors.back(), (matrix - rebuilt(factors)).norm() / matrix.norm(), 1e-3);
    }
  }
}

TEST_F(Factorizing, SingularValuesOfFociAreThoseOfADenseSvd) {
  const FociSet experiments = random_foci(50, 4, 30, 5);
  const Mask mask = box_mask({9, 9, 9}, 3);
  const Eigen::MatrixXd matrix = by_definition(experiments, 10, mask);
  for (const bool centre : {false, true}) {
    const Vector expected =
        Eigen::MatrixXd(matrix.rowwise() - matrix.colwise().mean() * (centre ? 1 : 0)).jacobiSvd().singularValues();
    const Factors factors =
        factorize(space, foci_operator(space, experiments, {}, mask), {.solver = {12}, .centre = centre});
    for (int i = 0; i < 12; ++i) EXPECT_NEAR(factors.strengths[i] / expected[i], 1, 1e-3);
    EXPECT_NEAR(factors.errors.back(), expected.tail(38).norm() / expected.norm(), 1e-3);
  }
}

TEST_F(Factorizing, NmfReturnsPlantedFactorsAndItsErrorNeverRises) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Dense left = sparse_factor(70, 3 + seed, seed);
    const Dense right = sparse_factor(110, 3 + seed, 10 + seed);
    const Dense matrix = left * right.transpose() + 0.01 * random_dense(70, 110, seed, 0);
    for (const Loss loss : {Loss::squares, Loss::kl}) {
      const Factors factors = factors_of(matrix, {FactorMethod::nmf, {3 + seed}, false, loss});
      EXPECT_TRUE(factors.converged);
      EXPECT_GT(recovery(left, columns(factors.loadings)), 0.995);
      EXPECT_GT(recovery(right, columns(factors.model.components)), 0.995);
      EXPECT_GE(std::min(std::ranges::min(factors.loadings.values), std::ranges::min(factors.model.components.values)),
                0);
      for (std::size_t i = 1; i < factors.errors.size(); ++i)
        EXPECT_LE(factors.errors[i], factors.errors[i - 1] + (loss == Loss::kl ? 1e-6 : 0));
      const auto x = matrix.array();
      const Dense fit = rebuilt(factors);
      EXPECT_NEAR(factors.errors.back(),
                  loss == Loss::kl ? (x * (x / fit.array()).log() - x + fit.array()).sum() / x.sum()
                                   : (matrix - fit).norm() / matrix.norm(),
                  1e-4);
    }
  }
}

TEST_F(Factorizing, IcaReturnsPlantedSourcesOnEitherSide) {
  Dense sources = random_dense(3000, 4, 1);
  sources.leftCols(2) = sources.leftCols(2).array().cube().cube();
  sources.rowwise() -= sources.colwise().mean().eval();
  const Dense matrix = (random_dense(30, 4, 2) * sources.transpose()).array() + 3;
  const Factors maps = factors_of(matrix, {FactorMethod::ica, {4}});
  EXPECT_GT(recovery(sources, columns(maps.model.components)), 0.99);
  const Factors courses = factors_of(
      matrix.transpose(), {.method = FactorMethod::ica, .solver = {4}, .independent = Independent::loadings});
  EXPECT_GT(recovery(sources, columns(courses.loadings)), 0.99);
  EXPECT_LT(gap(rebuilt(courses), matrix.transpose()), 1e-4);
  EXPECT_LT(gap(rebuilt(maps), matrix), 1e-4);
  EXPECT_TRUE(maps.converged && courses.converged);
}

TEST_F(Factorizing, KMeansReturnsPlantedClustersOfUnequalSize) {
  for (const int size : {3, 400}) {
    const Dense centres = 30 * random_dense(7, size, 3);
    Dense matrix = random_dense(140, size, 4);
    const auto planted = [](int row) { return std::min(static_cast<int>(std::sqrt(row / 2)), 6); };
    for (int row = 0; row < 140; ++row) matrix.row(row) += centres.row(planted(row));
    const Factors factors = factors_of(matrix, {FactorMethod::kmeans, {.components = 7, .restarts = 3}});
    const std::vector<std::uint32_t> labels = factors.loadings.winners();
    for (int row = 0; row < 140; ++row) EXPECT_EQ(labels[row], 7 - planted(row));
    EXPECT_LT(gap(columns({1, factors.distances}), (matrix - rebuilt(factors)).rowwise().norm()), 1e-2);
  }
}

TEST_F(Factorizing, KMeansEndsWhereNoRowGainsByMovingOnEveryInstructionSet) {
  const Dense matrix = random_dense(333, 5, 1);
  for_each_instruction_set([&] {
    const Factors factors = factors_of(matrix, {FactorMethod::kmeans, {.components = 9, .restarts = 2}});
    const Dense centres = columns(factors.model.components).transpose();
    for (int row = 0; row < 333; ++row)
      ASSERT_NEAR(factors.distances[row], (centres.rowwise() - matrix.row(row)).rowwise().norm().minCoeff(), 1e-4);
  });
}

TEST_F(Factorizing, SavedModelsGiveTheirOwnRowsTheSameLoadings) {
  const Dense matrix =
      sparse_factor(40, 4, 1) * sparse_factor(50, 4, 2).transpose() + 0.05 * random_dense(40, 50, 3, 0);
  const SolverOptions solver{.components = 4};
  for (const FactorOptions& options :
       std::vector<FactorOptions>{{FactorMethod::svd, solver},
                                  {FactorMethod::svd, solver, true},
                                  {FactorMethod::nmf, solver},
                                  {FactorMethod::nmf, solver, false, Loss::kl},
                                  {FactorMethod::ica, solver},
                                  {FactorMethod::ica, solver, false, {}, Independent::loadings},
                                  {FactorMethod::kmeans, solver}}) {
    const Factors factors = factors_of(matrix, options);
    EXPECT_LT(gap(columns(loadings_for(space, stored(matrix.topRows(9)), factors.model)),
                  columns(factors.loadings).topRows(9)),
              5e-3)
        << static_cast<int>(options.method);
  }
}

TEST_F(Factorizing, ThreadsChangeNoBit) {
  const FociSet experiments = random_foci(300, 40, 50, 6);
  const Dense matrix = random_dense(700, 1700, 7, 0);
  const auto run = [&](int threads) {
    const Workspace own({.threads = threads}, 0);
    const FactorOptions options{FactorMethod::nmf, {.components = 5, .iterations = 3}};
    return std::pair(
        factorize(own, foci_operator(own, experiments, {}, box_mask({20, 20, 20}, 2.5)), options).loadings.values,
        factorize(own, load(own, source_of(matrix, false), {1e9}).matrix, options).loadings.values);
  };
  EXPECT_TRUE(run(1) == run(5));
}

TEST_F(Factorizing, TheEmulatedGpuAgreesWithTheCpu) {
  const Resources on_gpu{.device = {DeviceRequest::Kind::cuda}, .cuda = emulated_module};
  const Workspace gpu(on_gpu, 0);
  ASSERT_EQ(gpu.choice.name, "cuda:0");
  const FociSet experiments = random_foci(14, 2, 16, 8);
  const Dense counts = sparse_factor(20, 2, 1) * sparse_factor(15, 2, 2).transpose() + 0.1 * random_dense(20, 15, 3, 0);
  for (const FactorMethod method : {FactorMethod::svd, FactorMethod::nmf, FactorMethod::ica, FactorMethod::kmeans}) {
    const auto run = [&](const Workspace& own, bool of_foci) {
      return rebuilt(factorize(
          own,
          of_foci ? foci_operator(own, experiments, {20}, box_mask({4, 3, 4}, 5))
                  : load(own, source_of(counts, false), {method == FactorMethod::nmf ? 1e9 : 500}).matrix,
          {method, {.components = 2, .iterations = 6, .tolerance = 0}, false, of_foci ? Loss::squares : Loss::kl}));
    };
    for (const bool of_foci : {true, false})
      EXPECT_LT(gap(run(gpu, of_foci), run(space, of_foci)), 1e-3) << static_cast<int>(method);
  }
}

TEST_F(Factorizing, FaultsAreNamed) {
  const Dense rank_three = with_spectrum(20, 30, Vector3(3, 2, 1));
  EXPECT_THAT([&] { factors_of(rank_three, {.solver = {4}}); }, refuses("has rank 3"));
  EXPECT_THAT([&] { factors_of(rank_three, {.solver = {21}}); }, refuses("only 20 rows"));
  EXPECT_THAT([&] { factors_of(Dense::Ones(9, 9), {FactorMethod::nmf, {2}}); }, refuses("has rank 1"));
  EXPECT_THAT([&] { factors_of(rank_three.topRows(3).replicate(4, 1), {FactorMethod::kmeans, {4}}); },
              refuses("fewer than 4 different rows"));
  Dense faulty = Dense::Ones(5, 20);
  for (const auto& [value, words] :
       {std::pair(-1.0, "[3, 11] is -1, but NMF"), std::pair(1.0 * NAN, "[3, 11] is missing"),
        std::pair(1.0 * INFINITY, "[3, 11] is infinite")}) {
    faulty(3, 11) = value;
    for (const bool sparse : {false, true})
      EXPECT_THAT([&] { load(space, source_of(faulty, sparse, sparse), {200, true}); }, refuses(words));
  }
  EXPECT_FALSE(
      factors_of(random_dense(90, 90, 1, 0), {FactorMethod::nmf, {.components = 5, .iterations = 3}}).converged);
}

TEST_F(Factorizing, StabilityFallsPastThePlantedRank) {
  const Operator matrix =
      stored(sparse_factor(200, 3, 1) * sparse_factor(150, 3, 2).transpose() + 0.2 * random_dense(200, 150, 3, 0));
  std::vector<std::uint32_t> studies(200);
  for (std::uint32_t i = 0; i < 200; ++i) studies[i] = i / 2;
  const auto part = [&](const std::vector<ScaledRow>& rows) {
    for (std::size_t i = 0; i < rows.size(); i += 2) EXPECT_EQ(studies[rows[i].row], studies[rows[i + 1].row]);
    return picked(space, matrix, rows);
  };
  const auto survey = survey_ranks(space, matrix, part, studies, {}, std::vector<std::size_t>{3, 7}, 2);
  EXPECT_GT(survey[0].least_stability, 0.6);
  EXPECT_LT(survey[1].least_stability, 0.3);
  EXPECT_LT(survey[1].error, survey[0].error);
}

TEST(Bush, LinksAreCosinesOfWinningLoadings) {
  const std::vector<Vectors> levels{
      {1, {1, 2, 2, 0}}, {2, {3, 1, 0, 0, 1, 4, 3, 0}}, {3, {0, 0, 5, 0, 2, 0, 0, 0, 0, 1, 0, 0}}};
  const auto [nodes, links] = bush_of(levels);
  ASSERT_EQ(links.size(), 5);
  EXPECT_NEAR(links[0].similarity, 1.0 / 3, 1e-12);
  EXPECT_NEAR(links[1].similarity, 14.0 / 15, 1e-12);
  EXPECT_NEAR(links[2].similarity, 0.6, 1e-12);
  EXPECT_EQ(links[2].parent, 2);
  EXPECT_EQ(nodes[2].load, 7);
  EXPECT_EQ(nodes[4].position, 1);
}

TEST_F(Factorizing, SimilarityHasItsClosedFormAwayFromTheMasksEdge) {
  const FociSet experiments{{"", 0, {{30, 30, 30}}}, {"", 0, {{33.3, 31, 28}}}, {"", 0, {{22, 30, 36}}}};
  const Operator rows = unit_rows(space, foci_operator(space, experiments, {}, box_mask({30, 30, 30}, 2)));
  const auto cosine = [&](int a, int b) {
    return std::exp(-squared_distance(experiments[a].foci[0], experiments[b].foci[0]) / 4 /
                    std::pow(10 / fwhm_per_sigma, 2));
  };
  const std::vector<float> to_first = similarity_to_row(space, rows, 0);
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(to_first[i], cosine(0, i), 1e-3);
  EXPECT_NEAR(novelty(space, rows)[2], 1 - (cosine(2, 0) + cosine(2, 1)) / std::sqrt(2 + 2 * cosine(0, 1)), 1e-3);
  const std::vector<Neighbour> nearest = neighbours(space, rows, 1);
  EXPECT_THAT((std::array{nearest[0].other, nearest[1].other, nearest[2].other}), ElementsAre(1, 0, 0));
}

}  // namespace
}  // namespace metavox::test
