#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "host/cluster/stage.hpp"
#include "io/formats/files.hpp"
#include "io/results/run_identity.hpp"

namespace metavox {

/// In a result: what a later run needs to extend it.
inline constexpr const char* resume_file = "resume.h5";

/// Thrown for a run with --resume whose result is there already.
struct AlreadyFinished {};

/// A run's checkpoint: a folder with its identity, and a checksummed file for each record. A file appears whole or
/// not at all, and nothing is written until something is saved.
class CheckpointFolder final : public Checkpoints {
 public:
  struct Plan {
    Path folder;
    std::function<RunIdentity()> identity;  ///< Asked for when the first stage begins, and the inputs have been read.
    std::function<void(std::string)> remark;
    double seconds = 60;         ///< Between saves.
    bool replaces = false;       ///< Whether another run's checkpoint is discarded, not refused.
    Path result{};               ///< A result folder whose nulls are taken up, if it exists.
    std::vector<Path> shards{};  ///< Further checkpoints, which are only read.
    std::shared_ptr<Peers> peers{};
    bool only_checks = false;  ///< For a dry run, which removes nothing.
  };

  explicit CheckpointFolder(Plan plan);
  ~CheckpointFolder() override;

  /// Refuses saved work of another run. Every rank calls it, unless a stage has begun.
  void open();

  std::string begin(const std::string& kind) override;
  void end() override;
  std::vector<WorkRecord> load(const std::string& name) override;
  [[nodiscard]] bool has(const std::string& name) const override { return saved_.contains(name); }
  [[nodiscard]] bool is_due() const override { return requested_ || clock_.seconds() >= due_; }
  [[nodiscard]] bool is_long() const override { return clock_.seconds() >= plan_.seconds; }
  void save(const std::string& name, const WorkRecord& record, Kind kind) override;
  void keep(const std::string& name, WorkRecord record, bool in_result) override;

  /// Saves all that is kept. The folder exists afterwards if anything was, or with `even_if_empty`.
  void flush(bool even_if_empty = false);

  /// The bytes of resume_file.
  [[nodiscard]] std::string for_result() const;

  /// Once the result is in place.
  void remove();

  [[nodiscard]] const Path& folder() const { return plan_.folder; }
  [[nodiscard]] std::size_t saves() const { return saves_; }
  [[nodiscard]] double seconds_saving() const { return seconds_saving_; }
  [[nodiscard]] bool was_used() const { return was_used_; }

  /// For a signal: asks every run to save. Call the second until it returns true.
  static void request_all();
  static bool have_all_saved();

 private:
  /// Returns whether the result is this run's, and finished.
  bool find_saved();

  /// Whether the folder holds nothing that this run's result lacks.
  [[nodiscard]] bool is_spent() const;

  void list(const Path& folder);
  void write(const std::string& name, const WorkRecord& record, Kind kind);
  void link_lender(WorkRecord& record);
  void start_folder();
  void remove_files() const;

  Plan plan_;
  std::optional<RunIdentity> identity_;
  std::string writer_;  ///< Sets this process's files apart.
  std::multimap<std::string, Path> saved_;
  std::map<std::string, std::size_t> stages_;
  std::map<std::string, WorkRecord> unsaved_, for_result_;
  std::recursive_mutex mutex_;
  Stopwatch clock_;
  std::atomic<double> due_;
  std::atomic<bool> requested_ = false;
  std::size_t saves_ = 0;
  double seconds_saving_ = 0;
  int running_ = 0;
  bool is_started_ = false, is_removed_ = false, was_used_ = false;
};

/// Nothing if the folder is no checkpoint.
std::optional<RunIdentity> identity_of_checkpoint(const Path& folder);

}  // namespace metavox
