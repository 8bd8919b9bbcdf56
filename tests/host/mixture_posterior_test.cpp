// Every step of the samplers against the posterior of six points, summed over all 203 partitions.

#include <gtest/gtest.h>

#include <Eigen/Dense>
#include <numbers>
#include <set>

#include "host/parcellation/chain.hpp"
#include "host/parcellation/draws.hpp"
#include "host/parcellation/moves.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace metavox::test {
namespace {

constexpr std::array<std::array<double, 2>, 6> points{{{0, 0}, {0.5, 0.2}, {0.1, 0.9}, {3, 3}, {3.4, 2.5}, {1.6, 1.5}}};
constexpr GaussianPrior::Settings gaussians{0.1, 2, 1};

struct Case {
  std::size_t subjects;
  double spatial;
  std::optional<double> concentration = 1;
  std::size_t fixed_count = 0;

  [[nodiscard]] std::size_t subject_of(std::size_t row) const { return row * subjects / points.size(); }

  [[nodiscard]] MixtureModel model() const {
    Observations observations{2, subjects};
    for (int row = 0; row < 6; ++row) {
      observations.values.insert(observations.values.end(), points[row].begin(), points[row].end());
      observations.subject_of.push_back(subject_of(row));
      observations.voxels.push_back({row, 0, 0});
    }
    return {observations, {gaussians, concentration, spatial, fixed_count}};
  }
};

/// P(K = 1), ..., P(K = 4), and P(the third and the last point are together).
using Summary = std::array<double, 5>;

void add(Summary& summary, std::span<const Slot> labels, double weight) {
  const std::size_t count = std::set(labels.begin(), labels.end()).size();
  if (count <= 4) summary[count - 1] += weight;
  summary[4] += labels[2] == labels[5] ? weight : 0;
}

/// The textbook form, from the mean and the scatter.
double reference_marginal(const std::vector<int>& rows) {
  const auto n = static_cast<double>(rows.size());
  Eigen::Vector2d mean = Eigen::Vector2d::Zero();
  for (const int row : rows) mean += Eigen::Vector2d(points[row].data()) / n;
  Eigen::Matrix2d psi = Eigen::Matrix2d::Identity() + 0.1 * n / (0.1 + n) * mean * mean.transpose();
  for (const int row : rows)
    psi += (Eigen::Vector2d(points[row].data()) - mean) * (Eigen::Vector2d(points[row].data()) - mean).transpose();
  return -n * std::log(std::numbers::pi) + std::log(0.1 / (0.1 + n)) - (4 + n) / 2 * std::log(psi.determinant()) +
         std::lgamma((4 + n) / 2) + std::lgamma((3 + n) / 2) - std::lgamma(2) - std::lgamma(1.5);
}

/// The mean of a^power / (the rising factorials of a to each length), over the prior of the concentration a.
double over_concentration(const Case& test, int power, const std::vector<int>& lengths) {
  const auto at = [&](double a) {
    double value = std::pow(a, power);
    for (const int length : lengths) {
      for (int i = 0; i < length; ++i) value /= a + i;
    }
    return value;
  };
  if (test.concentration) return at(*test.concentration);
  double sum = 0;
  for (int step = 0; step < 1000; ++step) sum += 0.02 * std::exp(-0.02 * (step + 0.5)) * at(0.02 * (step + 0.5));
  return sum;
}

/// The franchise's prior of a partition: a sum over the numbers of tables of each subject in each cluster.
double franchise_prior(const Case& test, const std::vector<std::vector<int>>& clusters) {
  constexpr std::array<std::array<double, 4>, 4> stirling{{{1}, {0, 1}, {0, 1, 1}, {0, 2, 3, 1}}};
  std::vector<double> by_tables{1};
  for (const std::vector<int>& rows : clusters) {
    const auto first = std::ranges::count(rows, 0, [&](int row) { return test.subject_of(row); });
    const auto second = std::ssize(rows) - first;
    std::vector<double> next(7);
    for (int before = 0; before < std::ssize(by_tables); ++before) {
      for (int a = 0; a <= first; ++a) {
        for (int b = a == 0 ? 1 : 0; b <= second && before + a + b < 7; ++b)
          next[before + a + b] += by_tables[before] * stirling[first][a] * stirling[second][b] * std::tgamma(a + b);
      }
    }
    by_tables = next;
  }
  double sum = 0;
  for (int tables = 1; tables < 7; ++tables)
    sum += by_tables[tables] * over_concentration(test, tables, {3, 3}) *
           over_concentration(test, std::ssize(clusters), {tables});
  return sum;
}

double weight_of(const Case& test, const std::vector<Slot>& labels) {
  std::vector<std::vector<int>> clusters(std::ranges::max(labels) + 1);
  for (int row = 0; row < 6; ++row) clusters[labels[row]].push_back(row);
  double weight = test.fixed_count > 0 ? 1
                  : test.subjects > 1  ? franchise_prior(test, clusters)
                                       : over_concentration(test, std::ssize(clusters), {6});
  for (std::size_t k = 0; k < clusters.size(); ++k) {
    const auto size = static_cast<double>(clusters[k].size());
    weight *= std::exp(reference_marginal(clusters[k]));
    if (test.fixed_count > 0) weight *= std::max(1.0 * test.fixed_count - k, 0.0) * std::tgamma(size + 1);
    if (test.fixed_count == 0 && test.subjects == 1) weight *= std::tgamma(size);
  }
  for (int row = 1; row < 6; ++row)
    weight *=
        labels[row] == labels[row - 1] && test.subject_of(row) == test.subject_of(row - 1) ? std::exp(test.spatial) : 1;
  return weight;
}

Summary enumerated(const Case& test) {
  Summary summary{};
  double total = 0;
  for (int code = 0; code < 720; ++code) {
    std::vector<Slot> labels;
    bool is_in_order = true;
    for (int row = 0, rest = code; row < 6; rest /= ++row) {
      is_in_order &= row == 0 || rest % (row + 1) <= std::ranges::max(labels) + 1;
      labels.push_back(rest % (row + 1));
    }
    if (!is_in_order) continue;
    const double weight = weight_of(test, labels);
    add(summary, labels, weight);
    total += weight;
  }
  for (double& value : summary) value /= total;
  return summary;
}

void expect_near(const Summary& found, const Summary& wanted, double tolerance) {
  double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_NEAR(found[i], wanted[i], tolerance) << "entry " << i;
    worst = std::max(worst, std::abs(found[i] - wanted[i]));
  }
  testing::Test::RecordProperty("largest_error", std::to_string(worst));
}

