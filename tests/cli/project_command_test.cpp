#include "io/formats/numeric_table.hpp"
#include "tests/support/commands.hpp"

namespace metavox::test {
namespace {

class ProjectReference : public Commands<WithPublicData> {
 protected:
  Json project(const std::string& method, const std::string& name, const std::string& more = "") {
    return run("project " + method + " " + shared("data/mining/" + name + ".csv") + " --no-report " + more);
  }
};

TEST_F(ProjectReference, IrisHasItsKnownValues) {
  EXPECT_NEAR(project("fourier", "iris", "--classify lda")["correct"].get<int>(), 137, 2);
  EXPECT_THAT(table("points")[0], testing::IsSupersetOf({testing::Pair("x", "3.7"), testing::Pair("y", "-3.3")}));
  project("pca", "iris");
  for (std::size_t i = 0; const double variance : {4.228242, 0.242671, 0.078210, 0.023835})
    EXPECT_NEAR(std::stod(table("variances")[i++].at("variance")), variance, 5e-6);
  EXPECT_LE(project("sammon", "iris")["stress"].get<double>(), 0.00397);
  EXPECT_NEAR(std::stod(table("iterations")[0].at("stress")), 0.006781, 1e-6);
  EXPECT_EQ(table("points")[101].at("x"), table("points")[142].at("x"));
}

TEST_F(ProjectReference, GenesChosenInsideTheFoldsGiveTheKnownAccuracies) {
  const auto correct = [&](const std::string& name, const std::string& more) {
    return project("fourier", name, "--features 50 --classify lda " + more)["correct"].get<int>();
  };
  EXPECT_NEAR(correct("golub", "--clip 100 16000 --log"), 68, 2);
  EXPECT_NEAR(correct("golub", "--clip 100 16000 --log --split split"), 27, 2);
  EXPECT_NEAR(correct("srbct", "--classes BL EWS NB RMS"), 81, 2);
  EXPECT_NEAR(correct("srbct", "--classes BL EWS NB RMS --order given"), 52, 2);
  EXPECT_NEAR(correct("srbct", "--split split"), 18, 2);
  EXPECT_EQ(json_of(at("out/run.json"))["tested"], 20);
}

class Project : public Commands<> {
 protected:
  Project() {
    file("t.csv",
         "id,a,b,c,d,colour,label\np,1,2,3,4,red,x\nq,4,1,3,2,red,x\nr,2,2,3,9,blue,y\ns,7,5,3,1,blue,y\nt,1,2,3,4,red,"
         "\n");
  }

  std::vector<double> points() {
    std::vector<double> all;
    for (const Record& row : table("points")) all.insert(all.end(), {std::stod(row.at("x")), std::stod(row.at("y"))});
    return all;
  }
};

TEST_F(Project, NamesDuplicatesConstantsTextAndMissingCells) {
  const std::string notes = run("project sammon @t.csv --scale columns")["notes"].dump();
  for (const char* part : {"1 column of text", "the same in all rows", "1 row is the same as an earlier one"})
    EXPECT_THAT(notes, HasSubstr(part));
  file("gap.csv", "a,b,c\n1,2,3\n4,NA,3\n2,6,0\n0,1,1\n");
  EXPECT_THAT(refused("project pca @gap.csv"), HasSubstr("gap.csv:3: \"b\" is missing"));
  run("project fourier @gap.csv --missing mean");
  EXPECT_NEAR(points()[2], 1, 1e-9);
  run("project fourier @gap.csv --missing drop");
  EXPECT_EQ(table("points")[1].at("row"), "3");
  file("typo.csv", "a,b,c\n1,2,3\n4,5o,3\n2,6,0\n");
  EXPECT_THAT(refused("project pca @typo.csv"), HasSubstr("typo.csv:3"));
  file("flat.csv", "a,b,c\n1,2,3\n1,2,3\n1,2,3\n");
  EXPECT_THAT(refused("project sammon @flat.csv"), HasSubstr("all rows are the same"));
  run("project radviz @flat.csv");
  EXPECT_THAT(points(), testing::Each(0));
  EXPECT_THAT(refused("project fourier @t.csv --weights 1 1"), HasSubstr("each of the 4 columns"));
}

TEST_F(Project, PlacesRowsInAnEarlierMapByTheirColumnsNames) {
  file("new.csv", "d,other,c,b,a\n9,0,3,2,2\n");
  for (const std::string method : {"fourier", "pca", "sammon", "radviz", "star"}) {
    run("project " + method + " @t.csv --log --scale range --weights 1 -0.5 1 0.2");
    const std::vector<double> fitted = points();
    std::filesystem::rename(at("out"), at(method));
    run(fmt::format("project {0} @new.csv --from @{0}", method));
    EXPECT_THAT(points(), ElementsAre(testing::DoubleNear(fitted[4], 1e-6), testing::DoubleNear(fitted[5], 1e-6)))
        << method;
  }
  EXPECT_THAT(refused("project pca @new.csv --from @star"), HasSubstr("is a map by star"));
}

TEST_F(Project, TakesNoRowOfTotalsForAnObservation) {
  for (const int rows : {5, 100'000}) {
    std::string text = "site,id,a,b,c\n";
    for (int i = 0; i < rows; ++i) text += fmt::format("north,row {},{},{},{}\n", i, i % 3, i % 5, i % 7);
    for (const char* last : {"Total,all,9,9,9\n", "north,Total,9,9,9\n"}) {
      file("summed.csv", text + last);
      for (const std::string command : {"project pca", "parcellate"})
        EXPECT_THAT(refused(command + " @summed.csv"),
                    HasSubstr(fmt::format("csv:{}: the last row is called", rows + 2)));
    }
  }
}

TEST_F(Project, TakesColumnsAsPoints) {
  run("project fourier @t.csv --by columns --ignore c");
  ASSERT_EQ(table("points").size(), 3);
  EXPECT_EQ(table("points")[2].at("name"), "d");
  const std::vector<double> turned = points();
  file("turned.csv", "p,q,r,s,t\n1,4,2,7,1\n2,1,2,5,2\n4,2,9,1,4\n");
  run("project fourier @turned.csv");
  EXPECT_EQ(points(), turned);
}

TEST(NumericTables, ALongOneIsReadAsAShortOneIs) {
  for (const char* odd : {"", "\r\n", "\"two\nlines\",1,NA,'=x\r\n", "id,a,b,kind\n", "short,1\n",
                          "comma,\"1,5\",2,k\n", "# a remark\n"}) {
    std::string text = "A title\nid,a,b,kind\n";
    for (int i = 0; i < 70'000; ++i)
      text += fmt::format("r{},{},-{}.25,k{}\n{}", i, i, i % 97, i % 3, i == 30'000 ? odd : "");
    const NumericTable slow = parse_numeric_table(text, "t", {});
    const NumericTable quick = parse_numeric_table(text, "t", {}, 2);
    EXPECT_EQ(quick.lines, slow.lines) << odd;
    EXPECT_EQ(quick.ids->cells, slow.ids->cells);
    EXPECT_EQ(quick.texts[0].cells, slow.texts[0].cells);
    EXPECT_TRUE(std::ranges::equal(quick.values, slow.values,
                                   [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
  }
}

}  // namespace
}  // namespace metavox::test
