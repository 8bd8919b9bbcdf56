// Job files, shards, and real processes that are killed, starved of disk or started by mpirun.

#include <sys/wait.h>

#include <csignal>
#include <random>
#include <thread>

#include "host/resources.hpp"
#include "io/inputs/built_in.hpp"
#include "tests/support/commands.hpp"

namespace metavox::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// One of each kind of long work.
const std::vector<std::string> analyses{
    "ale @pain.txt --voxel-size 6 --permutations 203 --fail-safe 3 --subsamples 500 --subsample-size 9",
    "contrast --method ale --a @pain.txt --b @other.txt --voxel-size 8 --permutations 203 --cluster-forming 0.05",
    "contrast --method ale --test gingerale --a @pain.txt --b @other.txt --voxel-size 8 --permutations 203",
    "kde @pain.txt --voxel-size 8 --permutations 203",
    "terms @tagged.csv --min-experiments 2",
    "terms @tagged.csv --min-experiments 2 --voxel-size 8 --correction resample --permutations 203"};

class Cluster : public Commands<> {
 protected:
  Cluster() {
    file("pain.txt", example_foci());
    succeed(words("simulate --centres 30 -20 10 --experiments 12 --noise 6 -o @other.txt"));
    // Enough terms for two batches at 2 mm.
    std::string table = "study,x,y,z,space,task\n";
    for (int i = 0; i < 300; ++i)
      table += fmt::format("s{},{},{},{},MNI,t{}\n", i, i % 41 - 20, i % 53 - 30, i % 29, i / 2);
    file("tagged.csv", table);
  }

  /// All but the record of the run and its job, and a report that quotes other notes.
  void expect_same(const std::string& found, const std::string& expected) {
    ASSERT_EQ(listing(found), listing(expected));
    const bool notes_differ =
        json_of(Path(at(found)) / "run.json")["notes"] != json_of(Path(at(expected)) / "run.json")["notes"];
    for (const std::string& name : listing(found)) {
      if (name != "run.json" && name != "job.toml" && !(name == "report.html" && notes_differ)) {
        EXPECT_TRUE(text_of(Path(at(found)) / name) == text_of(Path(at(expected)) / name)) << name;
      }
    }
  }

  /// The real program, through a shell, with its output in the file "log".
  pid_t start(const std::string& line, const std::string& launcher = "exec") {
    const std::string command =
        fmt::format("{} '{}' '{}' >'{}' 2>&1", launcher, METAVOX_PROGRAM, join(words(line), "' '"), at("log"));
    const pid_t child = fork();
    if (child == 0) {
      for (const int number : {SIGINT, SIGTERM, SIGUSR1}) std::signal(number, SIG_DFL);
      _exit(execl("/bin/sh", "sh", "-c", command.c_str(), nullptr));
    }
    return child;
  }

