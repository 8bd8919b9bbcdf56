#include "io/results/shards.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/results/checkpoint_folder.hpp"

namespace metavox {
namespace {

namespace fs = std::filesystem;

constexpr int max_shards = 100'000;

std::optional<Share> as_shard(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "/");
  const auto count = parts.size() == 2 ? whole_number(parse_number(parts[1]), 1, max_shards) : std::nullopt;
  const auto number = count ? whole_number(parse_number(parts[0]), 1, *count) : std::nullopt;
  return number ? std::optional(Share{static_cast<std::size_t>(*number - 1), static_cast<std::size_t>(*count)})
                : std::nullopt;
}

/// Nothing if it has not finished.
std::optional<Share> shard_in(const Path& folder) {
  if (!fs::exists(folder / "shard.json")) return std::nullopt;
  const InputJson mark = InputJson::parse(read_file(folder / "shard.json", 1 << 20), nullptr, false);
  return mark.contains("shard") && mark["shard"].is_string() ? as_shard(mark["shard"].get<std::string>())
                                                             : std::nullopt;
}

std::vector<Path> candidates_in(const Path& folder) {
  if (!fs::is_directory(folder)) throw InputError("{}: is not a folder", folder.string());
  if (identity_of_checkpoint(folder)) return {folder};
  std::set<Path> inside;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && identity_of_checkpoint(entry.path())) inside.insert(entry.path());
  }
  if (inside.empty()) throw InputError("{}: holds no shard; give the output of runs with --shard", folder.string());
  return {inside.begin(), inside.end()};
}

}  // namespace

Share parse_shard(std::string_view text) {
  if (const std::optional<Share> shard = as_shard(text)) return *shard;
  throw InputError("--shard is I/N, with I from 1 to N and N at most {}, not {}", max_shards, quote(text));
}

std::string shard_name(Share shard) { return fmt::format("shard-{}-of-{}", shard.index + 1, shard.count); }

void mark_finished(const Path& folder, Share shard, const std::string& job) {
  const std::string mark = json_text(Json{{"shard", fmt::format("{}/{}", shard.index + 1, shard.count)}});
  replace_file(folder / "job.toml", "new", [&](const Path& path) { write_file(path, job); });
  replace_file(folder / "shard.json", "new", [&](const Path& path) { write_file(path, mark); });
}

std::vector<Path> find_shards(std::span<const Path> folders) {
  struct Found {
    Path folder;
    Share share;
    RunIdentity identity;
  };
  std::vector<std::string> faults;
  std::vector<Found> all;
  std::map<std::string, std::size_t> votes;
  const auto run_of = [](const Found& own) {
    return fmt::format("{} {} {}", own.identity.digest(), own.identity.permutations(), own.share.count);
  };
  for (const Path& given : folders) {
    for (const Path& folder : candidates_in(given)) {
      if (const std::optional<Share> share = shard_in(folder)) {
        ++votes[run_of(all.emplace_back(Found{folder, *share, identity_of_checkpoint(folder).value()}))];
      } else {
        faults.push_back(folder.string() + ": has not finished; run it again");
      }
    }
  }
  if (all.empty()) throw InputError("{}", join(faults, "\n"));

  const Found& usual = *std::ranges::max_element(all, {}, [&](const Found& own) { return votes[run_of(own)]; });
  std::vector<Path> ordered(usual.share.count);
  for (const Found& own : all) {
    std::vector<std::string> changes = own.identity.changes_from(usual.identity);
    if (own.identity.permutations() > usual.identity.permutations()) changes.emplace_back("it has more --permutations");
    if (own.share.count != usual.share.count)
      changes.push_back(fmt::format("it is one of {}, not of {}", own.share.count, usual.share.count));
    if (!changes.empty()) {
      faults.push_back(
          fmt::format("{}: does not match {}: {}", own.folder.string(), usual.folder.string(), join(changes, "; ")));
    } else if (Path& slot = ordered[own.share.index]; !slot.empty()) {
      faults.push_back(
          fmt::format("{}: repeats shard {}, which is in {}", own.folder.string(), own.share.index + 1, slot.string()));
    } else {
      slot = own.folder;
    }
  }
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < ordered.size(); ++i) {
    if (ordered[i].empty()) missing.push_back(i + 1);
  }
  if (!missing.empty())
    faults.push_back(fmt::format("missing of the {}: {}", count_of(ordered.size(), "shard"), fmt::join(missing, ",")));
  if (!faults.empty()) throw InputError("{}", join(faults, "\n"));
  return ordered;
}

}  // namespace metavox
