#include "host/random.hpp"
#include "host/text/segregation.hpp"
#include "host/text/separation.hpp"
#include "tests/support/density_data.hpp"
#include "tests/support/matrices.hpp"

namespace metavox::test {
namespace {

/// Papers with these titles and, if there are any, these features.
Bag counted(const std::vector<std::string>& titles, const WordChoice& choice = {},
            std::vector<Features> features = {}) {
  Literature literature{{}, std::move(features)};
  FociSet experiments(titles.size());
  for (std::uint32_t i = 0; i < titles.size(); ++i) {
    literature.experiments.emplace_back().paper =
        std::make_shared<Paper>(Paper{"", titles[i], "", "", "", "abstracted"});
    experiments[i].origins = {i};
  }
  Sources sources;
  sources.push_back(source_in_memory(std::move(literature)));
  return count_words(select_all(sources), experiments, choice);
}

std::map<std::string, double> row_of(const Bag& bag, std::size_t row) {
  std::map<std::string, double> values;
  bag.values.for_each_in(row, [&](std::uint32_t column, float value) { values[bag.words[column].name] = value; });
  return values;
}

using Row = std::map<std::string, double>;

TEST(Words, FormsAreJoinedAndStopWordsLeftOut) {
  const std::vector<std::string> titles{"The Memories of pain: an fMRI study of 12 amygdalae",
                                        "Memory, memory—and fear"};
  EXPECT_EQ(row_of(counted(titles), 0), (Row{{"memory", 1}, {"pain", 1}}));
  EXPECT_EQ(row_of(counted(titles), 1), (Row{{"memory", 2}, {"fear", 1}}));
  EXPECT_EQ(
      row_of(counted(titles, {.vocabulary = "titles", .stop_methods = false, .stop_words = {"Pain"}, .stems = false}),
             0),
      (Row{{"memories", 1}, {"fmri", 1}, {"study", 1}}));
  EXPECT_TRUE(row_of(counted(titles, {.stop_methods = false}), 0).contains("abstracted"));
}

TEST(Words, ImportedPhrasesAreStoppedOnlyByAnatomyOrEmptiness) {
  const TermColumn one{{0}, {2}};
  const Features features{
      {"counts", {"theory of mind", "left hand", "task performance", "3_cortex_anterior", "face", "faces"}},
      {one, one, one, one, one, one}};
  EXPECT_EQ(row_of(counted({"ignored"}, {}, {features}), 0),
            (Row{{"theory of mind", 2}, {"3_cortex_anterior", 2}, {"face", 4}}));
  EXPECT_THAT([&] { counted({""}, {.vocabulary = "none"}, {features}); }, refuses("counts, text, titles"));
}

TEST(Words, TfIdfIsScikitLearns) {
  // From TfidfVectorizer(min_df=2) of scikit-learn 1.9.1.
  const Bag counts = counted({"pain pain fear", "pain reward", "pain fear music", "reward"});
  const Bag bag = weighted(counts, {});
  EXPECT_THAT(row_of(bag, 0), ElementsAre(testing::Pair("fear", testing::DoubleNear(0.52546357, 1e-6)),
                                          testing::Pair("pain", testing::DoubleNear(0.85081610, 1e-6))));
  EXPECT_EQ(row_of(bag, 2).size(), 2);
  EXPECT_EQ(row_of(weighted_as(counted({"music fear pain pain"}), bag.words, WordWeights::tfidf), 0), row_of(bag, 0));
}

TEST(Words, CorrelationsArePearsons) {
  const Dense values = random_dense(30, 4, 1).cwiseMax(0);
  const Eigen::VectorXf own = random_dense(30, 1, 2).cast<float>();
  const Dense centred = (values.rowwise() - values.colwise().mean()).colwise().normalized();
  const std::vector<float> found = word_correlations(sparse_of(values), {own.data(), 30});
  for (int i = 0; i < 4; ++i)
    EXPECT_NEAR(found[i], centred.col(i).dot((own.array() - own.mean()).matrix().cast<double>().normalized()), 1e-6);
}

using Hotelling = WithDensityData;

TEST_F(Hotelling, IsRsForTheRealPair) {
  std::array<Moments, 2> groups;
  for (const Record& row : reference("real_points"))
    groups.at(row.at("group") == "emotion") += Moments(std::vector{row.place()});
  EXPECT_NEAR(hotelling_t2(groups[0], groups[1]), reference("hotelling")[0].number("T2"), 1e-5);
}

TEST(Peeling, RemovesOnlyTrueCornersAndTheirRepeats) {
  std::vector<Vec3> points;
  points.reserve(20);
  for (int i = 0; i < 16; ++i) points.push_back({i & 1 ? 50.0 : -10, i & 2 ? 10.0 : -10, i & 4 ? 10.0 : -10});
  EXPECT_EQ(peeled_centre(points), (Vec3{20, 0, 0}));
  // One lies on an edge and one on a face. With the other two they are a tetrahedron, which would leave nothing.
  points.insert(points.end(), {{0, 10, 10}, {4, 0, -10}, {0, 0, 0}, {8, -2, 0}});
  EXPECT_EQ(peeled_centre(points), (Vec3{3, 2, 0}));
  EXPECT_EQ(peeled_centre({{0, 0, 1}, {4, 0, 1}, {0, 4, 1}, {4, 4, 1}, {2, 7, 1}}), (Vec3{2, 3, 1}));
}

/// 60 papers on two topics. Each has a place of its own, around which its foci lie, on either side of the brain.
std::vector<Segregation> two_topics(double shift, std::size_t most_foci, unsigned seed,
                                    const SegregationOptions& options, int threads = 1) {
  Random random(seed, Stream::simulation);
  std::vector<std::string> titles;
  FociSet papers(60);
  for (std::size_t i = 0; i < papers.size(); ++i) {
    titles.emplace_back(i % 2 == 0 ? "pain heat " : "memory recall ")
        .append(std::array{"music", "faces", "sleep"}[random.below(3)]);
    const Vec3 own{10 + 2 * random.normal(), 4 * random.normal() + (i % 2 == 0 ? shift : 0), 4 * random.normal()};
    papers[i].foci.resize(1 + random.below(i % 2 == 0 ? most_foci : 3));
    for (Vec3& mm : papers[i].foci)
      mm = {own[0] * (random.below(2) == 0 ? 1 : -1), own[1] + random.normal(), own[2] + random.normal()};
  }
  std::vector<Term> regions{{"few", {0, 1, 2}}, {"all", std::vector<std::uint32_t>(count_foci(papers))}};
  std::iota(regions[1].members.begin(), regions[1].members.end(), 0);
  return segregate(papers, counted(titles), regions, options, {.threads = threads});
}

TEST(Segregation, FindsAPlantedShift) {
  const SegregationOptions options{.components = 2, .permutations = 199, .peelings = 399};
  const std::vector<Segregation> regions = two_topics(9, 3, 1, options);
  ASSERT_EQ(regions[0].pairs.size(), 1);
  EXPECT_TRUE(regions[1].pairs.empty());
  EXPECT_EQ(regions[0].pairs[0].p_fwe, 1.0 / 200);
  EXPECT_LT(regions[0].peeled_p, 0.05);
  EXPECT_NEAR(std::abs(regions[0].peeled[0][1] - regions[0].peeled[1][1]), 9, 3);
  for (const PaperCluster& cluster : regions[0].clusters) {
    EXPECT_EQ(cluster.papers, 30);
    EXPECT_NEAR(cluster.centre[0], 10, 1.5);
    EXPECT_NEAR(cluster.centre[1], cluster.words.find("pain") != std::string::npos ? 9 : 0, 2.5);
  }
  EXPECT_EQ(two_topics(2, 3, 1, options, 4)[0].pairs[0].p, two_topics(2, 3, 1, options)[0].pairs[0].p);
}

TEST(Segregation, HoldsItsErrorRateWhenOneTopicReportsMoreFoci) {
  int rejected = 0;
  for (unsigned seed = 0; seed < 400; ++seed)
    rejected +=
        two_topics(0, 12, seed, {.components = 3, .permutations = 99, .seed = seed})[0].pairs[0].p_fwe <= 0.05 ? 1 : 0;
  // The central 99% of a binomial with 400 tries and a chance of 5%.
  EXPECT_GE(rejected, 10);
  EXPECT_LE(rejected, 32);
}

}  // namespace
}  // namespace metavox::test
