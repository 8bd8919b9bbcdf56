#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <thread>

#include "cli/command.hpp"
#include "cli/failure.hpp"
#include "cli/progress.hpp"
#include "cli/ranks.hpp"
#include "cli/session.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

std::string parser_name(const Option& option) { return option.is_named() ? "--" + option.name : option.name; }

void declare(CLI::App& app, const Option& option) {
  const std::string names = (option.letter != 0 ? std::string{'-', option.letter, ','} : "") + parser_name(option);
  const std::string help = option.help + (option.default_value.empty() ? "" : " [" + option.default_value + "]");
  if (option.type == Option::Type::flag) {
    app.add_flag(names, help)->disable_flag_override();
    return;
  }
  CLI::Option* added = app.add_option(names)->description(help)->option_text(option.placeholder());
  if (option.count > 0) {
    added->expected(option.count);
  } else if (option.takes_many()) {
    added->expected(1, -1)->allow_extra_args()->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

int dispatch(const std::vector<std::string>& words, std::ostream& out, std::ostream& err, bool err_is_terminal,
             Session& session) {
  CLI::App app("Coordinate-based meta-analysis of brain imaging", "metavox");
  app.set_version_flag("--version", "metavox " METAVOX_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(36);
  for (const Command& command : commands()) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) declare(*parser, option);
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error, out, err) == 0 ? 0 : bad_input;
  }

  for (const Command& command : commands()) {
    const CLI::App* parser = app.get_subcommand(command.name);
    if (!parser->parsed()) continue;
    Arguments::Typed typed;
    for (const Option& option : command.options) {
      if (const CLI::Option* given = parser->get_option(parser_name(option)); given->count() > 0)
        typed[option.name] = given->results();
    }
    ProgressDisplay display(err, err_is_terminal);
    const Stopwatch clock;
    const auto progress = [&](std::string_view task, std::size_t done, std::size_t total) {
      display.update(task, done, total, clock.seconds());
    };
    execute(command, {command.name, Arguments(command.options, typed), out, progress, session, clock});
    if (!out.flush()) throw std::runtime_error("could not write to standard output");
    return 0;
  }
  err << app.help();
  return bad_input;
}

}  // namespace

int run_command_line(const std::vector<std::string>& words, std::ostream& out, std::ostream& err,
                     bool err_is_terminal) {
  Session session;
  std::shared_ptr<Peers> peers;
  const auto report = [&](std::string_view message, int status) {
    const int rank = session.peers ? session.peers->rank : 0;
    // A fault that all ranks meet is rank 0's to tell, and its leaving ends this one first.
    if (rank > 0) std::this_thread::sleep_for(std::chrono::seconds(2));
    out.flush();
    for (const std::string_view line : split(message, "\n"))
      err << "metavox: " << (rank > 0 ? fmt::format("rank {}: ", rank) : "") << line << '\n';
    return status;
  };
  int status = 0;
  try {
    peers = join_ranks();
    if (peers && run_one_command(*peers, words)) session.peers = peers;
    std::ostringstream unheard;
    const bool speaks = !session.peers || session.peers->rank == 0;
    status = dispatch(words, speaks ? out : unheard, speaks ? err : unheard, err_is_terminal, session);
    if (status != 0 && !speaks) report("", status);
  } catch (const std::exception&) {
    const Failure failure = Failure::of_current_exception();
    status = report(failure.message, failure.status);
  }
  // Runs that have nothing to do with each other do not end each other.
  if (peers) peers->leave(session.peers ? status : 0);
  return status;
}

}  // namespace metavox
