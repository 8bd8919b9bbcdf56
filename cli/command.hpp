#pragma once
// The registry of commands. A command declares its options once; the command line, job files, the record of a
// run and the reference page are each an adapter over that declaration.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "host/resources.hpp"

namespace metavox {

struct Option {
  enum class Type { flag, integer, number, text, choice, path, numbers, texts, paths, inputs };

  std::string name;  ///< Without dashes. `inputs` are given without it.
  Type type;
  std::string value_name{};
  std::string help{};
  std::string default_value{};  ///< As it would be typed. Empty if the option has no value unless given.
  double min = 0, max = 0;      ///< For integers and numbers.
  std::vector<std::string> choices{};
  char letter = 0;
  bool required = false;
  bool leads = false;  ///< It is the first word after the command, without its name.
  int count = 0;       ///< How many `numbers` there must be, or 0 for any.

  [[nodiscard]] bool is_named() const { return type != Type::inputs && !leads; }
  [[nodiscard]] bool takes_many() const { return type >= Type::numbers; }

  [[nodiscard]] bool takes_paths() const { return type == Type::path || type >= Type::paths; }

  /// "MM" or "mni|talairach".
  [[nodiscard]] std::string placeholder() const;
};

using Options = std::vector<Option>;

Options operator+(Options a, const Options& b);

/// A command's option values, checked against their declarations, with defaults filled in.
class Arguments {
 public:
  using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<double>, std::vector<std::string>>;
  using Typed = std::map<std::string, std::vector<std::string>>;

  /// `typed` holds the text of each option that was given. Relative paths start from `base`.
  Arguments(const Options& options, const Typed& typed, std::filesystem::path base = {});

  /// Gives an option a value, as typed, unless it has one. A flag becomes true.
  void assume(const Option& option, const std::string& text);

  [[nodiscard]] const std::filesystem::path& base() const { return base_; }

  /// Nothing if the option has no value, or the command does not have it.
  template <class T>
  [[nodiscard]] std::optional<T> find(const std::string& name) const {
    const auto entry = values_.find(name);
    return entry == values_.end() ? std::nullopt : std::optional(std::get<T>(entry->second));
  }

  template <class T>
  [[nodiscard]] const T& get(const std::string& name) const {
    return std::get<T>(values_.at(name));
  }

  [[nodiscard]] bool declares(const std::string& name) const { return declared_.contains(name); }

  /// Whether it was given, and not as its default.
  [[nodiscard]] bool is_set(const std::string& name) const { return set_.contains(name); }

  [[nodiscard]] std::size_t count(const std::string& name) const { return get<std::int64_t>(name); }
  [[nodiscard]] bool flag(const std::string& name) const { return find<bool>(name).value_or(false); }

  /// For an enum whose values are in the order of the option's choices.
  template <class Enum>
  [[nodiscard]] std::optional<Enum> choice(const std::string& name) const {
    const auto entry = choices_.find(name);
    return entry == choices_.end() ? std::nullopt : std::optional(static_cast<Enum>(entry->second));
  }

  /// Of an option that always has a value.
  template <class Enum>
  [[nodiscard]] Enum chosen(const std::string& name) const {
    return static_cast<Enum>(choices_.at(name));
  }

  [[nodiscard]] const std::map<std::string, Value>& values() const { return values_; }

  /// The files and folders of all options but `output`.
  [[nodiscard]] const std::vector<std::filesystem::path>& sources() const { return sources_; }

 private:
  const Value& store(const Option& option, std::vector<std::string> words);

  std::filesystem::path base_;
  std::map<std::string, Value> values_;
  std::map<std::string, std::size_t> choices_;
  std::set<std::string> declared_, set_;
  std::vector<std::filesystem::path> sources_;
};

struct Session;

/// One run of a command.
struct Invocation {
  std::string command;
  Arguments arguments;
  std::ostream& out;
  decltype(Resources::progress) progress;
  Session& session;
  Stopwatch clock{};
};

struct Command {
  std::string name, summary;
  Options options;
  void (*run)(const Invocation&);
  bool runs_others = false;
};

const std::vector<Command>& commands();

}  // namespace metavox
