#include "host/factor/cp_network.hpp"
#include "io/inputs/tensor_file.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/matrices.hpp"
#include "tests/support/tensors.hpp"

namespace metavox::test {
namespace {

using Order = Tensor::Order;

/// The term of each component at a value's place, without one mode.
Eigen::RowVectorXd terms_at(const Tensor& tensor, std::size_t offset, const std::vector<Small>& factors,
                            std::size_t without = SIZE_MAX) {
  Eigen::RowVectorXd terms = Eigen::RowVectorXd::Ones(factors[0].cols());
  for (std::size_t mode = 0; mode < factors.size(); ++mode) {
    if (mode != without) terms.array() *= factors[mode].row(offset / tensor.stride(mode) % tensor.shape[mode]).array();
  }
  return terms;
}

std::vector<Small> random_factors(const TensorShape& shape, std::size_t rank) {
  std::vector<Small> factors;
  factors.reserve(shape.size());
  for (const std::size_t side : shape) factors.push_back(random_dense(side, rank, 7 + factors.size()));
  return factors;
}

double error_of(const Tensor& tensor, const CpModel& model) {
  double left = 0;
  double all = 0;
  for (std::size_t i = 0; const double value : tensor.values()) {
    left += std::pow(value - terms_at(tensor, i++, model.factors).dot(model.weights), 2);
    all += value * value;
  }
  return std::sqrt(left / all);
}

const Resources on_gpu{.device = {DeviceRequest::Kind::cuda}, .cuda = emulated_module};

TEST(Cp, ProductsMatchTheirDefinitionForEveryShapeOrderAndDevice) {
  for (const Resources& resources : {Resources{.threads = 3}, on_gpu}) {
    const Workspace space(resources, 0);
    for (const TensorShape& shape :
         std::vector<TensorShape>{{5, 7}, {3, 4, 9}, {9, 4, 3}, {4, 3, 5, 6}, {5, 4, 1, 7}}) {
      for (const Order order : {Order::last_fastest, Order::first_fastest}) {
        const Tensor tensor = noise_tensor(shape, 1).in_order(order);
        const std::vector<Small> factors = random_factors(shape, 3);
        TensorProducts products(space.algebra(), tensor, 3, 1);
        for (std::size_t mode = 0; mode < shape.size(); ++mode) products.set(mode, factors[mode]);
        const Tensor plain = noise_tensor(shape, 1);
        for (std::size_t mode = 0; mode < shape.size(); ++mode) {
          Small expected = Small::Zero(shape[mode], 3);
          for (std::size_t i = 0; i < size_of(shape); ++i)
            expected.row(i / plain.stride(mode) % shape[mode]) += plain.values()[i] * terms_at(plain, i, factors, mode);
          EXPECT_LT(gap(products.product(mode), expected), 1e-5) << shape_text(shape) << ", mode " << mode;
        }
      }
    }
  }
}

TEST(Cp, RecoversAnExactTensorAndTheErrorNeverRises) {
  const Workspace space(Resources(), 0);
  for (const TensorShape& shape : std::vector<TensorShape>{{12, 9, 15}, {7, 8, 6, 9}}) {
    std::vector<Small> truth = random_factors(shape, 4);
    const Tensor tensor = Tensor::zeros(shape);
    for (std::size_t i = 0; i < size_of(shape); ++i)
      tensor.values()[i] = static_cast<float>(terms_at(tensor, i, truth).sum());
    const CpModel model = cp(space, tensor, {4});
    EXPECT_TRUE(model.converged);
    EXPECT_LT(model.errors.back(), 1e-4);
    EXPECT_NEAR(model.errors.back(), error_of(tensor, model), 1e-6);
    for (std::size_t i = 1; i < model.errors.size(); ++i) EXPECT_LT(model.errors[i], model.errors[i - 1] + 1e-6);
    EXPECT_TRUE(std::is_sorted(model.weights.begin(), model.weights.end(), std::greater()));
    Small congruences = Small::Ones(4, 4);
    for (std::size_t mode = 0; mode < shape.size(); ++mode) {
      congruences.array() *= truth[mode].colwise().normalized().transpose().lazyProduct(model.factors[mode]).array();
      EXPECT_LT(gap(model.factors[mode].colwise().norm(), Small::Ones(1, 4)), 1e-12);
    }
    EXPECT_GT(congruences.rowwise().maxCoeff().minCoeff(), 0.9999);
  }
}

TEST(Cp, MoreComponentsThanTheRankStillFit) {
  const Tensor ones = Tensor::zeros({4, 3, 5});
  std::ranges::fill(ones.values(), 2);
  const CpModel model = cp(Workspace(Resources(), 0), ones, {20});
  EXPECT_LT(error_of(ones, model), 1e-4);
}

TEST(Cp, ThreadsChangeNothingAndTheEmulatedGpuAgrees) {
  const Tensor tensor = noise_tensor({6, 5, 7, 8}, 3);
  const CpOptions options{3, 8, 0, 1};
  const CpModel model = cp(Workspace(Resources(), 0), tensor, options);
  EXPECT_NEAR(model.errors.back(), error_of(tensor, model), 1e-6);
  EXPECT_EQ(cp(Workspace({.threads = 3}, 0), tensor, options).errors, model.errors);
  for (const bool reverse : {false, true}) {
    const EmulatorScope scope({.reverse_order = reverse});
    const CpModel other = cp(Workspace(on_gpu, 0), tensor, options);
    EXPECT_NEAR(other.errors.back(), model.errors.back(), 1e-6);
    EXPECT_LT(gap(other.factors[3], model.factors[3]), 1e-4);
  }
}

TEST(Cp, StandardizingRemovesTrendsAndZeroesWhatIsConstant) {
  const Tensor scan = Tensor::zeros({3, 4}, Order::first_fastest);
  std::ranges::copy(std::array<float, 12>{11, 7, 1, 11, 7, 2, 13, 7, 3, 17, 7, 4}, scan.data.get());
  standardize_series(scan, 1);
  EXPECT_THAT(scan.values(), testing::Pointwise(testing::FloatNear(1e-6),
                                                std::array<float, 12>{1, 0, 0, -1, 0, 0, -1, 0, 0, 1, 0, 0}));
}

struct CpNetwork : testing::Test, PlantedScan {
  Network discover(bool irregular, std::size_t shifts, std::uint32_t offset = 1) {
    std::vector<NodeMask> masks;
    masks.reserve(5);
    for (std::size_t node = 0; node < 5; ++node) masks.push_back(box(node, offset));
    return discover_network(Workspace(Resources(), 0), scan, masks, {{5, 100}, 0.1, irregular, shifts});
  }

