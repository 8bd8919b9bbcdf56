#include <set>

#include "host/learning/methods.hpp"
#include "host/learning/metrics.hpp"
#include "host/learning/study.hpp"
#include "host/learning/svm.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/matrices.hpp"
#include "tests/support/tensors.hpp"

namespace metavox::learning {
namespace {

using test::gap;
using test::noise_tensor;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

View noise(const TensorShape& shape, std::uint64_t seed) {
  return {"noise", shape.size() > 2 ? View::Kind::tensor : View::Kind::numbers, noise_tensor(shape, seed)};
}

Design alternating(std::size_t subjects, int classes = 2) {
  Design design{{}, classes, {}, {}, 4, 3};
  for (std::size_t i = 0; i < subjects; ++i) design.labels.push_back(static_cast<int>(i) % classes);
  return design;
}

Rows from(std::uint32_t first, std::uint32_t end) {
  const Rows all = count_to(end);
  return {all.begin() + first, all.end()};
}

double accuracy(const Values& decisions, const Split& split, const Design& design) {
  double right = 0;
  for (std::size_t i = 0; i < decisions.size(); ++i)
    right += (decisions[i] > 0) == (design.labels[split.test[i]] == 1) ? 1 : 0;
  return right / decisions.size();
}

TEST(Folds, AreDealtInOrderWithinEachClass) {
  const std::vector<Split> splits = outer_splits({{0, 0, 1, 0, 1, 1, 0, 1}, 2, {}, {}, 3});
  ASSERT_EQ(splits.size(), 3);
  EXPECT_THAT(splits[0].test, ElementsAre(0, 2, 6, 7));
  EXPECT_THAT(splits[1].test, ElementsAre(1, 4));
  EXPECT_THAT(splits[2].train, ElementsAre(0, 1, 2, 4, 6, 7));
}

TEST(Folds, NeverSplitAGroupOrSiteAtEitherLevelOrUnderPermutation) {
  for (const bool has_sites : {false, true}) {
    Design design{{}, 2, {}, {}, 5, 3};
    Random random(1, Stream::noise);
    for (int group = 0; group < 24; ++group) {
      for (std::uint32_t scans = 1 + random.below(3); scans > 0; --scans) {
        design.labels.push_back(group % 2);
        design.groups.push_back(group);
        if (has_sites) design.sites.push_back(group / 6);
      }
    }
    const std::vector<int>& units = has_sites ? design.sites : design.groups;
    std::size_t calls = 0;
    const Learner spy{
        {{{"x", {1, 2}}}}, [&](const Split& split, const Search& grid) {
          ++calls;
          for (const std::uint32_t row : split.test)
            EXPECT_EQ(std::ranges::count(split.train, units[row], [&](std::uint32_t own) { return units[own]; }), 0);
          return std::vector(grid.size(),
                             Predictions{std::vector<int>(split.test.size()), Values(2 * split.test.size())});
        }};
    EXPECT_THAT(permutation_null(spy, design, 3, 1, {}), testing::Each(0.5));
    EXPECT_EQ(calls, 3 * (has_sites ? 4 : 5) * 4);

    const std::vector<int> labels = permuted_labels(design, 1, 0);
    EXPECT_NE(labels, design.labels);
    std::set<std::pair<int, int>> pairs;
    for (std::size_t i = 0; i < labels.size(); ++i) pairs.emplace(design.groups[i], labels[i]);
    EXPECT_EQ(pairs.size(), 24);
    const auto in_first_site = [](const auto& pair) { return pair.first < 6 && pair.second == 1; };
    EXPECT_TRUE(!has_sites || std::ranges::count_if(pairs, in_first_site) == 3);
  }
}

TEST(Folds, InnerOnesChooseWithoutSeeingTheOuterTestRows) {
  // Setting 2 is right only on rows of the first outer fold, and setting 1 on a single other row.
  const Design design = alternating(24);
  const Rows hidden = outer_splits(design)[0].test;
  const Learner learner{{{{"x", {0, 1, 2}}}}, [&](const Split& split, const Search& grid) {
                          std::vector<Predictions> all;
                          for (const double x : grid["x"]) {
                            Predictions& own = all.emplace_back(Predictions{{}, Values(2 * split.test.size())});
                            for (const std::uint32_t row : split.test) {
                              const bool is_right = x == 2 ? std::ranges::count(hidden, row) > 0 : x == 1 && row == 2;
                              own.classes.push_back(is_right ? design.labels[row] : 1 - design.labels[row]);
                            }
                          }
                          return all;
                        }};
  EXPECT_THAT(cross_validate(learner, design, {.threads = 3}).settings, ElementsAre(1, 2, 2, 2));
}

TEST(Metrics, MatchWorkedCases) {
  const std::vector truth{0, 0, 0, 1, 1};
  EXPECT_DOUBLE_EQ(Confusion(2, truth, std::vector{0, 0, 1, 1, 0}).balanced_accuracy(), (2.0 / 3 + 0.5) / 2);
  const Roc roc(truth, Values{0, 1, 0, 2, 0, 3, 0, 3, 0, 4}, 1);
  EXPECT_DOUBLE_EQ(roc.area, 5.5 / 6);
  EXPECT_THAT(roc.true_rates, ElementsAre(0, 0.5, 1, 1, 1));
  EXPECT_DOUBLE_EQ(permutation_p(Values{0.4, 0.7, 0.8}, 0.7), 0.75);
}

TEST(Svm, SolvesTwoPointsAtAnyCostInAnyOrder) {
  const Values kernel{1, 3, 3, 9};  // x = 1 and 3, which f(x) = x - 2 separates.
  Svm svm(kernel.data(), 2, {0, 1}, {-1, 1});
  for (const double cost : {0.1, 10.0, 100.0, 0.2})
    EXPECT_THAT(svm.solve(cost).coefficients, Pointwise(DoubleNear(1e-6), {-std::min(cost, 0.5), std::min(cost, 0.5)}));
  EXPECT_NEAR(svm.solve(1).bias, -2, 1e-6);
}

TEST(Grams, MatchTheirDefinitionOnBothDevices) {
  const View view = noise({9, 2100}, 1);
  for (float& value : view.data.values()) value += 100;
  const Rows rows{8, 0, 3, 4, 5, 1, 2};
  Small features =
      Eigen::Map<Eigen::Matrix<float, -1, -1, Eigen::RowMajor>>(view.row(0), 9, 2100).cast<double>()(rows, Eigen::all);
  features = (features.rowwise() - features.topRows(5).colwise().mean()).eval();
  features = (features.array().rowwise() / features.topRows(5).colwise().norm().array()).eval() * std::sqrt(5);
  const Scaling scaling = scaling_of(view, {8, 0, 3, 4, 5}, Scale::standardize);
  const Workspace gpu({.device = {DeviceRequest::Kind::cuda}, .cuda = test::emulated_module}, 0);
  EXPECT_LT(gap(Grams().of(view, scaling, rows), features.lazyProduct(features.transpose())), 1e-5);
  EXPECT_LT(gap(Grams(gpu).of(view, scaling, rows), features.lazyProduct(features.transpose())), 1e-5);
}

TEST(Features, TheirPValueIsThatOfStudentsT) {
  const View view{"", View::Kind::numbers, Tensor::zeros({4, 1})};
  std::ranges::copy(std::array{1, 3, 5, 7}, view.row(0));
  const Anova anova(view, {count_to(4), {}, {0, 0, 1, 1}}, scaling_of(view, count_to(4), Scale::standardize));
  EXPECT_NEAR(anova.f[0], 8, 1e-12);
  EXPECT_NEAR(anova.p(0), 1 - std::sqrt(8.0 / 10), 1e-12);  // The closed form for 2 degrees of freedom.
}

TEST(Clustering, IsOneInACompleteGraphAndZeroInAStar) {
  const View edges{"", View::Kind::edges, Tensor::zeros({3, 6})};
  std::ranges::copy(std::array<float, 18>{2, 2, 2, 2, 2, 2, 1, 1, 1, 0, -1, 0, 8, 1, 0, 1, 0, 0}, edges.row(0));
  EXPECT_THAT(clustering_coefficients(edges, 2).data.values(),
              Pointwise(testing::FloatNear(1e-6), std::array<float, 12>{1, 1, 1, 1, 0, 0, 0, 0, 0.25, 0.25, 0.25, 0}));
}

TEST(Clustering, AllWeightOnOneKernelEqualsThatKernel) {
  const std::vector views{noise({30, 12}, 1), noise({30, 12}, 2)};
  const Grams grams;
  const Split split = alternating(30).split(count_to(20), from(20, 30));
  const Method both = multi_kernel_svm(views, grams, {0.3}, {1});
  const Method first = multi_kernel_svm({views.data(), 1}, grams, {0.3}, {1});
  ASSERT_EQ(both.search.text(9), "p 0.3, weights 1/0, cost 1");
  EXPECT_EQ(both.fit(split, both.search, Wanted::decisions)[9].decisions,
            first.fit(split, first.search, Wanted::decisions)[0].decisions);
}

Small dusk_kernel(const View& components) {
  const std::size_t rank = components.shape()[0];
  const View parts = in_parts(components, rank);
  const Rows rows = count_to(parts.subjects());
  const Small distances = squared_distances(Grams().of(parts, scaling_of(parts, rows, Scale::centre), rows));
  return gaussian_kernel(distances, 1 / median_distance(distances, rows), count_to(components.subjects()), rank);
}

TEST(Dusk, IsPositiveSemidefiniteAndIgnoresTheOrderOfComponents) {
  const View components = subject_components(noise({12, 5, 4, 6}, 1), 3, 2);
  const Small kernel = dusk_kernel(components);
  EXPECT_GT(eigenpairs_on_host(values_of(kernel), 12).values[0], 0);
  std::rotate(components.row(4), components.row(4) + 15, components.row(5));
  EXPECT_LT(gap(dusk_kernel(components), kernel), 1e-6);
}

TEST(Dusk, ComponentsRebuildTensorsOfExactRank) {
  for (const TensorShape& shape : std::vector<TensorShape>{{5, 8}, {8, 5}, {6, 7, 8}}) {
    const View exact = reconstructions(noise({4, 2, std::reduce(shape.begin(), shape.end())}, 2), shape);
    const View rebuilt = reconstructions(subject_components(exact, 2, 1), shape);
    const Scaling plain{count_to(exact.width()), Values(exact.width(), 0), Values(exact.width(), 1)};
    EXPECT_LT(gap(Grams().of(rebuilt, plain, count_to(4)), Grams().of(exact, plain, count_to(4))), 1e-4)
        << shape_text(shape);
  }
}

TEST(TensorMachine, BeatsTheFlatSvmWhereTheDifferenceHasRankOne) {
  const Design design = alternating(460);
  const View view = noise({460, 16, 16}, 3);
  for (std::size_t i = 1; i < 460; i += 2) {
    for (std::size_t j = 0; j < 256; ++j) view.row(i)[j] += (j / 16 + j % 16) % 2 == 0 ? 0.2 : -0.2;
  }
  const Split split = design.split(count_to(60), from(60, 460));
  const Grams grams;
  const auto score = [&](const Method& method) {
    return accuracy(method.fit(split, method.search, Wanted::decisions)[0].decisions[0], split, design);
  };
  EXPECT_GT(score(tensor_machine(view, grams, {0.1})),
            score(linear_svm({&view, 1}, grams, {0.1}, Scale::standardize)) + 0.03);
}

TEST(Fusion, TheCriterionFallsToTheLeastOfAGridAndNoiseGetsLittleWeight) {
  const Design design = alternating(60);
  const std::vector views{noise({60, 3}, 1), noise({60, 3}, 2)};
  for (std::size_t i = 1; i < 60; i += 2) views[0].row(i)[0] += 2;
  std::vector<Small> kernels;
  for (const View& view : views)
    normalize_kernel(
        kernels.emplace_back(Grams().of(view, scaling_of(view, count_to(60), Scale::standardize), count_to(60))), 60);
  const KernelWeights found = learn_kernel_weights(kernels, design.labels, 1);
  for (std::size_t i = 1; i < found.objectives.size(); ++i)
    EXPECT_LE(found.objectives[i], found.objectives[i - 1] + 1e-12);
  std::pair<double, double> least{INFINITY, 0};
  for (int step = 0; step <= 100; ++step) {
    const Small mixed = step / 100.0 * kernels[0] + (1 - step / 100.0) * kernels[1];
    const Eigenpairs pairs = eigenpairs_on_host(values_of(mixed), 60);
    Values along(60);
    for (std::size_t i = 0; i < 3600; ++i) along[i / 60] += pairs.vectors[i] * (i % 2 == 1 ? 1 : -1) / 30;
    double criterion = 0;
    for (std::size_t i = 0; i < 60; ++i) criterion += along[i] * along[i] / (1 + pairs.values[i]);
    least = std::min(least, {criterion, step / 100.0});
  }
  EXPECT_NEAR(found.weights[0], least.second, 0.01);
  EXPECT_LT(found.weights[1], 0.25);
  for (const bool gaussian : {false, true}) {
    const Study study =
        run_study(views, design, {.preparation = {MethodKind::fusion}, .gaussian = {gaussian}, .permutations = 0}, {});
    EXPECT_EQ(study.features[0].view, 0);
    EXPECT_THAT(study.features[0].columns, ElementsAre(0));
  }
}

TEST(Multiview, TheProductRuleFindsAnInteractionThatConcatenationCannot) {
  const Grams grams;
  double by_product = 0;
  double by_free_tensor = 0;
  for (std::uint64_t draw = 0; draw < 5; ++draw) {
    const std::vector views{noise({1200, 10}, 2 * draw), noise({1200, 10}, 2 * draw + 1)};
    Design design;
    for (std::size_t i = 0; i < 1200; ++i) design.labels.push_back(views[0].row(i)[0] * views[1].row(i)[0] > 0 ? 1 : 0);
    const Split split = design.split(count_to(200), from(200, 1200));
    const MultiviewGrid grid{{0.5}, {FinalRule::linear, FinalRule::product}, false, 15};
    const Method method = multiview(views, grams, Elimination::rank_one, grid, {1});
    const std::vector<Fitted> fits = method.fit(split, method.search, Wanted::machines);
    EXPECT_LT(accuracy(fits[0].decisions[0], split, design), 0.6);
    by_product += accuracy(fits[1].decisions[0], split, design) / 5;
    for (const Term& term : fits[1].machines[0].terms)
      EXPECT_THAT(term.scaling.columns, testing::AllOf(testing::SizeIs(5), testing::Contains(0)));
    const Method tensor = multiview(views, grams, Elimination::tensor, grid, {1});
    by_free_tensor += accuracy(tensor.fit(split, tensor.search, Wanted::decisions)[0].decisions[0], split, design) / 5;
  }
  // The same steps on scikit-learn's SVC give these means over ten draws, with deviations of 0.017 and 0.020 in each.
  EXPECT_NEAR(by_product, 0.920, 0.025);
  EXPECT_NEAR(by_free_tensor, 0.851, 0.03);
}

TEST(Multiview, SharingWorkBetweenCostsChangesNothing) {
  const std::vector views{noise({30, 40}, 1), noise({30, 50}, 2)};
  const Grams grams;
  const Split split = alternating(30).split(count_to(20), from(20, 30));
  for (const Elimination how : {Elimination::rank_one, Elimination::vector, Elimination::tensor}) {
    const Method method =
        multiview(views, grams, how, {{0.8, 0.5}, {FinalRule::linear, FinalRule::product}}, {1e-4, 10, 100});
    const std::vector<Fitted> all = method.fit(split, method.search, Wanted::decisions);
    for (std::size_t i = 0; i < all.size(); i += 2) {
      const Values alone = method.fit(split, method.search.narrowed(i), Wanted::decisions)[0].decisions[0];
      EXPECT_THAT(all[i].decisions[0], Pointwise(DoubleNear(1e-9), alone)) << method.search.text(i);
    }
  }
}

struct Case {
  MethodKind kind;
  int variant = 0;
};

/// Every method, with many more features than subjects, so that any leak is large.
struct EveryMethod : testing::TestWithParam<Case> {
  [[nodiscard]] static std::vector<View> views_of(std::size_t subjects, std::uint64_t seed,
                                                  const Design* signal = nullptr) {
    const auto [kind, variant] = GetParam();
    const bool takes_tensor = kind == MethodKind::stm || kind == MethodKind::dusk;
    std::vector views{takes_tensor || (kind == MethodKind::fusion && variant == 1) ? noise({subjects, 10, 12}, seed)
                                                                                   : noise({subjects, 120}, seed)};
    const std::size_t count = takes_tensor || kind == MethodKind::subgraphs    ? 1
                              : kind == MethodKind::clustering && variant == 1 ? 4
                                                                               : 2;
    while (views.size() < count) views.push_back(noise({subjects, 66}, seed + 100 * views.size()));
    for (std::size_t i = 0; i < subjects && signal != nullptr; ++i) {
      for (std::size_t j = 0; j < 36; ++j) views[0].row(i)[j + 36 * signal->labels[i]] += 3;
    }
    for (View& view : takes_networks(kind) ? std::span(views) : std::span<View>()) {
      view.kind = View::Kind::edges;
      for (float& value : view.data.values()) value = std::tanh(0.3F + value / 3);
    }
    return views;
  }

