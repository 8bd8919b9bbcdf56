// Saving, resuming and sharing work, with checkpoints in memory.

#include "host/cluster/stage.hpp"
#include "host/factor/survey.hpp"
#include "host/inference/permutations.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/matrices.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

struct Killed {};

/// Saves at every chance, and ends the run after so many saves.
class Mortal final : public Checkpoints {
 public:
  Mortal(std::multimap<std::string, WorkRecord>& disk, int saves) : disk_(disk), saves_left_(saves) {}

  std::string begin(const std::string& kind) override { return kind + std::to_string(++stages_[kind]); }
  void end() override {}
  [[nodiscard]] bool has(const std::string& name) const override { return disk_.contains(name); }
  [[nodiscard]] bool is_due() const override { return true; }
  [[nodiscard]] bool is_long() const override { return false; }
  void keep(const std::string& name, WorkRecord record, bool /*in_result*/) override {
    disk_.emplace(name, std::move(record));
  }

  std::vector<WorkRecord> load(const std::string& name) override {
    std::vector<WorkRecord> found;
    for (auto [entry, last] = disk_.equal_range(name); entry != last; ++entry)
      found.push_back(WorkRecord::unpacked(entry->second.packed()));
    return found;
  }

  void save(const std::string& name, const WorkRecord& record, Kind kind) override {
    if (kind == Kind::whole) disk_.erase(name);
    disk_.emplace(name, record);
    if (--saves_left_ <= 0) throw Killed();
  }

 private:
  std::multimap<std::string, WorkRecord>& disk_;
  std::map<std::string, int> stages_;
  int saves_left_;
};

/// Runs it again and again, each attempt getting one save further, and returns what the last gives.
auto after_kills(const auto& run) {
  std::multimap<std::string, WorkRecord> disk;
  for (int attempt = 1;; ++attempt) {
    try {
      auto result = run(Resources{.checkpoints = std::make_shared<Mortal>(disk, attempt)});
      EXPECT_GT(attempt, 1);
      return result;
    } catch (const Killed&) {
      continue;
    }
  }
}

TEST(Resuming, EverySolverEndsOnTheSameBits) {
  const Dense values = random_dense(90, 120, 1, 0);
  for (const FactorOptions& options : std::vector<FactorOptions>{{FactorMethod::svd, {5}},
                                                                 {FactorMethod::nmf, {.components = 4, .restarts = 2}},
                                                                 {FactorMethod::nmf, {3, 30}, false, Loss::kl},
                                                                 {FactorMethod::ica, {3, 30}},
                                                                 {FactorMethod::kmeans, {6}}}) {
    const auto run = [&](const Resources& resources) {
      const Workspace space(resources, 0);
      const Factors factors = factorize(space, sparse_operator(space, sparse_of(values)), options);
      return std::tuple(factors.loadings.values, factors.model.components.values, factors.errors, factors.converged);
    };
    EXPECT_TRUE(after_kills(run) == run({})) << static_cast<int>(options.method);
  }
}

TEST(Resuming, ASurveyOfManyShortFitsDoesNoneTwice) {
  const SparseRows values = sparse_of(random_dense(40, 30, 1, 0));
  std::vector<std::uint32_t> studies(40);
  std::iota(studies.begin(), studies.end(), 0);
  int halves_made = 0;
  const auto run = [&](const Resources& resources) {
    const Workspace space(resources, 0);
    const Operator matrix = sparse_operator(space, values);
    const auto part = [&](const std::vector<ScaledRow>& rows) {
      ++halves_made;
      return picked(space, matrix, rows);
    };
    const RankQuality last = survey_ranks(space, matrix, part, studies, {FactorMethod::nmf, {.restarts = 2}},
                                          std::vector<std::size_t>{2, 3}, 3)
                                 .back();
    return std::pair(last.error, last.stability);
  };
  const std::pair expected = run({});
  EXPECT_EQ(after_kills(run), expected);
  std::multimap<std::string, WorkRecord> disk;
  run({.checkpoints = std::make_shared<Mortal>(disk, INT_MAX)});
  halves_made = 0;
  EXPECT_EQ(run({.checkpoints = std::make_shared<Mortal>(disk, 1)}), expected);
  EXPECT_EQ(halves_made, 0);
}

/// Counts how often each permutation is run.
class Counting final : public NullWorker {
 public:
  [[nodiscard]] std::size_t min_batch() const override { return 7; }
  [[nodiscard]] bool keeps_counts() const override { return true; }
  [[nodiscard]] std::vector<std::uint32_t> counts() const override { return runs_; }

  void run(std::uint64_t first, std::span<NullSummary> summaries) override {
    for (NullSummary& summary : summaries) ++runs_.at(summary.max_mass = first++);
  }

 private:
  std::vector<std::uint32_t> runs_ = std::vector<std::uint32_t>(200);
};

TEST(Resuming, EveryPermutationCountsOnce) {
  const NullTable table = after_kills([](const Resources& resources) {
    std::array<Counting, 3> workers;
    return drive_permutations({workers.data(), &workers[1], &workers[2]}, 200, resources);
  });
  EXPECT_EQ(table.counts, std::vector<std::uint32_t>(200, 1));
  for (std::size_t i = 0; i < 200; ++i) EXPECT_EQ(table.summaries[i].max_mass, i);
}

/// Only its place among the ranks.
struct Placed final : Peers {
  Placed(int own, int all) {
    local_rank = own;
    local_size = all;
  }
  void sum(std::span<float> /*values*/) override {}
  void sum(std::span<double> /*values*/) override {}
  void broadcast(std::string& /*bytes*/) override {}
  void send(std::string_view /*bytes*/) override {}
  std::string receive(int /*from*/) override { return ""; }
  void leave(int /*status*/) override {}
};

TEST(Gpus, AreDealtOutAmongTheRanksOfANode) {
  const auto gpus = [](int rank, int ranks, int visible) {
    return own_gpus({.peers = std::make_shared<Placed>(rank, ranks)}, visible);
  };
  EXPECT_THAT(own_gpus({}, 3), ElementsAre(0, 1, 2));
  EXPECT_THAT(own_gpus({.device = DeviceRequest::parse("cuda:2")}, 3), ElementsAre(2));
  EXPECT_THAT(gpus(2, 4, 4), ElementsAre(2));
  EXPECT_THAT(gpus(1, 2, 4), ElementsAre(1, 3));
  EXPECT_THAT(gpus(3, 4, 2), ElementsAre(1));
  EXPECT_THAT(gpus(3, 4, 1), ElementsAre(0));
}

TEST(Gpus, AllOfThemShareANull) {
  // The emulator has one device and one thread, so CPU back ends stand in for the three.
  static constexpr CudaModule three{[] { return 3; }, [](int) { return make_cpu_backend(1); }};
  const ScatterCase c{{.name = ""}};
  const NullRun run = run_null(
      c.null(), 300, {.device = DeviceRequest::parse("cuda"), .cuda = []() -> const CudaModule& { return three; }});
  EXPECT_EQ(run.device.name, "cpu,cpu,cpu");
  EXPECT_EQ(run.summaries, run_null(c.null(), 300, {}).summaries);
}

}  // namespace
}  // namespace metavox::test