  /// Its exit status, or the negated number of the signal that ended it.
  static int end_of(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  static void await(const std::function<bool()>& holds) {
    for (int i = 0; i < 12'000 && !holds(); ++i) std::this_thread::sleep_for(5ms);
  }

  std::size_t saved_files() {
    const auto is_saved = [](const std::string& name) { return name.ends_with(".h5"); };
    return fs::exists(at("out.checkpoint")) ? std::ranges::count_if(listing("out.checkpoint"), is_saved) : 0;
  }

  /// A run that no test waits for. Asks it to save until it has.
  pid_t start_endless(const std::string& more = "") {
    const pid_t child = start("ale @pain.txt --voxel-size 8 --permutations 20000000 --threads 1 -o @out " + more);
    await([&] { return fs::exists(at(".out.metavox-lock")); });
    await([&] { return kill(child, SIGUSR1) != 0 || saved_files() > 0; });
    return child;
  }

  std::string log() { return text_of(at("log")); }
};

TEST_F(Cluster, FiveShardsMergeIntoTheSameBytes) {
  for (const std::string& analysis : analyses) {
    SCOPED_TRACE(analysis);
    succeed(words(analysis + " --threads 1 --force -o @plain"));
    for (int i = 5; i > 0; --i)
      succeed(words(fmt::format("{} --shard {}/5 -o @{}", analysis, i, i == 2 ? "apart" : "shards")));
    EXPECT_EQ(run("merge @shards @apart/shard-2-of-5")["resumed"], true);
    expect_same("out", "plain");
    for (const char* name : {"shards", "apart"}) fs::remove_all(at(name));
  }
}

TEST_F(Cluster, MergeNamesMissingRepeatedAndMismatchedShards) {
  const std::string analysis = "ale @pain.txt --voxel-size 8 --permutations 50 ";
  for (const std::string more : {"1/6 -o @a", "2/6 -o @a", "2/6 -o @b", "3/6 -o @a --seed 2", "4/5 -o @a", "6/6 -o @a"})
    succeed(words(fmt::format("{}--shard {}", analysis, more)));
  fs::remove(at("a/shard-6-of-6/shard.json"));
  EXPECT_THAT(refused("merge @a @b"),
              testing::AllOf(HasSubstr("b/shard-2-of-6: repeats shard 2"), HasSubstr("--seed was 1, and is 2"),
                             HasSubstr("it is one of 5, not of 6"), HasSubstr("shard-6-of-6: has not finished"),
                             HasSubstr("missing of the 6 shards: 3,4,5,6")));
  EXPECT_THAT(refused(analysis + "--shard 0/4"), HasSubstr("I from 1 to N"));
}

TEST_F(Cluster, AFinishedNullIsExtendedAndNoOtherRunIs) {
  for (const std::string& analysis : {analyses[0], analyses[1], analyses[5]}) {
    const std::string fewer = std::string(analysis).replace(analysis.find("203"), 3, "120");
    succeed(words(analysis + " --force -o @plain"));
    run(fewer);
    succeed(words(analysis + " --resume -o @out"));
    EXPECT_EQ(json_of(at("out/run.json"))["resumed"], true);
    expect_same("out", "plain");
    EXPECT_THAT(succeed(words(analysis + " --resume -o @out")), HasSubstr("is finished already"));
    EXPECT_THAT(refusal(words(fewer + " --resume -o @out")), HasSubstr("--permutations was 203, and is 120"));
    for (const char* dry : {"", " --dry-run"})
      EXPECT_THAT(refusal(words(analysis + " --seed 5 --resume -o @out" + dry)), HasSubstr("--seed was 1, and is 5"));
  }
  file("tagged.csv", text_of(at("tagged.csv")) + "s1,0,0,0,MNI,t0\n");
  EXPECT_THAT(refusal(words(analyses[5] + " --resume -o @out")), HasSubstr("the input differs in \"tagged.csv\""));
  run(analyses[1]);
  EXPECT_THAT(refusal(words("contrast --method ale --b @pain.txt --a @other.txt --voxel-size 8 --permutations 203 "
                            "--cluster-forming 0.05 --resume -o @out")),
              HasSubstr("in another order, or to other options"));
}

TEST_F(Cluster, FiftyKillsAtRandomMomentsEachResumeToTheSameBytes) {
  const std::vector<std::string> kinds{
      "ale @pain.txt --voxel-size 4 --permutations 5000",
      "contrast --method ale --a @pain.txt --b @other.txt --voxel-size 8 --permutations 12000 --cluster-forming 0.05",
      "factor nmf @pain.txt --voxel-size 8 -k 3 --restarts 1"};
  std::vector<double> seconds;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const Stopwatch watch;
    ASSERT_EQ(end_of(start(fmt::format("{} --checkpoint-every 0 -o @plain{}", kinds[i], i))), 0) << log();
    seconds.push_back(watch.seconds());
  }
  std::mt19937 random(1);
  for (int kills = 0, tries = 0; kills < 50; ++tries) {
    const std::size_t kind = tries % kinds.size();
    const std::string line = kinds[kind] + " --resume -o @out";
    const pid_t child = start(line + " --checkpoint-every 0");
    std::this_thread::sleep_for(
        std::chrono::duration<double>(seconds[kind] * std::uniform_real_distribution()(random)));
    kill(child, SIGKILL);
    if (end_of(child) == -SIGKILL)
      ++kills;
    else
      seconds[kind] *= 0.9;
    succeed(words(line));
    expect_same("out", fmt::format("plain{}", kind));
    fs::remove_all(at("out"));
    ASSERT_THAT(listing(), testing::Each(testing::Not(testing::AnyOf(HasSubstr("out"), HasSubstr("partial")))));
  }
}

TEST_F(Cluster, ResumingAFinishedRunClearsWhatAKillLeftOfItsCheckpoint) {
  const std::string analysis = "ale @pain.txt --voxel-size 8 --permutations ";
  run(analysis + "50");
  const auto is_kept = [&] {
    EXPECT_THAT(succeed(words(analysis + "50 --resume -o @out")), HasSubstr("is finished already"));
    return fs::remove_all(at("out.checkpoint")) > 0;
  };
  for (const auto& [name, kept] : {std::pair("", false), {"checkpoint.json.0a.partial", false}, {"notes.txt", true}}) {
    fs::create_directory(at("out.checkpoint"));
    if (*name != '\0') file(std::string("out.checkpoint/") + name, "text");
    EXPECT_EQ(is_kept(), kept) << name;
  }
  // A shard's folder is a checkpoint.
  for (const auto& [more, kept] : {std::pair("40", false), {"50", false}, {"60", true}, {"50 --seed 2", true}}) {
    succeed(words(analysis + more + " --shard 1/1 -o @shards"));
    fs::rename(at("shards/shard-1-of-1"), at("out.checkpoint"));
    EXPECT_EQ(is_kept(), kept) << more;
  }
}

TEST_F(Cluster, SignalsSaveAndTwoRunsCannotShareAFolder) {
  for (const int number : {SIGTERM, SIGINT}) {
    const pid_t child = start_endless();
    EXPECT_THAT(refused("ale @pain.txt"), HasSubstr("another run is writing it"));
    const auto size = [&] { return fs::file_size(at("out.checkpoint/" + listing("out.checkpoint").back())); };
    await([&] { return listing("out.checkpoint").size() == 2; });
    kill(child, number);
    EXPECT_EQ(end_of(child), -number);
    EXPECT_GT(size(), 0);
    EXPECT_THAT(listing(), ElementsAre("log", "other.txt", "out.checkpoint", "pain.txt", "tagged.csv"));
    EXPECT_THAT(refusal(words("ale @pain.txt --voxel-size 9 -o @out")), HasSubstr("--voxel-size was 8.0, and is 9.0"));
    run("ale @pain.txt --voxel-size 9 --permutations 0");
    EXPECT_FALSE(fs::exists(at("out.checkpoint")));
    fs::remove_all(at("out"));
  }
}

TEST_F(Cluster, NoDamagedFileIsTakenForAGoodOne) {
  const std::string analysis = "ale @pain.txt --voxel-size 8 --permutations 400";
  succeed(words(analysis + " -o @plain"));
  for (const char* shard : {"1/2", "2/2"}) succeed(words(analysis + " -o @shards --shard " + shard));
  const std::string name = "shards/shard-2-of-2/" + listing("shards/shard-2-of-2")[2];
  const std::string sound = text_of(at(name));
  std::mt19937 random(2);
  int noticed = 0;
  for (int i = 0; i < 20; ++i) {
    std::string damaged = sound;
    i % 4 == 0 ? damaged.resize(random() % sound.size()) : void(damaged[random() % sound.size()] ^= 4);
    file(name, damaged);
    noticed += run("merge @shards")["notes"].dump().find("is damaged") != std::string::npos ? 1 : 0;
    expect_same("out", "plain");
  }
  EXPECT_GT(noticed, 10);
}

TEST_F(Cluster, AFullDiskLeavesItsCauseAndAUsableCheckpoint) {
  const std::string analysis = "ale @pain.txt --voxel-size 8 --permutations 30000 --threads 1";
  succeed(words(analysis + " -o @plain"));
  EXPECT_EQ(end_of(start(analysis + " --checkpoint-every 0 -o @out", "ulimit -f 1000; exec")), 1);
  EXPECT_THAT(log(), HasSubstr("File too large"));
  succeed(words(analysis + " --resume -o @out"));
  EXPECT_EQ(json_of(at("out/run.json"))["resumed"], true);
  expect_same("out", "plain");
}

TEST_F(Cluster, TermsResumeFromTheResultThatWasBeingWritten) {
  const std::string& analysis = analyses[4];
  succeed(words(analysis + " -o @plain"));
  // In blocks of 512 bytes: room for the first batch of maps only.
  const std::string limit = fmt::format("ulimit -f {}; exec", fs::file_size(at("plain/result.h5")) / 512 * 3 / 4);
  for (const bool damages : {false, true}) {
    ASSERT_EQ(end_of(start(analysis + " --checkpoint-every 0 -o @out", limit)), 1) << log();
    ASSERT_EQ(saved_files(), 1);
    const std::string link = "out.checkpoint/" + listing("out.checkpoint")[1];
    EXPECT_LT(fs::file_size(at("out.checkpoint/" + listing("out.checkpoint")[2])), fs::file_size(at(link)) / 10);
    if (damages) file(link, std::string(fs::file_size(at(link)), '\0'));
    succeed(words(analysis + " --resume -o @out"));
    EXPECT_EQ(json_of(at("out/run.json"))["resumed"], !damages);
    expect_same("out", "plain");
    fs::remove_all(at("out"));
  }
}

class Ranks : public Cluster {
 protected:
  void SetUp() override {
    if (!fs::exists(Path(METAVOX_PROGRAM).parent_path() / "libmetavox-mpi.so")) GTEST_SKIP() << "built without MPI";
  }