  [[nodiscard]] static StudyOptions options() {
    const auto [kind, variant] = GetParam();
    return {.preparation = {kind, 1, {1, 2}, kind == MethodKind::dusk && variant == 1},
            .costs = {0.1, 10},
            .features = kind == MethodKind::svm ? Values{5, 20} : Values(),
            .shares = {0.5},
            .subgraphs = {.max_edges = 2},
            .supports = {0.1},
            .patterns = {20},
            .gaussian = kind == MethodKind::fusion ? std::vector{false, true} : std::vector<bool>(),
            .linear_rule = variant == 0,
            .permutations = 0};
  }
};

TEST_P(EveryMethod, StaysAtChanceOnRandomLabels) {
  constexpr int draws = 10;
  const Design design = alternating(32);
  std::vector<double> means(4);
  std::size_t entries = 0;
  for (int draw = 0; draw < draws; ++draw) {
    const Study study = run_study(views_of(32, draw), design, options(), {});
    for (entries = 0; entries < study.entries.size(); ++entries)
      means[entries] +=
          Confusion(2, design.labels, study.entries[entries].validation.predictions.classes).balanced_accuracy() /
          draws;
  }
  // Three deviations of the mean: folds share training rows, which makes a draw's about 0.11, and not a binomial's
  // 0.09.
  EXPECT_THAT(std::span(means).first(entries), testing::Each(DoubleNear(0.5, 0.1)));
}

TEST_P(EveryMethod, FindsPlantedClassesAndItsModelRepeatsAFold) {
  const Design design = alternating(36, 3);
  const std::vector<View> views = views_of(36, 1, &design);
  const Study study = run_study(views, design, options(), {.threads = 2});
  const Validation& found = study.entries[0].validation;
  EXPECT_GT(Confusion(3, design.labels, found.predictions.classes).balanced_accuracy(), 0.8);

  // A model of a fold's training rows alone has never met its test rows, so equal scores also rule out a leak.
  const Split& split = found.splits[0];
  std::vector<View> old_views;
  std::vector<View> new_views;
  for (const View& view : views) {
    old_views.push_back(view.with_subjects(split.train));
    new_views.push_back(view.with_subjects(split.test));
  }
  const Study alone = run_study(old_views, {split.labels, 3, {}, {}, 2, 3}, options(), {});
  EXPECT_EQ(alone.setting, found.settings[0]);
  const Predictions applied =
      apply_machines(alone.machines, 3, prepared(options().preparation, new_views, {}), {}).first;
  for (std::size_t i = 0; i < applied.scores.size(); ++i)
    EXPECT_NEAR(applied.scores[i], found.predictions.scores[split.test[i / 3] * 3 + i % 3],
                1e-3);  // LIBSVM's tolerance.
}

INSTANTIATE_TEST_SUITE_P(, EveryMethod,
                         testing::Values(Case{MethodKind::svm}, Case{MethodKind::stm}, Case{MethodKind::dusk},
                                         Case{MethodKind::dusk, 1}, Case{MethodKind::clustering},
                                         Case{MethodKind::clustering, 1}, Case{MethodKind::subgraphs},
                                         Case{MethodKind::fusion}, Case{MethodKind::fusion, 1},
                                         Case{MethodKind::multiview}, Case{MethodKind::multiview, 1}),
                         [](const auto& own) {
                           return method_kind_names[static_cast<int>(own.param.kind)] +
                                  std::to_string(own.param.variant);
                         });

}  // namespace
}  // namespace metavox::learning
