#include <fmt/format.h>

#include <numeric>

#include "tests/support/commands.hpp"

namespace metavox::test {
namespace {

class DensityCommands : public Commands<> {
 protected:
  void SetUp() override {
    succeed(words("simulate --centres -45 5 5 --experiments 40 -o @a.txt"));
    succeed(words("simulate --centres -45 25 10 --experiments 60 --seed 2 -o @b.h5"));
  }

  const std::string box = " --box -70 -20 -20 50 -20 34";
};

TEST_F(DensityCommands, ARegionMayBeNamed) {
  file("f.txt", "// Reference=MNI\n// A\n-22 -4 -18\n22 -4 -18\n-40 20 30\n\n// B\n-24 -6 -16\n");
  const std::string kde = "kde @f.txt --bandwidth 4 --permutations 0 --regions ";
  EXPECT_EQ(run(kde + "left*amygdala")["foci_used"], 2);
  EXPECT_GT(image("stat").at({-22, -4, -18}), 0);
  EXPECT_EQ(image("stat").at({-10, -4, -18}), 0);
  EXPECT_EQ(run(kde + "*Amygdala --voxel-size 1")["foci_used"], 3);
  EXPECT_THAT(refused(kde + "Amygdala"), HasSubstr("there is no region"));
}

TEST_F(DensityCommands, SimulateGivesTheAskedMeanAndCovarianceInEveryFormat) {
  const std::string options =
      "simulate --centres 10 -20 30 --covariance 25 5 -4 36 -6 30 --experiments 4000 --foci 5 --name s -o @x";
  succeed(words(options + ".txt"));
  const Json record = run("mixture @x.txt --components 1 --voxel-size 8");
  const Record fitted = table("ellipsoids")[0];
  EXPECT_LT(squared_distance(fitted.place(), {10, -20, 30}), 0.03);
  EXPECT_LT((fitted.matrix("s") - symmetric(std::array<double, 6>{25, 5, -4, 36, -6, 30})).cwiseAbs().maxCoeff(), 1);
  for (const std::string extension : {".tsv", ".csv", ".json", ".h5"}) {
    succeed(words(options + extension));
    succeed(words("export @x" + extension + " -o @back.txt --force"));
    EXPECT_TRUE(text_of(at("back.txt")) == text_of(at("x.txt"))) << extension;
  }
  succeed(words("simulate --noise 30 -o @noise.txt"));
  const Json noise = Json::parse(succeed(words("check --json @noise.txt")));
  EXPECT_EQ(noise["foci"], 1500);
  EXPECT_LE(noise["outside_mask"], 1);  // Rounding can cross a face.
}

TEST_F(DensityCommands, KdeWritesADensityItsContoursPeaksValuesAndThresholds) {
  file("points.txt", "-44 6 4\n");
  const Json record = run("kde @a.txt --permutations 99 --at @points.txt --bandwidth normal" + box);
  EXPECT_THAT(listing("out"),
              ElementsAre("cluster_peaks.tsv", "clusters.nii.gz", "clusters.tsv", "contours.tsv", "job.toml",
                          "logp_level-voxel_corr-FWE.nii.gz", "methods.txt", "peaks.tsv", "report.html", "result.h5",
                          "resume.h5", "run.json", "stat.nii.gz", "stat_thresholded.nii.gz", "values.tsv"));
  const StoredImage stat(at("out/stat.nii.gz"));
  EXPECT_EQ(stat.size, (Int3{26, 36, 28}));
  EXPECT_NEAR(8 * std::reduce(stat.values.begin(), stat.values.end()), 1, 1e-3);
  EXPECT_NEAR(table("values")[0].number("density") / stat.at({-44, 6, 4}), 1, 1e-4);
  EXPECT_NEAR(table("peaks")[0].number("stat") / std::ranges::max(stat.values), 1, 1e-7);
  EXPECT_EQ(table("contours").size(), 10);
  EXPECT_EQ(record["min_p_fwe"], 0.01);
  const double critical = record["thresholds"]["voxel_fwe"];
  EXPECT_EQ(table("clusters")[0].number("volume_mm3"),
            8 * std::ranges::count_if(stat.values, [&](double value) { return value > critical; }));
  EXPECT_NEAR(run("kde @a.txt --permutations 0 --fwhm 9.41928" + box)["bandwidth"][1][1].get<double>(), 16, 1e-4);
}

TEST_F(DensityCommands, FociThatReachIntoARegionStayOutsideItInTheNull) {
  succeed(words("simulate --centres 38 4 2 --covariance 3 --experiments 30 --noise 10 -o @noisy.txt"));
  EXPECT_EQ(run("kde @noisy.txt --sphere 38 4 2 20 --bandwidth 4 --foci all --permutations 99")["min_p_fwe"], 0.01);
}

TEST_F(DensityCommands, ValuesComeInTheOrderOfTheirPoints) {
  file("points.csv", "name,x,y,z\nb,-41,5,5\na,-42,5,5\nb,-43,5,5\n");
  run("kde @a.txt --permutations 0 --at @points.csv" + box);
  EXPECT_EQ(table("values")[1].number("x"), -42);
}

TEST_F(DensityCommands, EveryKindOfRegionKeepsItsFociAndCountsTheRest) {
  file("f.txt", "//Reference=MNI\n//A\n0 0 0\n50 0 0\n//B\n2 2 2\n//C\n-50 0 0\n");
  std::vector<std::uint8_t> labels(27, 7);
  labels[13] = 9;
  file("atlas.nii",
       nifti_bytes(nifti_header({3, 3, 3}, {{{{2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}}}}, DT_UINT8), labels));
  const auto counts = [&](const std::string& region) {
    const Json record = run("kde @f.txt --bandwidth 3 --permutations 0 " + region);
    return std::vector<int>{record["foci_used"], record["experiments_outside_region"], record["grid"]["mask_voxels"]};
  };
  EXPECT_THAT(counts("--box 0 2 0 2 0 2"), ElementsAre(2, 1, 8));
  EXPECT_THAT(counts("--box 0 2 0 2 0 2 --foci all"), ElementsAre(4, 0, 8));
  EXPECT_THAT(counts("--sphere 0 0 0 2"), ElementsAre(1, 2, 7));
  EXPECT_THAT(counts("--mask @atlas.nii"), ElementsAre(2, 1, 27));
  EXPECT_THAT(counts("--atlas @atlas.nii --label 9"), ElementsAre(1, 2, 1));
  EXPECT_THAT(counts("--atlas @atlas.nii --label 7 9 --box 0 9 0 9 0 1"), ElementsAre(1, 2, 9));
  EXPECT_THAT(counts(""), ElementsAre(4, 0, 228483));
  EXPECT_THAT(refused("kde @f.txt --sphere 0 60 0 10"), HasSubstr("the region is empty: none of the 4 foci"));
  EXPECT_THAT(refused("kde @f.txt --box 9 0 0 9 0 9"), HasSubstr("the box is empty"));
  EXPECT_THAT(refused("kde @f.txt --atlas @atlas.nii --label 8"), HasSubstr("no voxel has such a label"));
  EXPECT_THAT(refused("kde @f.txt --box 0 2 0 2 0 2"), HasSubstr("fewer than four"));
}

TEST_F(DensityCommands, AContrastHasSignedMapsThatAgreeWithItsTable) {
  const Json record = run("contrast --a @a.txt --b @b.h5 --method kde --permutations 199 --subsamples 3" + box);
  EXPECT_EQ(record["b"]["experiments"], 60);
  EXPECT_EQ(record["min_p_fwe"], 0.01);

  ASSERT_EQ(table("clusters").size(), 2);
  for (const Record& row : table("clusters")) {
    const int sign = row.at("direction") == "a>b" ? 1 : -1;
    EXPECT_EQ(sign, row.number("y") < 15 ? 1 : -1);
    EXPECT_NEAR(image("stat").at(row.place()), image("density_a").at(row.place()) - image("density_b").at(row.place()),
                1e-10);
    EXPECT_NEAR(image("z_thresholded").at(row.place()), sign * 2.5758, 1e-4);
    EXPECT_NEAR(image("p").at(row.place()), 0.01, 1e-8);
    EXPECT_NEAR(image("logp_desc-size_level-cluster_corr-FWE").at(row.place()), -std::log10(row.number("p_fwe")), 1e-6);
    EXPECT_EQ(image("clusters").at(row.place()), row.number("cluster"));
    EXPECT_EQ(image("stability").at(row.place()), sign);
  }
  EXPECT_EQ(dataset_of(at("out/result.h5"), "null_b_over_a/max_size").size(), 199);
}

TEST_F(DensityCommands, TheLocalTestTakesABandwidthForEachGroup) {
  file("points.txt", "-44 6 4\n");
  const Json record = run(
      "contrast --a @a.txt --b @b.h5 --method kde --test local --bandwidth 6 --bandwidth-b 7 --at @points.txt" + box);
  EXPECT_EQ(record["bandwidth_b"][0][0], 49);
  EXPECT_NEAR(table("values")[0].number("chi2"), std::pow(StoredImage(at("out/z.nii.gz")).at({-44, 6, 4}), 2), 1e-2);
  EXPECT_EQ(table("clusters").size(), 2);
}

TEST_F(DensityCommands, ExperimentsInBothGroupsAreAnErrorUnlessDropped) {
  const std::string both =
      "contrast --a @a.txt @b.h5 --b @b.h5 --select-a study=a*|b1 --method kde --permutations 0" + box;
  std::vector<std::string> line = words(both + " -o @out");
  std::ranges::replace(line, "study=a*|b1", "study = 'a *' or study = 'b 7'");
  EXPECT_THAT(refusal(line), HasSubstr("1 experiment in both groups (\"b 7\")"));
  line.insert(line.end(), {"--overlap", "drop"});
  succeed(line);
  EXPECT_EQ(json_of(at("out/run.json"))["experiments"], 99);
}

TEST_F(DensityCommands, MixturesGivePosteriorsThatAddToOne) {
  run("mixture @a.txt @b.h5" + box);
  const StoredImage posterior(at("out/posterior.nii.gz"));
  ASSERT_EQ(posterior.header->nt, 2);
  const std::size_t voxels = posterior.values.size() / 2;
  for (std::size_t i = 0; i < voxels; ++i) ASSERT_NEAR(posterior.values[i] + posterior.values[voxels + i], 1, 1e-6);
  EXPECT_GT(posterior.at({-44, 4, 4}), 0.99);
  EXPECT_EQ(StoredImage(at("out/labels.nii.gz")).at({-44, 26, 10}), 2);
  EXPECT_EQ(table("classes")[0].number("prior"), 0.4);
  run("mixture @a.txt @b.h5 --terms study=b* study=a*" + box);
  EXPECT_EQ(table("classes")[0].at("foci"), "60");
}

TEST_F(DensityCommands, OutliersRankAWrongLabelAndASwappedSideFirst) {
  std::string text = "study,space,x,y,z,label\n";
  for (int i = 0; i < 120; ++i) {
    text += fmt::format("s{},MNI,{},{},{},{}\n", i, (i % 2 == 0 ? -24 : 24) + i % 7 - 3, -4 + i % 5, -18 + i % 9,
                        i % 2 == 0 ? "Left amygdala" : "right Amygdala");
  }
  file("f.csv", text + "=slip,MNI,25,-3,-15,left amygdala\nwrong,MNI,-40,-70,30,left amygdala\n");
  run("outliers @f.csv");
  const std::vector<Record> rows = table("outliers");
  ASSERT_EQ(rows.size(), 122);
  EXPECT_THAT((std::array{rows[0].at("experiment"), rows[0].at("left_right_slip"), rows[0].at("line")}),
              ElementsAre("wrong", "0", "123"));
  EXPECT_THAT((std::array{rows[1].at("experiment"), rows[1].at("left_right_slip")}), ElementsAre("'=slip", "1"));
  EXPECT_GT(rows[2].number("p"), 0.01);
  EXPECT_THAT(refused("outliers @a.txt"), HasSubstr("no focus has an anatomical label"));
}

TEST_F(DensityCommands, AJobFileRunsItsStepsWithPathsFromItsOwnFolder) {
  file("jobs/job.toml",
       "[[step]]\ncommand = 'kde'\ninputs = ['../a.txt']\noutput = 'one'\nvoxel_size = 4.0\npermutations = 0\n"
       "bandwidth = [[9, 1, 0], [1, 9, 0], [0, 0, 4]]\nkeep-repeats = true\n");
  succeed(words("run @jobs/job.toml"));
  run("kde @a.txt --voxel-size 4 --permutations 0 --bandwidth 9,1,0,9,0,4");
  EXPECT_TRUE(text_of(at("jobs/one/stat.nii.gz")) == text_of(at("out/stat.nii.gz")));
  EXPECT_THAT(refusal(words("run @jobs/job.toml")), HasSubstr("--force"));
  succeed(words("run @jobs/job.toml --force"));
  const auto fault = [&](const char* text) { return refusal({"run", file("bad.toml", text)}); };
  EXPECT_THAT(fault("command = 'ale'\nvoxelsize = 2\n"),
              HasSubstr("bad.toml:2: there is no option \"voxelsize\"; did you mean \"voxel-size\""));
  EXPECT_THAT(fault("command = 'ale'\nforce = 1\n"), HasSubstr("true or false"));
  EXPECT_THAT(fault("command = 'run'\n"), HasSubstr("other than run"));
  EXPECT_THAT(fault("\ncommand = ale\n"), HasSubstr("bad.toml:2: "));
}

TEST_F(DensityCommands, TheShippedSimulationsFindSeparatedGroupsAndNotEqualOnes) {
  for (const auto& [name, fewest, most] :
       {std::tuple("separated", 6, 6), std::tuple("overlapping", 1, 6), std::tuple("null", 0, 0)}) {
    const std::string job = fmt::format("configs/belyk-{}.toml", name);
    std::string text = text_of(METAVOX_SOURCE_DIR "/" + job);
    for (std::size_t at = 0; (at = text.find("voxel-size = 1")) != std::string::npos;) text[at + 13] = '3';
    succeed({"run", file(job, text)});
    int directions = 0;
    for (const char* pair : {"op-tri", "op-orb", "tri-orb"}) {
      const std::string clusters = text_of(at(fmt::format("out/belyk-{}/{}/clusters.tsv", name, pair)));
      for (const char* direction : {"a>b", "b>a"}) directions += clusters.find(direction) != std::string::npos ? 1 : 0;
    }
    EXPECT_THAT(directions, testing::AllOf(testing::Ge(fewest), testing::Le(most))) << name;
  }
}

}  // namespace
}  // namespace metavox::test
