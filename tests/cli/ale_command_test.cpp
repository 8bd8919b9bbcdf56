#include <sys/resource.h>

#include <csignal>
#include <sstream>

#include "cli/progress.hpp"
#include "tests/support/images.hpp"
#include "tests/support/results.hpp"

namespace metavox::test {
namespace {

class AleCommand : public InScratch {
 protected:
  /// The words of a quick run of the example.
  std::vector<std::string> with(std::vector<std::string> words, const std::string& out = "out") {
    words.insert(words.begin(), {"ale", pain, "-o", at(out), "--permutations", "200"});
    return words;
  }

  /// A cube of 15 voxels around the right insula.
  std::string insula_mask(const Affine& axes, int code = NIFTI_XFORM_MNI_152) {
    Affine affine = axes;
    const Vec3 middle = axes({7, 7, 7});
    for (int i = 0; i < 3; ++i) affine.rows[i][3] = Vec3{38, 4, 2}[i] - middle[i];
    nifti_1_header header = nifti_header({15, 15, 15}, affine, DT_UINT8);
    header.sform_code = static_cast<short>(code);
    return file("mask.nii", nifti_bytes(header, std::vector<std::uint8_t>(3375, 1)));
  }

  std::string pain = file("pain.txt", succeed({"example"}));
};

TEST_F(AleCommand, WritesMapsThatAgreeWithItsTableAndThresholds) {
  EXPECT_THAT(succeed(with({})), HasSubstr("ALE of 21 experiments with 267 foci"));
  EXPECT_THAT(
      listing("out"),
      ElementsAre("cluster_peaks.tsv", "clusters.nii.gz", "clusters.tsv", "contributions.tsv", "job.toml",
                  "logp_desc-mass_level-cluster_corr-FWE.nii.gz", "logp_desc-size_level-cluster_corr-FWE.nii.gz",
                  "logp_level-voxel_corr-FWE.nii.gz", "methods.txt", "p.nii.gz", "report.html", "result.h5",
                  "resume.h5", "run.json", "stat.nii.gz", "z.nii.gz", "z_thresholded.nii.gz"));
  const Json run = json_of(at("out/run.json"));
  EXPECT_EQ(run["inputs"][0]["sha256"], sha256_of_file(pain));
  EXPECT_EQ(run["min_p_fwe"], 1.0 / 201);
  const auto image = [&](const std::string& name) { return StoredImage(at("out/" + name + ".nii.gz")).values; };
  const auto stat = image("stat");
  const auto p = image("p");
  const auto z = image("z");
  const auto kept = image("z_thresholded");
  const auto labels = image("clusters");
  const auto by_voxel = image("logp_level-voxel_corr-FWE");
  const auto by_size = image("logp_desc-size_level-cluster_corr-FWE");
  const double forming = run["thresholds"]["cluster_forming"];
  const double voxel_fwe = run["thresholds"]["voxel_fwe"];
  for (std::size_t i = 0; i < stat.size(); ++i) {
    ASSERT_EQ(p[i]<0.001, stat[i]> forming);
    ASSERT_NEAR(std::erfc(z[i] / std::sqrt(2)) / 2, std::min(p[i], 0.5), 1e-5 * p[i]);
    ASSERT_EQ(by_voxel[i] > -std::log10(0.05), stat[i] > voxel_fwe);
    ASSERT_EQ(by_size[i] > -std::log10(0.05), labels[i] > 0);
    ASSERT_EQ(kept[i], labels[i] > 0 ? z[i] : 0);
  }
  const std::vector<double> volumes = dataset_of(at("out/result.h5"), "clusters/volume_mm3");
  ASSERT_EQ(volumes.size(), run["clusters"]);
  for (std::size_t i = 0; i < volumes.size(); ++i) {
    EXPECT_EQ(8 * std::ranges::count(labels, i + 1), volumes[i]);
    EXPECT_GT(volumes[i], run["thresholds"]["cluster_size_mm3"].get<double>());
  }
  EXPECT_THAT(text_of(at("out/clusters.tsv")),
              testing::ContainsRegex("^cluster\tvolume_mm3\tp_fwe\tcentre_x\tcentre_y\tcentre_z\tx\ty\tz\tstat\tz_"
                                     "value\tp_low\tp_high\tlabel[^\n]*\n"
                                     "1\t6448\t0.0049751244\t[^\n]*\t38\t4\t2\t0.034118"));
}

TEST_F(AleCommand, WithoutPermutationsWritesUncorrectedMapsOnly) {
  succeed({"ale", pain, "-o", at("out"), "--permutations", "0"});
  EXPECT_THAT(listing("out"), ElementsAre("job.toml", "methods.txt", "p.nii.gz", "report.html", "result.h5",
                                          "resume.h5", "run.json", "stat.nii.gz", "z.nii.gz"));
}

TEST_F(AleCommand, WithoutAClusterWritesAnEmptyTable) {
  succeed(with({"--cluster-forming", "1e-12"}));
  EXPECT_EQ(json_of(at("out/run.json"))["min_p_fwe"], 1);
  EXPECT_EQ(std::ranges::count(text_of(at("out/clusters.tsv")), '\n'), 1);
}

TEST_F(AleCommand, DependsOnTheSeedAndNotOnTheThreads) {
  succeed(with({"--threads", "1"}, "one"));
  succeed(with({"--threads", "5"}, "five"));
  succeed(with({"--seed", "2"}, "other"));
  for (const char* name : {"/result.h5", "/z.nii.gz"})
    EXPECT_TRUE(text_of(at("one") + name) == text_of(at("five") + name));
  EXPECT_NE(dataset_of(at("one/result.h5"), "null/max_stat"), dataset_of(at("other/result.h5"), "null/max_stat"));
}

TEST_F(AleCommand, GivesTheSameNullHoweverTheMaskIsStored) {
  succeed(with({"--mask", insula_mask({{{{2, 0, 0, 0}, {0, 3, 0, 0}, {0, 0, 1.5, 0}}}})}, "upright"));
  succeed(with({"--mask", insula_mask({{{{0, 0, -2, 0}, {3, 0, 0, 0}, {0, -1.5, 0, 0}}}})}, "turned"));
  EXPECT_TRUE(text_of(at("upright/result.h5")) == text_of(at("turned/result.h5")));
}

TEST_F(AleCommand, GivesTheSameDensityOnAnObliqueGrid) {
  succeed(with({"--mask", insula_mask({{{{0.8, -0.6, 0, 0}, {0.6, 0.8, 0, 0}, {0, 0, 1, 0}}}})}, "oblique"));
  succeed(with({"--mask", insula_mask({})}, "upright"));
  const Vec3 in_both{42, 7, 3};
  EXPECT_NEAR(StoredImage(at("oblique/stat.nii.gz")).at(in_both) / StoredImage(at("upright/stat.nii.gz")).at(in_both),
              1, 5e-4);
}

TEST_F(AleCommand, ResamplesAShearedMaskOnlyOnRequest) {
  const std::string mask = insula_mask({{{{2, 0.5, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}}}});
  EXPECT_THAT(refusal(with({"--mask", mask})), HasSubstr("sheared"));
  succeed(with({"--mask", mask, "--voxel-size", "1"}));
  EXPECT_EQ(json_of(at("out/run.json"))["grid"]["mask_voxels"], 3375 * 8);
}

TEST_F(AleCommand, DoesNotGuessAtAMaskMarkedTalairach) {
  const std::string mask = insula_mask({}, NIFTI_XFORM_TALAIRACH);
  EXPECT_THAT(refusal(with({"--mask", mask})), HasSubstr("--mask-space"));
  succeed(with({"--mask", mask, "--mask-space", "mni"}));
  EXPECT_EQ(StoredImage(at("out/stat.nii.gz")).header->sform_code, NIFTI_XFORM_MNI_152);
}

TEST_F(AleCommand, JoinsFilesOfBothSpacesInEitherOutputSpace) {
  const std::string mni = file("mni.txt", "// Reference=MNI\n// A\n// Subjects=20\n40 -60 30\n");
  const std::string talairach =
      file("tal.txt", "// Reference=Talairach\n// B\n// Subjects=20\n35.9957 -60.208 26.4485\n");
  succeed({"ale", mni, talairach, "-o", at("mni"), "--permutations", "0"});
  succeed({"ale", mni, talairach, "-o", at("tal"), "--permutations", "0", "--output-space", "talairach"});
  EXPECT_NEAR(StoredImage(at("mni/stat.nii.gz")).at({40, -60, 30}), 0.016739, 1e-5);
  const StoredImage in_talairach(at("tal/stat.nii.gz"));
  EXPECT_EQ(in_talairach.header->qform_code, NIFTI_XFORM_TALAIRACH);
  EXPECT_EQ(in_talairach.mm(std::ranges::max_element(in_talairach.values) - in_talairach.values.begin()),
            (Vec3{36, -60, 26}));
}

TEST_F(AleCommand, RefusesBadUsageAndInputWithoutLeavingAnything) {
  EXPECT_THAT(refusal(with({"--voxel-size", "0.1"})), HasSubstr("from 0.25 to 20"));
  EXPECT_THAT(refusal(with({"--voxel-size", "nan"})), HasSubstr("from 0.25 to 20"));
  EXPECT_THAT(refusal(with({"--voxel-size", "12"})), HasSubstr("too coarse"));
  EXPECT_THAT(refusal(with({"--space", "native"})), HasSubstr("one of mni, talairach"));
  EXPECT_THAT(refusal(with({"--device", "cuda:99"})), HasSubstr("no usable GPU"));
  EXPECT_THAT(refusal(with({"--mask", pain})), HasSubstr("not a NIfTI file"));
  EXPECT_THAT(refusal(with({"--colour"})), HasSubstr("--colour"));
  EXPECT_THAT(refusal({"ale", pain}), HasSubstr("--output DIR is required"));
  file("pain.txt", "// Reference=MNI\n// A\n// Subjects=9\n1 2\n1 2 3\n4 5 x\n");
  EXPECT_THAT(refusal(with({})), testing::AllOf(HasSubstr("pain.txt:4: "), HasSubstr("pain.txt:6: ")));
  EXPECT_THAT(listing(), ElementsAre("pain.txt"));
}

TEST_F(AleCommand, KeepsTheEarlierResultWhenWritingFails) {
  succeed(with({}));
  const std::string before = text_of(at("out/run.json"));
  EXPECT_THAT(refusal(with({})), HasSubstr("--force"));

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100'000, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const Outcome outcome = metavox(with({"--force"}));
  setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("could not write stat.nii.gz: File too large"));
  EXPECT_EQ(text_of(at("out/run.json")), before);
  EXPECT_THAT(listing(), ElementsAre("out", "out.checkpoint", "pain.txt"));
}

TEST(ReferenceCommand, PrintsThePageInTheDocs) {
  EXPECT_EQ(succeed({"reference"}), text_of(METAVOX_SOURCE_DIR "/docs/commands.md"))
      << "Run: build/metavox reference > docs/commands.md";
}

TEST(DevicesCommand, ListsTheCpuAndSpeaksOfCuda) {
  EXPECT_THAT(succeed({"devices"}), testing::ContainsRegex("^cpu .*thread.*\ncuda"));
}

TEST(ProgressDisplay, IsABarOnATerminalAndRareLinesInALog) {
  const auto shown = [](bool terminal) {
    std::ostringstream stream;
    ProgressDisplay display(stream, terminal);
    for (const auto& [done, now] :
         {std::pair(0, 5.0), std::pair(1, 5.01), std::pair(25, 15.0), std::pair(26, 15.05), std::pair(100, 45.0)}) {
      display.update("Work", done, 100, now);
    }
    return stream.str();
  };
  EXPECT_EQ(shown(false), "Work:  25%  25 of 100, 30 s left\n");
  EXPECT_EQ(shown(true), "\rWork [=======                       ]  25%  25 of 100, 30 s left\x1b[K\r\x1b[K");
}

}  // namespace
}  // namespace metavox::test
