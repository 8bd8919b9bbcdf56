#include "host/cluster/stage.hpp"

namespace metavox {

void drive_items(std::string_view task, const std::string& kind, std::size_t count,
                 const std::function<WorkRecord(std::size_t)>& make,
                 const std::function<void(std::size_t, WorkRecord&)>& take, const Resources& resources) {
  const Stage stage(resources, kind);
  const auto name_of = [](std::size_t item) { return "-" + std::to_string(item); };
  const auto [first, end] = resources.shard.value_or(Share()).of(count);
  std::vector<std::uint8_t> is_saved(count);
  for (std::size_t item = first; item < end; ++item) is_saved[item] = stage.has(name_of(item)) ? 1 : 0;
  agree_on(resources, std::span(is_saved));

  const Share rank = resources.rank();
  for (std::size_t item = first, turn = 0; item < end; ++item) {
    resources.progress(task, item - first, end - first);
    const std::size_t owner = is_saved[item] != 0 ? 0 : turn++ % rank.count;
    if (rank.index > 0) {
      if (owner == rank.index) resources.peers->send(make(item).packed());
      if (stage.is_due()) stage.save({}, Checkpoints::Kind::part);
      continue;
    }
    std::vector<WorkRecord> found = is_saved[item] != 0 ? stage.load(name_of(item)) : std::vector<WorkRecord>();
    const bool is_new = found.empty();
    if (is_new)
      found.push_back(owner == 0 ? make(item)
                                 : WorkRecord::unpacked(resources.peers->receive(static_cast<int>(owner))));
    if (!resources.shard) take(item, found[0]);
    if (is_new) stage.keep(std::move(found[0]), false, name_of(item));
    if (resources.shard || stage.is_due()) stage.save({}, Checkpoints::Kind::part);
  }
  resources.progress(task, end - first, end - first);
}

}  // namespace metavox