TEST(GaussianPrior, HasTheReferenceMarginalsAndPredictive) {
  const auto moments_of = [](std::initializer_list<int> rows) {
    Moments sums(6);
    for (const int row : rows) {
      const auto [x, y] = points[row];
      std::ranges::transform(sums, std::array{1.0, x, x * x, y, x * y, y * y}, sums.begin(), std::plus());
    }
    return sums;
  };
  const GaussianPrior prior(2, 6, gaussians);
  EXPECT_NEAR(prior.log_marginal(moments_of({0, 1, 2})), -6.6463915536, 1e-9);
  EXPECT_NEAR(prior.log_marginal(moments_of({0, 1, 2, 3, 4, 5})), -22.2578740233, 1e-9);

  const std::array<float, 2> last{1.6F, 1.5F};
  RunningCluster cluster(prior, 2, moments_of({0, 1, 2}));
  const Predictive joining = prior.for_others(3, cluster.log_determinant);
  EXPECT_NEAR(joining.base + joining.power * std::log1p(cluster.inverse.leverage(last.data())), -5.0040263167, 1e-6);
  cluster.change(last.data(), 1);
  const Predictive staying = prior.for_own(4, cluster.log_determinant);
  EXPECT_NEAR(staying.base + staying.power * std::log1p(-cluster.inverse.leverage(last.data())), -5.0040263167, 1e-6);
}

