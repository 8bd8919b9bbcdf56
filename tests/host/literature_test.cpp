#include "host/literature/gather.hpp"
#include "host/literature/names.hpp"
#include "host/literature/select.hpp"
#include "io/foci/corpus.hpp"
#include "tests/support/reading.hpp"

namespace metavox::test {
namespace {

using Kind = Finding::Kind;

class Literatures : public ReadingTest {
 protected:
  Literatures() {
    Literature literature = read_paths({file("f",
                                             "study,experiment,n,x,y,z,space,sign,year,title,task,age,include,group\n"
                                             "A,a,10,2,2,2,MNI,,2001,Parkinson’s disease and pain,go,20,yes,g1\n"
                                             "A,b,8,2,2,2,MNI,,2001,,stop signal,35,no,g2\n"
                                             "B,c,30,40,-60,30,MNI,-,2010,Painful memories,go,,TRUE,g1\n"
                                             "B,c,30,8,8,8,MNI,+,2010,,,,,g1\n"
                                             "C,d,,36,-60.2,26.4,TAL,,,Working-memory load,,50,,\n")});
    literature.features = {{{"words", {"pain", "painful", "working memory", "shared"}},
                            {{{0, 2}, {0.5, 0.1}}, {{1, 2}, {0.2, 0.25}}, {{3}, {1}}, {}}},
                           {{"topics", {"shared"}}, {{{1}, {1}}}}};
    on_disk.push_back(open_corpus(file("c.h5", corpus_bytes(literature, 1))));
    in_memory.push_back(source_in_memory(std::move(literature)));
  }

  /// The names of the selected experiments, which must be the same from memory and from a corpus.
  std::string chosen(const std::string& text) {
    const SelectContext context{.load_mask = [](const std::string&) { return box_mask({3, 3, 3}, 2); }};
    const Rows rows = select(in_memory, Expression::parse(text), context).rows[0];
    EXPECT_EQ(select(on_disk, Expression::parse(text), context).rows[0], rows);
    std::string names;
    for (const std::uint32_t row : rows) names += "abcd"[row];
    return names;
  }

  Gathered gathered(const Choice& choice, bool keep_repeats = false) {
    findings = Findings();
    return gather_foci(select_all(in_memory), choice, SpaceConversion(), keep_repeats, box_mask({5, 5, 5}, 2),
                       findings);
  }

  Sources in_memory, on_disk;
};

TEST_F(Literatures, AreSelectedByEveryKindOfTest) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"pain", "ac"},
      {"PAIN >= 0.5", "a"},
      {"pain<0.2", "bcd"},
      {"pain* > 0.3", "ac"},
      {"working memory", "d"},
      {"term('working memory') = 1", "d"},
      {"term(topics, shared)", "b"},
      {"task = go", "ac"},
      {"task != go", "bd"},
      {"task = \"stop signal\"", "b"},
      {"stop*", "b"},
      {"tag(go)", "ac"},
      {"include", "ac"},
      {"age > 30", "bd"},
      {"age = 20.0", "a"},
      {"year >= 2005", "c"},
      {"year < 2005", "ab"},
      {"subjects <= 10", "ab"},
      {"study = a", "ab"},
      {"title(pain)", "ab"},
      {"title(pain*)", "abc"},
      {"title(working memory)", "d"},
      {"title(parkinson)", "ab"},
      {"sphere(40, -60, 30, 0.5)", "d"},
      {"sphere(8,8,2,6)", "c"},
      {"mask(box.nii)", "ab"},
      {"pain or painful and year < 2005", "abc"},
      {"(pain or painful) and not year = 2001", "c"},
      {"not not pain", "ac"},
      {"NOT pain AND NOT include", "bd"},
  };
  for (const auto& entry : cases)
    EXPECT_NO_THROW(EXPECT_EQ(chosen(entry.first), entry.second) << entry.first) << entry.first;
}