  [[nodiscard]] double true_correlation() const {
    Small both(200, 2);
    for (Eigen::Index i = 0; i < 400; ++i) both(i / 2, i % 2) = series.values()[i / 2 * 4 + i % 2];
    both = (both.rowwise() - both.colwise().mean()).eval().colwise().normalized();
    return both.col(0).dot(both.col(1));
  }
};

TEST_F(CpNetwork, FindsPlantedNodesAndTheirEdgeFromGuidanceThatIsOff) {
  const Network network = discover(false, 19);
  const CpModel& model = network.model;
  for (std::size_t i = 1; i < model.errors.size(); ++i) EXPECT_LT(model.errors[i], model.errors[i - 1] + 1e-6);
  for (std::size_t node = 0; node < 4; ++node) {
    for (std::size_t mode = 0; mode < 2; ++mode)
      EXPECT_GT(model.factors[mode].col(node).segment(corners[node][mode], 6).sum() / std::sqrt(6), 0.995);
    EXPECT_NEAR(model.weights[node], 86, 5);  // The root of 200 x (36 + 1).
    EXPECT_TRUE(network.nodes[node].is_kept);
    EXPECT_EQ(network.nodes[node].voxels, 36);
  }
  EXPECT_NEAR(model.weights[4], std::sqrt(200), 3);
  EXPECT_FALSE(network.nodes[4].is_kept);
  ASSERT_EQ(network.edges.size(), 6);
  EXPECT_EQ(network.edges[0].a + network.edges[0].b, 1);
  EXPECT_NEAR(network.edges[0].r, true_correlation() * 36 / 37, 0.02);
  EXPECT_DOUBLE_EQ(network.edges[0].p, 1.0 / 200);
  EXPECT_EQ(std::ranges::count_if(network.edges, [](const Network::Edge& edge) { return edge.p_fdr <= 0.05; }), 1);
  EXPECT_DOUBLE_EQ(network.verification.p, 0.05);
}

TEST_F(CpNetwork, AFreeComponentFindsTheNodeThatTheGuidanceLacks) {
  const Network network =
      discover_network(Workspace(Resources(), 0), scan, {box(0, 1), box(1, 1), box(2, 1)}, {{4}, 0.1, false, 0});
  EXPECT_EQ(network.nodes[3].voxels, 36);
  for (const std::uint32_t voxel : box(3, 0)) EXPECT_GT(network.map(3, voxel), network.peak(3) / 2);
}

TEST(Cp, ASlowStartThatExplainsLittleIsNotTakenForConvergence) {
  const std::vector<double> errors{0.999990, 0.9999895, 0.9995, 0.99949999, 0.9};
  CpModel model;
  run_sweeps(model, {}, [&] { return errors.at(model.errors.size()); });
  EXPECT_EQ(model.errors.size(), 4);
}

TEST_F(CpNetwork, VerificationGivesTheShareThatTheMasksMeansExplain) {
  double explained = 0;
  double all = 0;
  for (std::size_t t = 0; t < 200; ++t) {
    for (const double value : scan.slice(t).values()) all += value * value;
    for (std::size_t node = 0; node < 5; ++node) {
      double sum = 0;
      for (const std::uint32_t voxel : box(node, 0)) sum += scan.slice(t).values()[voxel];
      explained += sum * sum / 36;
    }
  }
  for (const bool irregular : {false, true}) {
    const Network network = discover(irregular, 0, 0);
    EXPECT_NEAR(network.verification.given, explained / all, 1e-6);
    EXPECT_EQ(network.nodes[2].voxels, 36);
  }
}

class CpOnPublicData : public WithPublicData {
 protected:
  Tensor read(const std::string& name) {
    InputFiles files;
    return read_tensor(shared("data/mining/" + name), files, {}).tensor;
  }