TEST(MixtureEnumeration, HasTheReferenceValues) {
  expect_near(enumerated({1, 0}), {0.1101, 0.5509, 0.2841, 0.0511, 0.3323}, 6e-5);
  expect_near(enumerated({1, 0.5}), {0.2212, 0.5844, 0.1742, 0.0193, 0.3946}, 6e-5);
  expect_near(enumerated({2, 0}), {0.0198, 0.8497, 0.1253, 0.0051, 0.0609}, 6e-5);
  expect_near(enumerated({2, 0.5}), {0.0215, 0.9014, 0.0752, 0.0018, 0.0471}, 6e-5);
}

enum class Steps { gibbs, split_merge, blocked, collapsed, blocked_and_collapsed };

class MixtureSteps : public testing::TestWithParam<std::tuple<Steps, Case>> {};

TEST_P(MixtureSteps, SampleTheEnumeratedPosterior) {
  constexpr std::array<Schedule, 5> schedules{{{1, 0, 0}, {0, 1, 3}, {0, 0, 0}, {1, 1, 1}, {3, 2, 1}}};
  const auto& [steps, test] = GetParam();
  const bool is_blocked = steps == Steps::blocked || steps == Steps::blocked_and_collapsed;
  const int sweeps = steps == Steps::blocked ? 150000 : 80000;
  const MixtureModel model = test.model();
  const std::unique_ptr<Backend> cpu = make_cpu_backend(1);
  Chain chain(model, std::vector<Slot>(6), schedules.at(static_cast<std::size_t>(steps)), 1, 0,
              is_blocked ? cpu.get() : nullptr);
  Summary found{};
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    chain.sweep();
    add(found, model.in_given_order(chain.labels()), 1.0 / sweeps);
  }
  expect_near(found, enumerated(test), 0.01);
}

std::string name_of(const testing::TestParamInfo<MixtureSteps::ParamType>& info) {
  constexpr std::array names{"Gibbs", "SplitMerge", "Blocked", "Collapsed", "BlockedAndCollapsed"};
  const auto& [steps, test] = info.param;
  return std::string(names.at(static_cast<std::size_t>(steps))) + (test.subjects > 1 ? "Hierarchical" : "") +
         (test.spatial > 0 ? "Spatial" : "") + (test.concentration ? "" : "Sampled") +
         (test.fixed_count > 0 ? "Finite" : "");
}

INSTANTIATE_TEST_SUITE_P(Alone, MixtureSteps,
                         testing::Combine(testing::Values(Steps::gibbs, Steps::split_merge, Steps::blocked),
                                          testing::Values(Case{1, 0}, Case{1, 0.5}, Case{2, 0}, Case{2, 0.5})),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Together, MixtureSteps,
                         testing::Combine(testing::Values(Steps::collapsed, Steps::blocked_and_collapsed),
                                          testing::Values(Case{1, 0.5, {}}, Case{2, 0.5, {}}, Case{1, 0.5, 1, 3})),
                         name_of);

TEST(MixtureDraws, OpenAsManyTablesAsTheSumOfTheirChances) {
  Random random(1, Stream::parcels);
  for (const auto& [customers, concentration] : {std::pair(1, 0.3), std::pair(7, 0.01), std::pair(5000, 2.5)}) {
    double mean = 0;
    double variance = 0;
    for (int before = 0; before < customers; ++before) {
      const double chance = concentration / (concentration + before);
      mean += chance;
      variance += chance * (1 - chance);
    }
    constexpr int draws = 20000;
    double sum = 0;
    for (int i = 0; i < draws; ++i) sum += static_cast<double>(draw_tables(customers, concentration, random));
    EXPECT_NEAR(sum / draws, mean, 4 * std::sqrt(variance / draws));
  }
}

}  // namespace
}  // namespace metavox::test