TEST_F(Literatures, ABadSelectionSaysWhatToChange) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"pian", "no input has a term or tag \"pian\"; did you mean \"pain\""},
      {"year > 3000 and memroy", "did you mean \"working memory\""},
      {"taks = go", "did you mean \"task\""},
      {"pain > 9", "chooses none of the 4 experiments"},
      {"shared", "several vocabularies (words, topics)"},
      {"pain > lots", "needs a number"},
      {"pain and", "expected a name or a value at the end"},
      {"(pain", "expected \")\""},
      {"pain) or go", "before \") or go\""},
      {"'pain", "closing quote"},
      {"sphere(1, 2, 3)", "cannot use sphere"},
      {"sphere(1, 2, nan, 4)", "needs a number"},
      {std::string(10000, '('), "nested more than 50"},
  };
  for (const auto& entry : cases) EXPECT_THAT([&] { chosen(entry.first); }, refuses(entry.second));
}

TEST(Names, StarsStandForAnything) {
  for (const char* pattern : {"*", "a*", "*C", "a*b*c", "*b*", "abc*"}) EXPECT_TRUE(matches(pattern, "Abc")) << pattern;
  for (const char* pattern : {"", "ab", "b*", "ab*bc", "*c*b*", "a?c"})
    EXPECT_FALSE(matches(pattern, "Abc")) << pattern;
}

TEST_F(Literatures, DeactivationsAreLeftOutUnlessAskedFor) {
  EXPECT_THAT(gathered({}).experiments[2].foci, ElementsAre(Vec3{8, 8, 8}));
  EXPECT_THAT(findings.notes()[0], HasSubstr("4 positive foci and 1 negative focus; only the positive"));
  EXPECT_EQ(gathered({.sign = SignChoice::both}).experiments[2].foci.size(), 2);
  const FociSet negative = gathered({.sign = SignChoice::negative}).experiments;
  ASSERT_EQ(negative.size(), 1);
  EXPECT_THAT(negative[0].foci, ElementsAre(Vec3{40, -60, 30}));
}

TEST_F(Literatures, TwinsAndFociOutsideTheMaskAreKeptAndListed) {
  EXPECT_EQ(gathered({}).experiments.size(), 4);
  EXPECT_THAT(findings.notes(), testing::IsSupersetOf({HasSubstr("possibly entered twice (line 3)"),
                                                       HasSubstr("kept in place (line 6)")}));
}

TEST_F(Literatures, APoolTakesTheSmallestSampleAndCountsARepeatOnce) {
  const FociSet by_study = gathered({.pool = "study"}).experiments;
  ASSERT_EQ(by_study.size(), 3);
  EXPECT_EQ(by_study[0].subjects, 8);
  EXPECT_EQ(by_study[0].foci.size(), 1);
  EXPECT_EQ(findings.count(Kind::repeated_focus), 1);
  EXPECT_EQ(gathered({.pool = "study"}, true).experiments[0].foci.size(), 2);

  const FociSet by_group = gathered({.pool = "Group"}).experiments;
  ASSERT_EQ(by_group.size(), 3);
  EXPECT_THAT(by_group[0].foci, ElementsAre(Vec3{2, 2, 2}, Vec3{8, 8, 8}));
  EXPECT_THAT([&] { gathered({.pool = "site"}); }, refuses("one of: age, group, include, task"));
}

TEST_F(Literatures, AMissingSampleSizeIsAnErrorOnlyWhereItIsNeeded) {
  gathered({.needs_subjects = true});
  EXPECT_THAT([&] { findings.throw_errors(); }, refuses("f:6: experiment \"C: d\" has no sample size"));
  const FociSet filled = gathered({.default_subjects = 15, .needs_subjects = true}).experiments;
  EXPECT_EQ(filled[0].subjects, 10);
  EXPECT_EQ(filled[3].subjects, 15);
}

TEST_F(Literatures, TermsFollowTheirExperimentsThroughSelectionAndMerging) {
  in_memory.push_back(std::move(on_disk[0]));
  const Literature merged = collect({in_memory, {{1, 2}, {0, 3}}}, {}, true, findings).literature;
  ASSERT_EQ(merged.features.size(), 2);
  EXPECT_EQ(merged.features[0].columns[0], (TermColumn{{1, 2}, {0.1, 0.5}}));
  EXPECT_EQ(merged.features[0].columns[2], (TermColumn{{3}, {1}}));
}

}  // namespace
}  // namespace metavox::test