  /// On loopback only.
  static std::string mpirun(int ranks) {
    return fmt::format(
        "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo "
        "exec mpirun --allow-run-as-root --oversubscribe -n {}",
        ranks);
  }
};

TEST_F(Ranks, ThreeGiveTheSameBytesAsOne) {
  for (const std::string& analysis : analyses) {
    SCOPED_TRACE(analysis);
    succeed(words(analysis + " --threads 2 --force -o @plain"));
    ASSERT_EQ(end_of(start(analysis + " --force -o @out", mpirun(3))), 0) << log();
    EXPECT_EQ(json_of(at("out/run.json"))["ranks"], 3);
    EXPECT_EQ(log().find("Wrote"), log().rfind("Wrote"));
    expect_same("out", "plain");
  }
}

TEST_F(Ranks, FactorizeTheirOwnRowsAndFollowAJobsSteps) {
  const std::vector<std::string> cases{
      "method='svd'\ninputs='pain.txt'\nvoxel-size=6", "method='nmf'\ninputs='pain.txt'\nweights='paper'\nrestarts=1",
      "method='kmeans'\ninputs='m.h5'\nunit-rows=true", "method='ica'\ninputs='m.h5'\nmemory=1e-4",
      "method='nmf'\ninputs='m.h5'\nloss='kl'\nrestarts=1"};
  std::string job =
      "[defaults]\ncomponents=3\n[[step]]\ncommand='voxelize'\ninputs='pain.txt'\nvoxel-size=8\noutput='m.h5'\n";
  for (std::size_t i = 0; i < cases.size(); ++i)
    job += fmt::format("[[step]]\ncommand='factor'\n{}\noutput='f/{}'\n", cases[i], i);
  file("job.toml", job);
  ASSERT_EQ(end_of(start("run @job.toml", mpirun(3))), 0) << log();
  fs::rename(at("f"), at("shared"));
  succeed(words("run @job.toml --force"));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto loadings = [&](const char* folder) {
      return dataset_of(at(fmt::format("{}/{}/result.h5", folder, i)), "loadings/c2");
    };
    EXPECT_THAT(loadings("shared"),
                testing::Pointwise(testing::DoubleNear(0.01 * std::ranges::max(loadings("f"))), loadings("f")))
        << cases[i];
  }
}

