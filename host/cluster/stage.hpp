#pragma once
// Long work that can be saved, resumed and shared out.

#include <algorithm>
#include <utility>

#include "host/cluster/peers.hpp"
#include "host/cluster/record.hpp"
#include "host/resources.hpp"

namespace metavox {

/// Where one run's work is saved. Any thread may call it.
class Checkpoints {
 public:
  /// A record replaces this process's last of that name; a `whole` one, anyone's.
  enum class Kind { part, whole };

  virtual ~Checkpoints() = default;

  /// Every rank calls it. Returns a name that the same stage gets in every attempt.
  virtual std::string begin(const std::string& kind) = 0;
  virtual void end() = 0;

  /// The sound records that earlier attempts and shards left under a name.
  [[nodiscard]] virtual std::vector<WorkRecord> load(const std::string& name) = 0;
  [[nodiscard]] virtual bool has(const std::string& name) const = 0;

  /// Whether it is time to save, by the clock or by a signal.
  [[nodiscard]] virtual bool is_due() const = 0;

  /// Whether the run has lasted long enough to save anything.
  [[nodiscard]] virtual bool is_long() const = 0;

  /// An empty record only says that this rank has nothing to save.
  virtual void save(const std::string& name, const WorkRecord& record, Kind kind) = 0;

  /// Finished work, which is saved along with the next record. With `in_result` the result holds it too.
  virtual void keep(const std::string& name, WorkRecord record, bool in_result) = 0;
};

/// One long loop of a run, with or without checkpoints and other ranks.
class Stage {
 public:
  Stage(const Resources& resources, const std::string& kind)
      : checkpoints_(resources.checkpoints.get()),
        name_(checkpoints_ != nullptr ? checkpoints_->begin(resources.repeat + kind) : "") {}
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { rest(); }

  /// It will not ask again whether a save is due.
  void rest() {
    if (checkpoints_ != nullptr && !std::exchange(rests_, true)) checkpoints_->end();
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_due() const { return checkpoints_ != nullptr && checkpoints_->is_due(); }
  [[nodiscard]] bool is_long() const { return checkpoints_ != nullptr && checkpoints_->is_long(); }
  [[nodiscard]] bool has(const std::string& item) const {
    return checkpoints_ != nullptr && checkpoints_->has(name_ + item);
  }

  [[nodiscard]] std::vector<WorkRecord> load(const std::string& item = "") const {
    return checkpoints_ != nullptr ? checkpoints_->load(name_ + item) : std::vector<WorkRecord>();
  }

  void save(const WorkRecord& record, Checkpoints::Kind kind, const std::string& item = "") const {
    if (checkpoints_ != nullptr) checkpoints_->save(name_ + item, record, kind);
  }

  void keep(WorkRecord record, bool in_result, const std::string& item = "") const {
    if (checkpoints_ != nullptr) checkpoints_->keep(name_ + item, std::move(record), in_result);
  }

 private:
  Checkpoints* checkpoints_;
  std::string name_;
  bool rests_ = false;
};

/// Rank 0's record, on every rank.
inline WorkRecord from_first_rank(const Resources& resources, WorkRecord record) {
  if (!resources.peers) return record;
  std::string bytes = resources.rank().index == 0 ? record.packed() : "";
  resources.peers->broadcast(bytes);
  return WorkRecord::unpacked(bytes);
}

/// Likewise for values of one length on all ranks. Processors round differently, and what steers a loop must not
/// differ.
template <class T>
void agree_on(const Resources& resources, std::span<T> values) {
  if (!resources.peers) return;
  WorkRecord record;
  record.put<T>("", values);
  std::ranges::copy(from_first_rank(resources, std::move(record)).template get<T>(""), values.begin());
}

/// Calls make(i) for each item that is not saved, on some rank, and take(i, its record) on rank 0, in order. What
/// `take` leaves of the record is saved. A shard only saves its own items.
void drive_items(std::string_view task, const std::string& kind, std::size_t count,
                 const std::function<WorkRecord(std::size_t)>& make,
                 const std::function<void(std::size_t, WorkRecord&)>& take, const Resources& resources);

}  // namespace metavox
