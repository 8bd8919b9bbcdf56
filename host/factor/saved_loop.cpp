#include "host/factor/saved_loop.hpp"

namespace metavox {
namespace {

/// Empty if there is none.
WorkRecord saved_by(const Stage& stage, const Resources& resources) {
  std::vector<WorkRecord> found = resources.rank().index == 0 ? stage.load() : std::vector<WorkRecord>();
  return from_first_rank(resources, found.empty() ? WorkRecord() : std::move(found[0]));
}

}  // namespace

void within(const Workspace& space, const std::string& name, const std::function<void()>& work) {
  const std::string outer = std::exchange(space.scope, Stage(space.resources, space.scope + name).name() + "-");
  work();
  space.scope = outer;
}

WorkRecord remembered(const Workspace& space, const std::string& name, const std::function<WorkRecord()>& work) {
  Stage stage(space.resources, space.scope + name);
  stage.rest();
  WorkRecord record = saved_by(stage, space.resources);
  if (!record.fields.empty()) return record;
  within(space, name + "-work", [&] { record = work(); });
  if (space.resources.rank().index == 0) stage.keep(record, false);
  return record;
}

void SavedLoop::hold(Block& block) {
  bytes_ += block.rows * block.columns * sizeof(float);
  const auto save = [this, &block](WorkRecord& record, const std::string& name) {
    record.put<float>(name, space_.columns_of(block));
  };
  const auto restore = [this, &block](const WorkRecord& record, const std::string& name) {
    const std::vector<float> values = record.get<float>(name);
    WorkRecord::require(!values.empty() && values.size() % block.rows == 0);
    block = space_.from_columns(values, values.size() / block.rows);
  };
  variables_.push_back({save, restore});
}

void SavedLoop::restore() {
  const WorkRecord record = saved_by(stage_, space_.resources);
  for (std::size_t i = 0; i < variables_.size() && !record.fields.empty(); ++i)
    variables_[i].restore(record, std::to_string(i));
}

void SavedLoop::save() const {
  WorkRecord record;
  for (std::size_t i = 0; i < variables_.size() && space_.resources.rank().index == 0; ++i)
    variables_[i].save(record, std::to_string(i));
  stage_.save(record, Checkpoints::Kind::whole);
}

void SavedLoop::offer() const {
  if (stage_.is_due()) save();
}

void SavedLoop::finish() const {
  // Saving takes about a second for 300 MB, and is worth a hundredth of the time that it would spare.
  if (stage_.is_long() && clock_.seconds() > 100 * (0.005 + bytes_ / 3e8)) save();
}

}  // namespace metavox
