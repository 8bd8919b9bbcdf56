#include <fmt/format.h>

#include "host/random.hpp"
#include "tests/support/commands.hpp"

namespace metavox::test {
namespace {

class RelativeCommands : public Commands<> {
 protected:
  void SetUp() override {
    file("pain.txt", succeed({"example"}));
    Random random(1, Stream::simulation);
    for (const auto& [name, count, own] :
         {std::tuple("a", 20, Vec3{-10, 10, -6}), std::tuple("b", 45, Vec3{-40, -60, 30})}) {
      std::string text = "// Reference=MNI\n";
      const auto add = [&](const Vec3& centre, double spread) {
        for (const double coordinate : centre) text += fmt::format("{:.1f} ", coordinate + spread * random.normal());
        text += "\n";
      };
      for (int i = 0; i < count; ++i) {
        text += fmt::format("\n// {}{}\n// Subjects={}\n", name, i, 10 + i);
        add(own, 3);
        add({38, 4, 2}, 3);
        for (int stray = 0; stray < 4; ++stray) add({0, -20, 20}, 30);
      }
      file(name + std::string(".txt"), text);
    }
  }

  /// By direction, the first cluster's peak.
  std::map<std::string, Vec3> directions() {
    std::map<std::string, Vec3> found;
    for (const Record& row : table("clusters")) found.try_emplace(row.at("direction"), row.place());
    return found;
  }