TEST_F(Ranks, AFaultIsToldOnceAndADeadRankLeavesACheckpoint) {
  EXPECT_EQ(end_of(start("ale @none.txt -o @out", mpirun(3))), 2);
  EXPECT_THAT(log(), HasSubstr("cannot be read"));
  EXPECT_EQ(log().find("cannot be read"), log().rfind("cannot be read"));

  const std::string analysis = "ale @pain.txt --voxel-size 8 --permutations 150000";
  // Each rank leaves its process number in a file.
  const pid_t launcher =
      start(analysis + " --checkpoint-every 0 -o @out",
            mpirun(2) + fmt::format(R"( sh -c 'echo $$ >{}$OMPI_COMM_WORLD_RANK; exec "$@"' sh)", at("rank")));
  await([&] { return saved_files() > 0; });
  kill(std::stoi(text_of(at("rank1"))), SIGKILL);
  EXPECT_NE(end_of(launcher), 0);
  EXPECT_THAT(log(), HasSubstr("signal 9"));
  succeed(words(analysis + " --resume -o @out"));
  EXPECT_EQ(json_of(at("out/run.json"))["resumed"], true);
  succeed(words(analysis + " -o @plain"));
  expect_same("out", "plain");
}

using JobFiles = Cluster;

TEST_F(JobFiles, EveryResultRecordsTheJobThatRepeatsIt) {
  succeed(words("kde @pain.txt --voxel-size 8 --box -60 0 -40 40 0 40 --permutations 0 -o @left"));
  file("job.toml",
       "command='mkda'\ninputs='pain.txt'\nselect='mask(\"left/"
       "stat.nii.gz\")'\nweighted=true\nradius=12.345678901\nvoxel-size=8\npermutations=20\noutput='deep/er/out'\n");
  succeed(words("run @job.toml"));
  succeed(words("run @deep/er/out/job.toml @left/job.toml"));
  expect_same("deep/er/out-again", "deep/er/out");
  expect_same("left-again", "left");
}

