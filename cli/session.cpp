#include "cli/session.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include "host/cluster/peers.hpp"
#include "io/foci/open.hpp"
#include "io/results/checkpoint_folder.hpp"

namespace metavox {
namespace {

std::string duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

void rehearse(const Command& command, const Invocation& invocation) {
  Session& session = invocation.session;
  const Rehearsal& found = session.rehearsal.emplace();
  std::ostream unheard(nullptr);
  double seconds_left = 0;
  try {
    command.run({command.name, invocation.arguments, unheard, invocation.progress, session});
  } catch (const Rehearsal::Enough& enough) {
    seconds_left = enough.seconds_left;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  for (const std::string& note : found.notes) invocation.out << "Note: " << note << '\n';
  invocation.out << fmt::format("{}: the input is sound; {} would take about {} and {:.2f} GB{}\n",
                                invocation.arguments.get<std::string>("output"), command.name,
                                duration(invocation.clock.seconds() + seconds_left),
                                std::max(found.bytes, 1024.0 * static_cast<double>(usage.ru_maxrss)) / 1e9,
                                seconds_left > 0 ? ", and longer if it has more than one long stage" : "");
}

}  // namespace

std::shared_ptr<const Sources> Session::open(const std::vector<Path>& paths, InputFiles& files, Findings& findings,
                                             int threads) {
  if (!keeps_inputs) return std::make_shared<const Sources>(open_sources(paths, files, findings, threads));
  constexpr std::size_t most_kept = 3;
  std::string key = std::to_string(findings.kept_each());
  for (const Path& path : paths) key += '\0' + stamp_of(path);
  auto found = std::ranges::find(opened, key, &Opened::key);
  if (found == opened.end()) {
    if (opened.size() == most_kept) opened.pop_front();
    InputFiles own;
    Findings noted(findings.kept_each());
    auto sources = std::make_shared<const Sources>(open_sources(paths, own, noted, threads));
    found = opened.insert(opened.end(), {key, std::move(sources), own.log(), std::move(noted)});
  }
  files.add(found->log);
  findings.add_all(found->findings);
  return found->sources;
}

void execute(const Command& command, const Invocation& invocation) {
  Session& session = invocation.session;
  const Arguments& arguments = invocation.arguments;
  const bool is_dry = arguments.flag("dry-run") && !command.runs_others;
  const bool is_shared = command.runs_others || (arguments.declares("resume") && !is_dry);
  const std::shared_ptr<Peers> peers = std::exchange(session.peers, is_shared ? session.peers : nullptr);
  try {
    if (is_shared || !peers || peers->rank == 0) is_dry ? rehearse(command, invocation) : command.run(invocation);
  } catch (const AlreadyFinished&) {
    invocation.out << arguments.get<std::string>("output") << " is finished already\n";
  } catch (...) {
    session.peers = peers;
    throw;
  }
  session.peers = peers;
  session.rehearsal.reset();
  // The next step may read what this one wrote.
  std::string nothing;
  if (peers) peers->broadcast(nothing);
}

}  // namespace metavox
