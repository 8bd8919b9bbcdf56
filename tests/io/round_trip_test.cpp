#include <random>

#include "io/foci/corpus.hpp"
#include "io/foci/nimads.hpp"
#include "io/foci/sleuth.hpp"
#include "io/foci/table.hpp"
#include "tests/support/reading.hpp"

namespace metavox::test {
namespace {

class RandomLiterature {
 public:
  explicit RandomLiterature(unsigned seed) : random_(seed) {}

  Literature make() {
    Literature literature;
    for (int study = 0, studies = 1 + below(6); study < studies; ++study) {
      const auto paper = std::make_shared<const Paper>(Paper{text() + "#" + std::to_string(study), text(), text(),
                                                             text(), text(), text(), below(2) * (1990 + below(30))});
      for (int count = 1 + below(3); count > 0; --count)
        literature.experiments.push_back(experiment(paper, literature.experiments.empty()));
    }
    Features& features = literature.features.emplace_back(Features{{"words", {"z b", "never", "é"}}, {{}, {}, {}}});
    for (std::uint32_t row = 0; row < literature.experiments.size(); ++row) {
      TermColumn& column = features.columns[std::size_t{2} * below(2)];
      column.rows.push_back(row);
      column.weights.push_back(number());
    }
    return literature;
  }

 private:
  int below(int end) { return std::uniform_int_distribution(0, end - 1)(random_); }
  double number() { return below(2) == 0 ? below(90) - 89.5 : std::uniform_real_distribution(-90.0, 70.0)(random_); }

  std::string text() {
    constexpr std::array texts{"",
                               "",
                               "plain",
                               "=1+1",
                               "'=quoted",
                               "-5",
                               "@home",
                               "a, b; c",
                               "tab\there",
                               "two\nlines",
                               "\"quoted\" words",
                               "</script>",
                               "疼痛研究",
                               "Müller – 2010",
                               "Subjects=3",
                               "1 2 3",
                               "// x",
                               "007",
                               "true",
                               "NA",
                               "year",
                               "a__b",
                               "2.5"};
    return texts.at(below(texts.size()));
  }

  Experiment experiment(const std::shared_ptr<const Paper>& paper, bool needs_foci) {
    Experiment made;
    made.name = text();
    made.paper = paper;
    made.subjects = below(2) * below(3000);
    for (int count = below(4) + (needs_foci ? 1 : 0); count > 0; --count) {
      Focus focus{.mm{number(), number(), number()},
                  .space = static_cast<Space>(1 + below(3)),
                  .sign = static_cast<Sign>(below(3) - 1)};
      if (focus.sign != Sign::unmarked && below(2) == 0)
        focus.value = static_cast<int>(focus.sign) * (1 + std::abs(number()));
      add_focus(made, focus, below(3) == 0 ? text() : "");
    }
    for (int count = below(8); count > 0; --count) {
      if (Tag tag{below(2) == 0 ? "task" : text(), text()}; !tag.key.empty() && !tag.value.empty())
        made.tags.push_back(tag);
    }
    sort_tags(made);
    return made;
  }

  std::mt19937 random_;
};

class RoundTrip : public ReadingTest, public testing::WithParamInterface<unsigned> {
 protected:
  void expect_same(const std::string& bytes, bool with_features) {
    const Literature back = read_paths({file("f", bytes)});
    ASSERT_EQ(briefs(back), briefs(original));
    for (std::size_t i = 0; i < back.experiments.size(); ++i) {
      const Experiment& a = original.experiments[i];
      const Experiment& b = back.experiments[i];
      EXPECT_TRUE(a.name == b.name && *a.paper == *b.paper && a.tags == b.tags && a.labels == b.labels) << brief(a);
      for (std::size_t j = 0; j < a.foci.size(); ++j)
        EXPECT_THAT(b.foci[j].value, testing::NanSensitiveDoubleNear(a.foci[j].value, 0));
    }
    EXPECT_TRUE(!with_features || back.features == original.features);
  }

  Literature original = RandomLiterature(GetParam()).make();
};

TEST_P(RoundTrip, ACorpusLosesNothing) { expect_same(corpus_bytes(original, 2), true); }
TEST_P(RoundTrip, NimadsLosesNothing) { expect_same(nimads_text(original), true); }

TEST_P(RoundTrip, ATableLosesOnlyTheTermsAndRunsNoFormula) {
  expect_same(table_text(original, '\t'), false);
  expect_same(table_text(original, ','), false);
  EXPECT_THAT(table_text(original, ','), testing::Not(testing::ContainsRegex("(^|[,\n])\"?[=@]")));
}

TEST_P(RoundTrip, SleuthTextKeepsExperimentsSampleSizesAndCoordinates) {
  convert(original, SpaceConversion(Space::talairach));
  const std::string text = sleuth_text(original, Space::talairach);
  const Literature back = read_paths({file("f", text)});
  ASSERT_EQ(back.experiments.size(), original.experiments.size());
  for (std::size_t i = 0; i < back.experiments.size(); ++i) {
    EXPECT_EQ(back.experiments[i].subjects, original.experiments[i].subjects);
    EXPECT_TRUE(std::ranges::equal(back.experiments[i].foci, original.experiments[i].foci, {}, &Focus::mm, &Focus::mm));
  }
  EXPECT_EQ(sleuth_text(back, Space::talairach), text);
}

INSTANTIATE_TEST_SUITE_P(, RoundTrip, testing::Range(0U, 40U));

}  // namespace
}  // namespace metavox::test