TEST_F(JobFiles, TheExamplesRunAndTheirStepsShareTheirInput) {
  for (const char* folder : {"configs", "data"}) fs::copy(Path(METAVOX_SOURCE_DIR) / folder, at(folder));
  for (const std::string& name : listing("configs"))
    EXPECT_THAT(succeed(words("run --dry-run @configs/" + name)), HasSubstr("would take about"));
  EXPECT_FALSE(fs::exists(at("out")));
  succeed(words("run @configs/pain.toml @configs/pain-sweep.toml"));
  EXPECT_THAT(listing("out/pain-sweep"), ElementsAre("ale", "nmf", "svd"));
  EXPECT_EQ(listing("out/pain-sweep/ale").size(), 4);
  const Json swept = json_of(at("out/pain-sweep/ale/correction-mass_fwhm-15/run.json"));
  const Json alone = json_of(
      (succeed(words(
           "ale @configs/../data/pain.txt --voxel-size 4 --permutations 1000 --fwhm 15 --correction mass -o @plain")),
       at("plain/run.json")));
  expect_same("out/pain-sweep/ale/correction-mass_fwhm-15", "plain");
  for (const char* key : {"inputs", "notes"}) EXPECT_EQ(swept[key], alone[key]);
}

TEST_F(JobFiles, AStepSeesAFileThatAnEarlierOneReplaced) {
  const std::string check = "[[step]]\ncommand='check'\ninputs='other.txt'\n";
  file("job.toml",
       check + "[[step]]\ncommand='simulate'\ncentres=[0,0,0]\nexperiments=77\noutput='other.txt'\nforce=true\n" +
           check);
  const std::string out = succeed(words("run @job.toml"));
  EXPECT_THAT(out.substr(out.find('\n', out.find("Wrote"))), HasSubstr("77"));
}

TEST_F(JobFiles, ResumingReplacesNothingButWhatTheJobItselfMade) {
  file("job.toml",
       "[defaults]\ninputs='pain.txt'\n[[step]]\ncommand='export'\noutput='notes.txt'\n[[step]]\ncommand='related'"
       "\nvoxel-size=8\noutput='near'\n");
  for (int i = 0; i < 2; ++i) succeed(words("run @job.toml --resume"));
  succeed(words("related @pain.txt --voxel-size 9 --force -o @near"));
  EXPECT_THAT(refusal(words("run @job.toml --resume")), HasSubstr("near: exists already"));
  file("notes.txt", "precious");
  EXPECT_THAT(refusal(words("run @job.toml --resume")), HasSubstr("notes.txt: exists already"));
  EXPECT_EQ(text_of(at("notes.txt")), "precious");

  file("job.toml",
       "command='export'\ninputs='pain.txt'\noutput='{inputs}.tsv'\nforce=true\nsweep.inputs=['pain.txt', "
       "'pain.csv']\n");
  EXPECT_THAT(refusal(words("run @job.toml --force")), HasSubstr("an earlier step or case writes"));
  fs::create_directory(at("out.checkpoint"));
  file("out.checkpoint/job.toml", "someone else's");
  EXPECT_THAT(refused("ale @pain.txt --permutations 0"), HasSubstr("holds something else"));
  EXPECT_THAT(refusal(words("ale @pain.txt --shard 1/2 -o @near")), HasSubstr("holds a finished result"));
}

TEST_F(JobFiles, FaultsHaveTheirLineAndASuggestion) {
  const std::string step = "[[step]]\ncommand='ale'\ninputs='pain.txt'\noutput='a'\n";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {step + "sweep.fwhn=[8]\n", "job.toml:5: there is no option \"fwhn\"; did you mean \"fwhm\""},
           {step + "sweep.fwhm=8\n", "needs a list"},
           {step + "sweep.fwhm=[8,900]\n", "--fwhm is a number from"},
           {"[defaults]\nsed=2\n" + step, "job.toml:2: there is no option \"sed\"; did you mean \"seed\""},
           {"[default]\n" + step, "did you mean \"defaults\""},
           {step + step, "job.toml:5: an earlier step or case writes"}}) {
    file("job.toml", text);
    EXPECT_THAT(refusal(words("run @job.toml")), HasSubstr(message));
    EXPECT_FALSE(fs::exists(at("a")));
  }
}

TEST_F(JobFiles, ADryRunChecksAndForeseesWithoutTheWork) {
  EXPECT_THAT(succeed(words("ale @pain.txt --permutations 20000000 --threads 1 --dry-run -o @new/out")),
              testing::ContainsRegex("would take about [0-9.]+ (min|h) and 2\\.[0-9]+ GB"));
  EXPECT_FALSE(fs::exists(at("new")));
  file("bad.txt", "// Reference=MNI\n// a\n// Subjects=9\n1 2 three\n");
  EXPECT_THAT(refused("ale @bad.txt --dry-run"), HasSubstr("bad.txt:4"));
}

}  // namespace
}  // namespace metavox::test
