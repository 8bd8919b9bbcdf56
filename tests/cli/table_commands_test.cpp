// effects, graph, and the Brede Database's XML.

#include <random>

#include "host/meta/effect_sizes.hpp"
#include "host/text/graphs.hpp"
#include "io/inputs/name_tables.hpp"
#include "tests/support/commands.hpp"

namespace metavox::test {
namespace {

class EffectsReference : public Commands<WithPublicData> {};

TEST_F(EffectsReference, MatchesMetaforOnTheBcgTrials) {
  const std::string folder = shared("reference/density/");
  const auto expect_same = [](const Record& ours, const Record& theirs,
                              const std::map<std::string, std::string>& columns) {
    for (const auto& [own, other] : columns) {
      if (theirs.at(other) == "NA") continue;
      const double expected = std::stod(theirs.at(other));
      EXPECT_NEAR(std::stod(ours.at(own)), expected, 1e-9 * std::abs(expected)) << own;
    }
  };
  for (const std::string measure : {"given", "rr"}) {
    run(fmt::format("effects {}bcg_studies.tsv --measure {}", folder, measure));
    for (std::size_t i = 0; i < 3; ++i) {
      expect_same(table("models")[2 - i], records_of(folder + "bcg_models.tsv")[i],
                  {{"estimate", "estimate"},
                   {"se", "se"},
                   {"z_value", "z"},
                   {"p", "p"},
                   {"ci_low", "ci_lo"},
                   {"ci_high", "ci_hi"},
                   {"tau2", "tau2"},
                   {"i2", "I2"},
                   {"q", "Q"},
                   {"p_q", "Q_p"},
                   {"prediction_low", "pi_lo"},
                   {"prediction_high", "pi_hi"},
                   {"asymmetry_z", "regtest_z"},
                   {"p_asymmetry", "regtest_p"}});
    }
    expect_same(table("egger")[0], records_of(folder + "bcg_egger.tsv")[0],
                {{"intercept", "intercept"}, {"se", "se"}, {"t", "t"}, {"df", "df"}, {"p", "p"}, {"slope", "slope"}});
  }
}

TEST(EffectSizes, MatchValuesWorkedByHand) {
  EXPECT_NEAR(log_odds_ratio({10, 20, 5, 40}).value, std::log(4), 1e-12);
  EXPECT_NEAR(log_odds_ratio({0, 4, 2, 2}).variance, 2 + 1 / 4.5 + 0.8, 1e-12);
  // With 2 degrees of freedom, the correction is 1 / sqrt(pi).
  EXPECT_NEAR(hedges_g({3, 2, 2}, {1, 2, 2}).value, 0.5641895835, 1e-9);
  EXPECT_NEAR(fisher_z(0.6, 13).value, std::log(2), 1e-12);
  // With equal variances, both estimators are the sample variance less that.
  const std::vector<Effect> effects{{1, 0.5}, {2, 0.5}, {6, 0.5}};
  EXPECT_NEAR(pool(effects, EffectModel::reml).tau2, 6.5, 1e-12);
  EXPECT_NEAR(pool(effects, EffectModel::dersimonian_laird).tau2, 6.5, 1e-12);
  EXPECT_FALSE(egger_test(effects));
  EXPECT_EQ(pool(std::vector<Effect>{{1, 1}, {1, 2}}, EffectModel::reml).tau2, 0);
}

TEST(EffectSizes, RemlIsTheHighestPointOfItsLikelihood) {
  std::mt19937 random(3);
  const auto uniform = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Effect> effects(2 + trial % 5);
    for (Effect& own : effects) own = {std::pow(4 * uniform() - 2, 3), std::pow(10, 4 * uniform() - 3)};
    const auto likelihood = [&](double tau2) {
      std::array<double, 4> sums{};
      for (const auto& [y, v] : effects)
        sums = {sums[0] + 1 / (v + tau2), sums[1] + y / (v + tau2), sums[2] + y * y / (v + tau2),
                sums[3] + std::log(v + tau2)};
      return -sums[3] - std::log(sums[0]) - sums[2] + sums[1] * sums[1] / sums[0];
    };
    const double found = likelihood(pool(effects, EffectModel::reml).tau2);
    for (int step = -120; step < 60; ++step) ASSERT_LE(likelihood(std::pow(10, step / 20.0)), found + 1e-7) << trial;
  }
}

class TableCommands : public Commands<> {};

TEST_F(TableCommands, EffectsReadsATableAsPeopleSaveIt) {
  file("clean.csv", "study,effect,se\nA,0.5,0.2\nB,-0.1,0.25\nC,1.25,0.4\n");
  run("effects @clean.csv");
  const std::vector<Record> expected = table("models");
  file("saved.csv",
       "\xEF\xBB\xBFMy review\r\n\r\nStudy;Effect "
       "size;SE;\r\nA;0,5;0,2\r\nB;\u22120,1;0,25\r\n;;\r\nD;NA;\r\nC;1,250;0,4\r\nTotal;0,4;0,1\r\n");
  EXPECT_THAT(run("effects @saved.csv")["notes"][0].get<std::string>(), HasSubstr("(lines 7, 9)"));
  EXPECT_EQ(table("models"), expected);
}

TEST_F(TableCommands, EffectsRefusesWhatItWouldMisread) {
  const auto refusal_of = [&](const char* text) { return file("t.csv", text), refused("effects @t.csv"); };
  EXPECT_THAT(refusal_of("effect,lower,upper\n1.2,1.0,1.44\n0.9,0.75,1.08\n"), HasSubstr("--measure ratio"));
  run("effects @t.csv --measure ratio");
  EXPECT_NEAR(std::stod(table("studies")[0].at("effect")), std::log(1.2), 1e-9);
  EXPECT_THAT(refusal_of("yi,vi\n1,0.1\n2,0\n"), HasSubstr("t.csv:3: the variance"));
  EXPECT_THAT(refusal_of("yi,sei\n1,0.1\n2,-1\n"), HasSubstr("t.csv:3: the variance"));
  EXPECT_THAT(refusal_of("r;n\n0.2;1,200\n0.3;40\n"), HasSubstr("thousands"));
  EXPECT_THAT(refusal_of("events1,n1,events2,n2\n5,4,1,9\n1,9,1,9\n"), HasSubstr("more events than members"));
  EXPECT_THAT(refusal_of("yi,vi,vi\n1,1,2\n2,1,2\n"), HasSubstr("two columns"));
  EXPECT_THAT(refusal_of("yi,vi\n1,1\n"), HasSubstr("needs two"));
  EXPECT_THAT(refusal_of("a,b\n1,1\n"), HasSubstr("no row names the columns"));
}

TEST(Authors, AreToldApartInEachStyle) {
  EXPECT_THAT(authors_in("Aguirre GK, D'Esposito M"), ElementsAre("Aguirre GK", "D'Esposito M"));
  EXPECT_THAT(authors_in("Aguirre, G. K., & D'Esposito, M."), ElementsAre("Aguirre G. K.", "D'Esposito M."));
  EXPECT_THAT(authors_in("Aguirre, Geoffrey and D'Esposito, Mark"), ElementsAre("Aguirre Geoffrey", "D'Esposito Mark"));
  EXPECT_THAT(authors_in("G. K. Aguirre; Mark D'Esposito et al."), ElementsAre("G. K. Aguirre", "Mark D'Esposito"));
  EXPECT_EQ(name_key("Aguirre G. K."), name_key("AGUIRRE GK"));
  EXPECT_NE(name_key("Li Y"), name_key("Liy"));
}

TEST_F(TableCommands, TheBullseyeCountsPapersAndNotExperiments) {
  file("foci.csv",
       "study,experiment,authors,x,y,z\n1,a,A x; B x,0,0,9\n1,b,A x; B x,0,9,0\n2,a,A x; B x; C x,-9,0,0\n3,a,A "
       "x,1,1,1\n4,a,D x,2,2,2\n");
  run("graph coauthors @foci.csv");
  const std::vector<Record> nodes = table("nodes");
  for (std::size_t i = 0; const double papers : {3, 2, 1, 1}) {
    EXPECT_EQ(std::stod(nodes[i].at("count")), papers);
    EXPECT_NEAR(std::hypot(std::stod(nodes[i].at("x")), std::stod(nodes[i].at("y"))),
                1 - std::log(papers) / std::log(4), 1e-7);
    ++i;
  }
  EXPECT_EQ(table("links").size(), 3);
  EXPECT_EQ(table("links")[0].at("weight"), "2");
}

TEST_F(TableCommands, TheCitationMapIsTheSecondAndThirdSingularVector) {
  // Journals that share no article have singular values of the roots of their counts.
  std::string text = "citing,cited_journal\n";
  for (int article = 0; article < 9 + 4 + 3; ++article)
    text += fmt::format("{},{}\n", article, article < 9 ? "A" : article < 13 ? "B" : "C");
  file("cited.csv", text + "0,rare\n0,a\n");
  run("graph cited-journals @cited.csv");
  const std::vector<Record> nodes = table("nodes");
  ASSERT_EQ(nodes.size(), 3);
  for (std::size_t i = 0; const auto& [x, y] : {std::pair(0.0, 0.0), {2.0, 0.0}, {0.0, std::sqrt(3)}}) {
    EXPECT_NEAR(std::stod(nodes[i].at("x")), x, 1e-4);
    EXPECT_NEAR(std::stod(nodes[i++].at("y")), y, 1e-4);
  }
}

TEST_F(TableCommands, AnArticlesGraphHasItsNeighboursFromLeftToRight) {
  file("cited.csv",
       "citing,cited,cited_title\n10.1/a,10.1/b,\"=1+1 \"\"x\"\" \\N "
       "&lt;\"\n10.1/b,10.1/c,\n10.1/c,10.1/d,\n10.1/a,10.1/c,\n");
  EXPECT_EQ(run("graph citations @cited.csv --article 10.1/B")["links"], 3);
  const std::vector<Record> nodes = table("nodes");
  ASSERT_EQ(nodes.size(), 3);
  EXPECT_LT(std::stod(nodes[1].at("x")), std::stod(nodes[0].at("x")));
  EXPECT_LT(std::stod(nodes[0].at("x")), std::stod(nodes[2].at("x")));
  EXPECT_THAT(text_of(at("out/graph.dot")),
              HasSubstr(R"(label="=1+1 \"x\" \\N &amp;lt;", URL="https://doi.org/10.1/b")"));
  EXPECT_THAT(text_of(at("out/nodes.tsv")), HasSubstr("'=1+1"));
  EXPECT_THAT(refused("graph citations @cited.csv --article 10.1/e"), HasSubstr("has no article"));
}

TEST_F(TableCommands, ReadsBredesXmlInMetres) {
  std::filesystem::create_directory(at("brede"));
  const std::string functions =
      "<Exts><Ext><woext>1</woext><name>Perception</name></Ext><Ext><woext>2</woext><name>Pain</name><parent>1</"
      "parent></Ext></Exts>";
  file("brede/woexts.xml", functions);
  file("brede/wobibs.xml", R"(<?xml version="1.0"?><Bibs><Bib><title>T &amp; U</title><pmid>123</pmid><year>2001</year>
    <Exp><woexp>7</woexp><capsuleDescription>Heat</capsuleDescription><woext>2</woext><unknown>?</unknown>
      <Loc><x>-0.029</x><y>0.0125</y><z>0</z><zScore>-3.5</zScore><lobarAnatomy>Insula</lobarAnatomy></Loc></Exp>
    <Exp><woexp>8</woexp><brainTemplate>MNI</brainTemplate>
      <Loc><x>0.01</x><y>0.01</y><z>0.01</z><xReported>0.012</xReported><yReported>0.011</yReported><zReported>0.009</zReported></Loc></Exp>
    </Bib></Bibs>)");
  succeed(words("export @brede -o @foci.tsv"));
  const std::vector<Record> foci = records_of(at("foci.tsv"));
  ASSERT_EQ(foci.size(), 2);
  using testing::Pair;
  EXPECT_THAT(foci[0], testing::IsSupersetOf({Pair("x", "-29"), Pair("y", "12.5"), Pair("space", "Talairach"),
                                              Pair("label", "Insula"), Pair("function", "Pain"), Pair("title", "T & U"),
                                              Pair("sign", "negative")}));
  EXPECT_THAT(foci[1], testing::IsSupersetOf({Pair("x", "12"), Pair("space", "MNI"), Pair("experiment", "WOEXP 8")}));
  EXPECT_EQ(parse_ontology(functions, "woexts.xml").back().parent, "Perception");
  file("mm.xml", "<a><Bib><Exp><Loc><x>-29</x><y>1</y><z>1</z></Loc></Exp></Bib></a>");
  EXPECT_THAT(refusal(words("check @mm.xml")), HasSubstr("hold metres"));
}

}  // namespace
}  // namespace metavox::test
