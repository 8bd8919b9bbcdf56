#include "cli/job_file.hpp"

#include <toml++/toml.h>

#include <sstream>

#include "host/errors.hpp"
#include "host/literature/names.hpp"
#include "host/strings.hpp"
#include "io/formats/input_files.hpp"
#include "io/formats/staging.hpp"

namespace metavox {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::size_t max_cases = 10'000;

/// As it would be typed. Nested lists are flattened, so a matrix may be written by rows.
void append_words(const toml::node& node, Words& words) {
  if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) append_words(item, words);
  } else if (node.is_number()) {
    words.push_back(node.is_integer() ? std::to_string(*node.value<std::int64_t>())
                                      : fmt::format("{}", *node.value<double>()));
  } else if (node.is_string()) {
    words.push_back(*node.value<std::string>());
  } else {
    throw InputError("expected text, a number or a list");
  }
}

std::string dashed(std::string_view key) {
  std::string name(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

/// The item of that name, or an error that suggests others.
template <class Item>
[[gnu::no_dangling]] const Item& named(const std::vector<Item>& items, std::string_view key, std::string_view what,
                                       Words known = {}) {
  const std::string name = dashed(key);
  for (const Item& item : items) {
    if (item.name == name) return item;
    known.push_back(item.name);
  }
  throw InputError("there is no {} {}{}", what, quote(name), suggestions(name, known));
}

/// Returns the value as a part of a file's name.
std::string set_option(Arguments::Typed& typed, const Option& option, const toml::node& node) {
  typed.erase(option.name);
  if (option.type == Option::Type::flag) {
    if (!node.is_boolean()) throw InputError("{} is true or false", option.name);
    if (*node.value<bool>()) typed[option.name];
    return *node.value<bool>() ? "true" : "false";
  }
  append_words(node, typed[option.name]);
  Words parts = typed[option.name];
  for (std::string& part : parts) part = option.takes_paths() ? Path(part).stem().string() : part;
  std::string label = join(parts, "_");
  std::ranges::replace_if(label, [](char c) { return !is_letter(c) && !is_digit(c) && c != '.' && c != '-'; }, '_');
  return label;
}

class JobReader {
 public:
  explicit JobReader(Path file) : file_(std::move(file)) {
    try {
      job_ = toml::parse(InputFiles().read_text(file_));
    } catch (const toml::parse_error& error) {
      throw InputError("{}:{}: {}", file_.string(), error.source().begin.line, error.description());
    }
  }

  std::vector<Step> steps() {
    try {
      read_steps();
    } catch (const InputError& error) {
      throw InputError("{}: {}", place(), error.what());
    }
    return std::move(steps_);
  }

 private:
  [[nodiscard]] std::string place() const { return fmt::format("{}:{}", file_.string(), line_); }

  /// Calls visit(key, node), and blames each entry's line for its faults.
  void for_each_entry(const toml::node* node, std::string_view name, const auto& visit) {
    if (node == nullptr) return;
    line_ = node->source().begin.line;
    if (!node->is_table()) throw InputError("{} must be a table", name);
    for (const auto& [key, value] : *node->as_table()) {
      line_ = key.source().begin.line;
      visit(key.str(), value);
    }
  }

  void read_steps() {
    const toml::array* list = job_["step"].as_array();
    if (list == nullptr) return read_step(job_);
    if (!list->is_array_of_tables()) throw InputError("each step is a table that starts with [[step]]");
    for_each_entry(&job_, "", [](std::string_view key, const toml::node&) {
      if (key != "step" && key != "defaults")
        throw InputError("a job with [[step]] tables can hold only those and [defaults], not {}{}", quote(key),
                         suggestions(key, Words{"step", "defaults"}));
    });
    for (const toml::node& step : *list) read_step(*step.as_table());
    Options offered;
    for (const Step& step : steps_) offered = std::move(offered) + step.command->options;
    for_each_entry(job_.get("defaults"), "defaults",
                   [&](std::string_view key, const toml::node&) { named(offered, key, "option"); });
  }

  void read_step(const toml::table& table) {
    line_ = table.source().begin.line;
    const std::optional<std::string> name = table["command"].value<std::string>();
    if (!name || name == "run") throw InputError("a step needs a command other than run, such as command = \"ale\"");
    Step step{&command_named(*name), {}, file_.parent_path(), place()};
    const Options& options = step.command->options;
    for_each_entry(job_.get("defaults"), "defaults", [&](std::string_view key, const toml::node& node) {
      const auto option = std::ranges::find(options, dashed(key), &Option::name);
      if (option != options.end()) set_option(step.typed, *option, node);
    });
    for_each_entry(&table, "", [&](std::string_view key, const toml::node& node) {
      if (key == "folder" && !node.is_string()) throw InputError("folder is a path");
      if (key == "folder") step.base /= *node.value<std::string>();
      if (key != "command" && key != "sweep" && key != "folder")
        set_option(step.typed, named(options, key, "option", {"sweep", "folder"}), node);
    });
    sweep(step, table.get("sweep"));
  }

  /// Each case's value replaces {OPTION} in the output or, without that, names a folder in it.
  void sweep(const Step& step, const toml::node* values) {
    std::vector<std::pair<Step, Words>> cases{{step, {}}};
    for_each_entry(values, "sweep", [&](std::string_view key, const toml::node& node) {
      const Option& option = named(step.command->options, key, "option");
      const toml::array* list = node.as_array();
      if (list == nullptr || list->empty()) throw InputError("a sweep of {} needs a list of its values", option.name);
      if (cases.size() * list->size() > max_cases) throw InputError("a sweep may have {} cases", max_cases);
      for (const auto& earlier : std::exchange(cases, {})) {
        for (const toml::node& value : *list) {
          auto& [own, folders] = cases.emplace_back(earlier);
          const std::string label = set_option(own.typed, option, value);
          if (option.name == "output" || !own.typed.contains("output") || own.typed["output"].size() != 1) continue;
          std::string& output = own.typed["output"][0];
          const std::size_t at = dashed(output).find("{" + option.name + "}");
          at == std::string::npos ? void(folders.push_back(option.name + "-" + label))
                                  : void(output.replace(at, option.name.size() + 2, label));
        }
      }
    });
    for (auto& [own, folders] : cases) {
      if (!folders.empty()) own.typed["output"][0] += "/" + join(folders, "_");
      steps_.push_back(std::move(own));
    }
  }

  Path file_;
  toml::table job_;
  std::uint32_t line_ = 1;
  std::vector<Step> steps_;
};

Path real(const Path& path) { return fs::weakly_canonical(fs::absolute(path.empty() ? "." : path)); }

std::string text_of(const toml::table& job) {
  std::ostringstream text;
  text << "# `metavox run` on this file repeats the run. Paths start from `folder`.\n" << job << '\n';
  return text.str();
}

}  // namespace

void Step::inherit_flags(const Arguments& given) {
  for (const char* name : {"force", "resume", "dry-run"}) {
    if (given.flag(name)) typed[name];
  }
  if (given.flag("no-report") && std::ranges::contains(command->options, "no-report", &Option::name))
    typed["no-report"];
}

Arguments Step::arguments() const {
  try {
    return {command->options, typed, base};
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

std::vector<Step> read_job(const Path& file) { return JobReader(file).steps(); }

const Command& command_named(const std::string& name) { return named(commands(), name, "command"); }

bool is_incidental(const std::string& option) {
  static const std::set<std::string> names{"output",  "force",   "resume", "checkpoint-every", "shard",
                                           "dry-run", "threads", "device", "memory",           "no-report"};
  return names.contains(option);
}

std::string job_text(const std::string& command, const Arguments& arguments, const Path& folder) {
  const Path base = real(arguments.base());
  const auto from_base = [&](const Path& path) {
    return (real(path.parent_path()) / path.filename()).lexically_relative(base).string();
  };
  toml::table job{{"command", command}, {"folder", base.lexically_relative(real(folder)).string()}};
  job.insert("output", from_base(real_output(arguments.get<std::string>("output")) += "-again"));
  for (const Option& option : command_named(command).options) {
    if (!arguments.values().contains(option.name) || is_incidental(option.name)) continue;
    const auto stored = [&]<class T>(const T& value) {
      if constexpr (std::is_same_v<T, std::string>)
        return option.takes_paths() ? from_base(value) : value;
      else
        return value;
    };
    const auto add = [&]<class T>(const T& value) {
      if constexpr (std::is_same_v<T, std::vector<double>> || std::is_same_v<T, Words>) {
        toml::array list;
        for (const auto& item : value) list.push_back(stored(item));
        job.insert(option.name, std::move(list));
      } else if (option.type != Option::Type::flag || arguments.flag(option.name)) {
        job.insert(option.name, stored(value));
      }
    };
    std::visit(add, arguments.values().at(option.name));
  }
  return text_of(job);
}

std::string moved_job_text(const Path& file, const Path& folder) {
  toml::table job = toml::parse(read_file(file, InputFiles::default_limit), file.string());
  const Path base = real(file.parent_path() / job["folder"].value_or(""));
  job.insert_or_assign("folder", base.lexically_relative(real(folder)).string());
  job.insert_or_assign("output", (real_output(folder) += "-again").lexically_relative(base).string());
  return text_of(job);
}

}  // namespace metavox
