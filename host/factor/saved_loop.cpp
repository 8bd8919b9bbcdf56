#include "host/factor/saved_loop.hpp"

namespace metavox {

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
  std::vector<WorkRecord> found = space_.resources.rank().index == 0 ? stage_.load() : std::vector<WorkRecord>();
  const WorkRecord record = from_first_rank(space_.resources, found.empty() ? WorkRecord() : std::move(found[0]));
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