  static Tensor haxby(const std::string& name) { return standardized_haxby(shared("data/mining/haxby_" + name)); }

  static double error(const Tensor& tensor, std::size_t rank) {
    return cp(Workspace(Resources(), 0), tensor, {rank, 100, 0, 1}).errors.back();
  }
};

TEST_F(CpOnPublicData, HasTheErrorsOfTensorLy) {
  constexpr double printed = 1e-5;
  const Tensor slice = haxby("slice");
  EXPECT_NEAR(error(slice, 1), 0.97093, printed);
  EXPECT_NEAR(error(slice, 5), 0.92414, printed);
  EXPECT_NEAR(error(slice, 10), 0.88442, printed);
  const Tensor brain = haxby("25mm");
  EXPECT_NEAR(error(brain, 5), 0.93977, printed);
  EXPECT_NEAR(error(brain, 10), 0.89335, printed);

  const Tensor edges = read("abide_nyu_edges.npy");
  const Tensor stack = Tensor::zeros({200, 200, 180}, Order::first_fastest);
  const float* next = edges.data.get();
  for (std::size_t subject = 0; subject < 180; ++subject) {
    float* matrix = stack.slice(subject).data.get();
    for (std::size_t a = 0; a < 200; ++a) {
      for (std::size_t b = a + 1; b < 200; ++b) matrix[a * 200 + b] = matrix[b * 200 + a] = *next++ / 127;
    }
  }
  EXPECT_NEAR(error(stack, 10), 0.73762, printed);
}

}  // namespace
}  // namespace metavox::test