  const std::string quick = " --voxel-size 4 --permutations 199";
};

TEST_F(RelativeCommands, TheTablesOfAnAleAreReadyForAPaper) {
  run("ale @pain.txt --permutations 200");
  const Record first = table("clusters")[0];
  EXPECT_EQ(first.at("label"), "Right Insular Cortex");
  EXPECT_THAT(first.at("regions"), testing::StartsWith("Right Insular Cortex (7"));
  EXPECT_EQ(first.number("p_low"), 0);
  EXPECT_NEAR(first.number("p_high"), 1 - std::pow(0.025, 1 / 200.0), 1e-8);
  const std::vector<Record> peaks = table("cluster_peaks");
  EXPECT_EQ(peaks[0].place(), first.place());
  EXPECT_EQ(peaks[1].place(), (Vec3{38, 14, -6}));
  for (const Record& peak : peaks) EXPECT_EQ(image("clusters").at(peak.place()), peak.number("cluster"));
  double fall = 0;
  int inside = 0;
  for (const Record& row : table("contributions")) {
    fall += row.number("cluster") == 1 ? row.number("contribution") : 0;
    inside += row.number("cluster") == 1 && row.number("foci") > 0 ? 1 : 0;
  }
  EXPECT_NEAR(fall, 1, 0.02);
  EXPECT_EQ(inside, first.number("experiments"));
  for (const char* part : {"21 experiments with 267 foci", "200 permutations (seed 1)", "for 9 to 32 subjects",
                           "\nEickhoff, S. B., et al. (2012)"})
    EXPECT_THAT(text_of(at("out/methods.txt")), HasSubstr(part));
}

TEST_F(RelativeCommands, AnAtlasOfTheUsersLabelsPeaksOnAnyGridAndItsNamesStayText) {
  // Two voxels 100 mm wide, stored right to left.
  Affine affine;
  affine.rows = {{{-100, 0, 0, 50}, {0, 300, 0, 0}, {0, 0, 300, 0}}};
  file("atlas.nii", nifti_bytes(nifti_header({2, 1, 1}, affine, DT_INT16), std::vector<std::int16_t>{7, 9}));
  file("names.csv", "index,name\n7,=right\n9,left\n");
  const std::string command = "mkda @pain.txt --permutations 0 --correction fdr --atlas @atlas.nii";
  run(command + " --atlas-labels @names.csv");
  for (const Record& row : table("cluster_peaks"))
    EXPECT_EQ(row.at("label"), row.number("x") >= 0 ? "'=right" : "left");
  run(command);
  EXPECT_EQ(table("clusters")[0].at("label"), "7");
  file("short.csv", "6,right\n7,x\n8,left\n");
  EXPECT_THAT(refused(command + " --atlas-labels @short.csv"),
              HasSubstr("does not name 1 label of the atlas, such as 9"));
  file("map.nii", nifti_bytes(nifti_header({2, 1, 1}, affine, DT_FLOAT32), std::vector<float>{0.5F, 1}));
  EXPECT_THAT(refused("ale @pain.txt --atlas @map.nii"), HasSubstr("whole numbers"));
  run("ale @pain.txt --permutations 0 --correction fdr --output-space talairach");
  EXPECT_EQ(table("clusters")[0].at("label"), "Right Insular Cortex");
}

TEST_F(RelativeCommands, EveryCorrectionsMapAgreesWithWhatSurvives) {
  const std::map<std::string, std::string> maps{{"size", "logp_desc-size_level-cluster_corr-FWE"},
                                                {"mass", "logp_desc-mass_level-cluster_corr-FWE"},
                                                {"voxel", "logp_level-voxel_corr-FWE"},
                                                {"tfce", "logp_desc-tfce_level-voxel_corr-FWE"},
                                                {"fdr", "logp_corr-FDR_method-indep"},
                                                {"fdr-dependent", "logp_corr-FDR_method-negcorr"}};
  for (const std::string command :
       {"ale @a.txt", "mkda @a.txt --weighted", "kda @a.txt --radius 12",
        "scale @a.txt --background @b.txt @a.txt --cluster-forming 0.01", "contrast --a @a.txt --b @b.txt --method ale",
        "contrast --a @a.txt --b @b.txt --method chi2", "contrast --a @a.txt --b @b.txt --method kde"}) {
    for (const auto& [correction, name] : maps) {
      const bool by_fdr = correction.starts_with("fdr");
      SCOPED_TRACE(fmt::format("{} {}", command, correction));
      const Json record =
          run(fmt::format("{} --correction {} --connectivity 18 --voxel-size 6 --permutations {} --alpha {}", command,
                          correction, by_fdr ? 1999 : 99, by_fdr ? 0.9 : 0.055));
      const double alpha = record["options"]["alpha"];
      const std::vector<double> log_p = image(name).values;
      const std::vector<double> labels = image("clusters").values;
      for (std::size_t i = 0; i < labels.size(); ++i) ASSERT_EQ(labels[i] > 0, log_p[i] > -std::log10(alpha)) << i;
      EXPECT_NEAR(-std::log10(record["min_p_fwe"].get<double>()), std::ranges::max(log_p), 1e-4);
      // Permutations cannot give a p small enough for the dependent FDR of so few voxels.
      EXPECT_TRUE(record["clusters"] > 0 || correction == "fdr-dependent");
    }
  }
}

TEST_F(RelativeCommands, WiderConnectivityJoinsVoxelsThatTouchAtAnEdgeOrACorner) {
  std::string text = "// Reference=MNI\n";
  for (int i = 0; i < 4; ++i) text += fmt::format("// s{}\n// Subjects=9\n0 0 0\n4 4 0\n8 8 4\n\n", i);
  file("steps.txt", text);
  for (const auto& [connectivity, clusters] : {std::pair(6, 3), std::pair(18, 2), std::pair(26, 1)})
    EXPECT_EQ(run(fmt::format(
                  "mkda @steps.txt --voxel-size 4 --radius 3.5 --permutations 0 --correction fdr --connectivity {}",
                  connectivity))["clusters"],
              clusters);
}

TEST_F(RelativeCommands, EveryTestOfAContrastFindsBothDirectionsAndNotWhatIsShared) {
  for (const std::string test : {"ale", "chi2", "ale --test gingerale --min-volume 200", "ale --test balanced"}) {
    for (const bool swapped : {false, true}) {
      SCOPED_TRACE(test);
      run(fmt::format("contrast --a @{}.txt --b @{}.txt --method {}", swapped ? "b" : "a", swapped ? "a" : "b", test) +
          quick);
      EXPECT_LT(squared_distance(directions().at(swapped ? "b>a" : "a>b"), {-10, 10, -6}), 150);
      EXPECT_LT(squared_distance(directions().at(swapped ? "a>b" : "b>a"), {-40, -60, 30}), 150);
      EXPECT_EQ(image("z_thresholded").at({-8, 8, -8}) > 0, !swapped);
    }
  }
}

TEST_F(RelativeCommands, AConjunctionIsTheMinimumOfBothMainEffects) {
  succeed(words("ale @a.txt -o @a" + quick));
  succeed(words("ale @b.txt -o @b" + quick));
  run("contrast --a @a.txt --b @b.txt --method ale --conjunction" + quick);
  const std::vector<double> within = image("conjunction").values;
  EXPECT_EQ(run("conjunction @a @b/z_thresholded.nii.gz")["clusters"], 1);
  EXPECT_LT(squared_distance(table("clusters")[0].place(), {38, 4, 2}), 100);
  const StoredImage a(at("a/z_thresholded.nii.gz"));
  const StoredImage b(at("b/z_thresholded.nii.gz"));
  for (std::size_t i = 0; i < within.size(); ++i) ASSERT_EQ(within[i], std::min(a.values[i], b.values[i]));
  EXPECT_TRUE(image("stat").values == within);
  succeed(words("ale @b.txt -o @fine --permutations 20"));
  EXPECT_THAT(refused("conjunction @a @fine"), HasSubstr("is not on the grid of"));
  EXPECT_THAT(refusal(words("conjunction @a @b -o @a --force")), HasSubstr("would replace the input"));
}

TEST_F(RelativeCommands, AnExperimentInBothGroupsIsNamedEvenInsideAPool) {
  std::string text = "study,experiment,go,stop,n,space,x,y,z\n";
  for (int i = 0; i < 24; ++i)
    text += fmt::format("s{},e{},{},{},20,MNI,{},0,0\n", i / 2, i, i % 2, i % 2 == 0 || i == 5 ? 1 : 0, i);
  file("t.csv", text);
  const std::string command =
      "contrast --a @t.csv --select-a go --b @t.csv --select-b stop --method chi2 --pool study" + quick;
  EXPECT_THAT(refused(command), HasSubstr("1 experiment in both groups (\"s2: e5\")"));
  const Json record = run(command + " --overlap drop");
  EXPECT_EQ(record["a"]["foci_used"], 11);
  EXPECT_EQ(record["b"]["foci_used"], 12);
}

TEST_F(RelativeCommands, EachGroupHasItsOwnNoteOfConversion) {
  file("a.csv", "study,n,space,x,y,z\na1,20,TAL,1,2,3\na2,20,TAL,4,5,6\n");
  file("b.csv", "study,n,space,x,y,z\nb1,20,TAL,1,2,14\nb2,20,TAL,7,8,9\n");
  const std::string notes = run("contrast --a @a.csv --b @b.csv --method ale" + quick)["notes"].dump();
  EXPECT_THAT(notes, HasSubstr("--a: 2 foci converted from Talairach"));
  EXPECT_THAT(notes, HasSubstr("--b: 2 foci converted from Talairach"));
}

TEST_F(RelativeCommands, ACorpusIdInBothGroupsIsNamedEvenWithOtherFoci) {
  file("old.csv", "study,n,space,x,y,z\n9065511,20,MNI,1,2,3\nSmith,20,MNI,4,5,6\n");
  file("new.csv", "study,n,space,x,y,z\n9065511,20,MNI,1,2,4\nSmith,20,MNI,7,8,9\n");
  EXPECT_THAT(refused("contrast --a @old.csv --b @new.csv --method ale"),
              HasSubstr("1 experiment in both groups (\"9065511\")"));
}

TEST_F(RelativeCommands, WhatCannotBeFoundIsSaid) {
  const std::string contrast = "contrast --a @a.txt --b @b.txt --method ale --voxel-size 6 --permutations 50 ";
  EXPECT_THAT(run(contrast + "--test gingerale")["notes"].dump(), HasSubstr("nothing can reach p < 0.01 with 50"));
  EXPECT_THAT(run(contrast + "--correction fdr")["notes"].dump(), HasSubstr("in under 78% of the mask"));
  EXPECT_THAT(run("mkda @a.txt --permutations 0 --correction tfce")["notes"].dump(), HasSubstr("nothing is corrected"));
  file("far.txt", "// Reference=MNI\n// far\n// Subjects=9\n150 0 0\n");
  EXPECT_THAT(run("contrast --a @far.txt --b @b.txt --method ale --test gingerale" + quick)["notes"].dump(),
              HasSubstr("--a: no focus lies in or near the mask"));
}

TEST_F(RelativeCommands, CoactivationIsTheAnalysisOfTheExperimentsThatReachTheRegion) {
  const Json selected = run("ale @a.txt @b.txt --select sphere(-10,10,-6,10)" + quick);
  const std::string clusters = text_of(at("out/clusters.tsv"));
  EXPECT_EQ(run("coactivation @a.txt @b.txt --sphere -10 10 -6 10" + quick)["experiments"], selected["experiments"]);
  EXPECT_EQ(text_of(at("out/clusters.tsv")), clusters);
  EXPECT_GT(image("clusters").at({38, 4, 2}), 0);

  // Every experiment reports that place, so it is not specific to the region.
  run("coactivation @a.txt @b.txt --sphere -10 10 -6 10 --method scale --cluster-forming 0.01" + quick);
  EXPECT_EQ(image("clusters").at({38, 4, 2}), 0);
  EXPECT_EQ(image("clusters").at({-10, 10, -6}), 1);
  std::filesystem::copy(at("out/clusters.nii.gz"), at("region.nii.gz"));
  EXPECT_GT(run("coactivation @a.txt @b.txt --region @region.nii.gz --label 1 --method mkda" + quick)["experiments"],
            15);
  EXPECT_THAT(refused("coactivation @a.txt --sphere 0 0 150 1"),
              HasSubstr("none of the 20 experiments has a focus within 1 mm"));
}

TEST_F(RelativeCommands, RerunsAddTheirColumnsAndMaps) {
  run("ale @pain.txt --leave-one-out --fail-safe 30 --subsamples 20" + quick);
  EXPECT_EQ(table("clusters")[0].number("leave_one_out"), 21);
  EXPECT_EQ(table("clusters")[0].number("fail_safe_n"), 30);
  EXPECT_EQ(table("leave_one_out").size(), 21 * table("clusters").size());
  EXPECT_EQ(image("stability").at({38, 4, 2}), 1);
  EXPECT_EQ(image("leave_one_out").at({38, 4, 2}), 1);
  EXPECT_THAT(succeed(words("ale @pain.txt --fail-safe 2 -o @shown" + quick)),
              HasSubstr("fail_safe_n\n        1            2\n"));
}

TEST_F(RelativeCommands, AnOptionThatWouldDoNothingIsRefused) {
  const std::string contrast = "contrast --a @a.txt --b @b.txt --method ";
  for (const auto& [line, message] : std::map<std::string, std::string>{
           {"ale @a.txt --permutations 0 --fail-safe 9", "needs permutations"},
           {"ale @a.txt --subsamples 9 --subsample-size 20", "less than the 20 experiments"},
           {"ale @a.txt --atlas-labels @a.txt", "--atlas, which is missing"},
           {"mkda @a.txt --radius 1", "could miss every voxel"},
           {"kda @a.txt --radius 50 --voxel-size 0.4 --permutations 0", "over 100 voxels"},
           {"scale @b.txt --background @a.txt", "more foci than"},
           {"coactivation @a.txt", "either --sphere or --region"},
           {contrast + "ale --prior 0.2", "is for --method chi2"},
           {contrast + "ale --test gingerale --block-size 4", "is for --test permutation"},
           {contrast + "chi2 --fwhm 9", "a sphere has --radius"},
           {contrast + "ale --bandwidth 4", "is for --method kde"},
           {contrast + "kde --test balanced", "is for --method ale"},
           {contrast + "ale --test balanced --correction size", "at the voxel level"},
           {contrast + "ale --min-volume 200", "is for --test gingerale"}}) {
    EXPECT_THAT(refused(line), HasSubstr(message));
  }
}

}  // namespace
}  // namespace metavox::test
