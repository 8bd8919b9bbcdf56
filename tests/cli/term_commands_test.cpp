#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "cli/command_line.hpp"
#include "host/random.hpp"
#include "tests/support/commands.hpp"

namespace metavox::test {
namespace {

/// Ninety experiments: those on fear and on joy report a place each, and those on sums none in particular.
class TermCommands : public Commands<> {
 protected:
  void SetUp() override {
    Random random(1, Stream::simulation);
    std::string text = "experiment,task,space,x,y,z\n";
    for (int i = 0; i < 90; ++i) {
      const std::string start = fmt::format("e{},{},MNI,", i, i < 20 ? "fear" : i < 45 ? "joy" : "sums");
      if (i < 45) text += fmt::format("{}{:.1f},0,0\n", start, (i < 20 ? -20 : 30) + random.normal());
      for (int stray = 0; stray < 3; ++stray)
        text += fmt::format("{}{:.1f},{:.1f},{:.1f}\n", start, 25 * random.normal(), 25 * random.normal(),
                            20 * random.normal());
    }
    file("t.csv", text);
  }

  std::vector<double> stored(const char* name) { return dataset_of(at("out/result.h5"), name); }

  std::vector<std::string> ranking() {
    std::vector<std::string> names;
    for (const Record& row : table("terms")) names.push_back(row.at("term"));
    return names;
  }
};

TEST_F(TermCommands, TheStoredMapsAreThoseOfAContrastOnAnyOrientation) {
  // x and z are exchanged, and one runs backwards. A row is longer than a chunk.
  Affine affine;
  affine.rows = {{{0, 0, -1, 40}, {0, 1, 0, -32}, {1, 0, 0, -32}}};
  file("mask.nii",
       nifti_bytes(nifti_header({64, 64, 70}, affine, DT_UINT8), std::vector<std::uint8_t>(64 * 64 * 70, 1)));
  run("contrast --a @t.csv --select-a joy --b @t.csv --select-b task!=joy --method chi2 --permutations 0 --mask "
      "@mask.nii");
  const StoredImage z = image("z");
  const StoredImage share = image("prob_desc-AgF");
  EXPECT_EQ(run("terms @t.csv --mask @mask.nii --maps 2")["terms"], 3);
  EXPECT_THAT(ranking(), ElementsAre("task=joy", "task=fear", "task=sums"));
  EXPECT_EQ(table("terms")[2].number("volume_mm3"), 0);
  EXPECT_LT(squared_distance(table("terms")[0].place(), {30, 0, 0}), 101);

  EXPECT_THAT(stored("grid/shape"), ElementsAre(64, 64, 70));
  EXPECT_THAT(stored("grid/affine"), ElementsAre(0, 0, -1, 40, 0, 1, 0, -32, 1, 0, 0, -32, 0, 0, 0, 1));
  const std::vector<double> voxels = stored("grid/voxels");
  const std::array maps{stored("maps/z"), stored("maps/active"), stored("maps/significant")};
  const StoredImage top = image("z_thresholded");
  ASSERT_EQ(top.values.size(), 2 * z.values.size());
  const auto first = static_cast<std::size_t>(table("terms")[0].number("row")) * z.values.size();
  for (std::size_t i = 0; i < z.values.size(); ++i) {
    const auto place = static_cast<std::size_t>(voxels[3 * i] + 64 * (voxels[3 * i + 1] + 64 * voxels[3 * i + 2]));
    ASSERT_NEAR(maps[0][first + i], z.values[place], 5e-4);
    ASSERT_NEAR(maps[1][first + i], 25 * share.values[place], 1e-5);
    ASSERT_NEAR(top.values[place], maps[2][first + i] * z.values[place], 1e-5);
  }
}

TEST_F(TermCommands, TheFileIsTheSameOnAnyNumberOfThreads) {
  run("terms @t.csv --voxel-size 4 --correction resample --permutations 99 --threads 1");
  const std::string bytes = text_of(at("out/result.h5"));
  EXPECT_NEAR(table("terms")[0].number("logp_fwe"), 2, 1e-6);
  EXPECT_EQ(table("terms")[2].number("volume_mm3"), 0);
  run("terms @t.csv --voxel-size 4 --correction resample --permutations 99 --threads 3");
  EXPECT_TRUE(text_of(at("out/result.h5")) == bytes);
}

TEST_F(TermCommands, AnOntologysTermsTakeTheirDescendants) {
  file("o.csv",
       "term,parent\nFear,emotion\njoy,emotion\njoy,pleasant\nemotion,mind\npleasant,mind\nawe,emotion\nmind,all\nsums,"
       "all\n");
  const Json record = run("terms @t.csv --ontology @o.csv --voxel-size 6");
  std::map<std::string, double> sizes;
  for (const Record& row : table("terms")) sizes[row.at("term")] = row.number("experiments");
  EXPECT_EQ(sizes, (std::map<std::string, double>{
                       {"Fear", 20}, {"joy", 25}, {"emotion", 45}, {"pleasant", 25}, {"mind", 45}, {"sums", 45}}));
  EXPECT_THAT(record["notes"].dump(), HasSubstr("lacks 1 term of the ontology: \\\"awe"));
  file("cycle.csv", "term,parent\nfear,a\na,b\nb,a\n");
  EXPECT_THAT(refused("terms @t.csv --ontology @cycle.csv"), HasSubstr("is its own ancestor"));
  EXPECT_THAT(refused("terms @t.csv --terms task=fera"), HasSubstr("did you mean"));
  EXPECT_THAT(refused("terms @t.csv --min-experiments 50"), HasSubstr("no term is left"));
  EXPECT_THAT(refused("terms @t.csv --vocabulary words"), HasSubstr("one of: tags"));
}

TEST_F(TermCommands, ARegionAndAMapAreDecodedAsTheTermThatMadeThem) {
  const double active = run("decode @t.csv --sphere -20 0 0 6")["experiments_in_region"];
  const Record first = table("terms")[0];
  EXPECT_EQ(first.at("term"), "task=fear");
  EXPECT_EQ(first.number("in_region"), 20);
  EXPECT_NEAR(first.number("p_term_given_region"), 1 / (1 + (active - 20) / 70), 1e-6);
  EXPECT_NEAR(first.number("logp") - first.number("logp_fdr"), std::log10(3), 1e-4);

  succeed(words(
      "contrast --a @t.csv --select-a joy --b @t.csv --select-b task!=joy --method chi2 --permutations 0 -o @joy"));
  run("decode @t.csv --map @joy/z.nii.gz");
  EXPECT_EQ(ranking()[0], "task=joy");
  EXPECT_NEAR(table("terms")[0].number("r"), 1, 1e-6);
  EXPECT_LT(table("terms")[1].number("r"), 0);
  EXPECT_THAT(refused("decode @t.csv --sphere 0 0 0 200"), HasSubstr("every experiment has a focus in the region"));
  EXPECT_THAT(refused("decode @t.csv"), HasSubstr("give --sphere, --region or --map"));
}

TEST_F(TermCommands, ASignalWhileWritingLeavesNothing) {
  const auto interrupted = [&] {
    clean_up_on_signals();
    Destination(at("out"), Destination::Kind::folder, false).publish([](const Path& staged) {
      write_file(staged / "result.h5", "half");
      kill(getpid(), SIGTERM);
      while (true) pause();
    });
  };
  EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_THAT(listing(), ElementsAre("t.csv"));
}

TEST_F(TermCommands, AFullDiskEndsWithItsCauseAndLeavesNothing) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  for (const rlim_t room : {0, 1 << 16, 1 << 18}) {
    const rlimit small{room, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    const Outcome outcome = metavox(words("terms @t.csv -o @out"));
    setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("File too large"));
    EXPECT_THAT(listing(), ElementsAre("t.csv"));
  }
  std::signal(SIGXFSZ, handler);
}

}  // namespace
}  // namespace metavox::test
