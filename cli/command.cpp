#include "cli/command.hpp"

#include <algorithm>
#include <cmath>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

using Type = Option::Type;

double number_for(const Option& option, std::string_view text) {
  const bool whole = option.type == Type::integer;
  const std::optional<double> number = parse_number(text);
  if (!number || !(*number >= option.min && *number <= option.max) || (whole && *number != std::floor(*number))) {
    throw InputError("--{} is a {}number from {} to {}, not {}", option.name, whole ? "whole " : "", option.min,
                     option.max, quote(text));
  }
  return *number;
}

Arguments::Value parse_value(const Option& option, std::vector<std::string> words, const std::filesystem::path& base) {
  if (words.empty() || std::ranges::contains(words, "")) throw InputError("--{} needs a value", option.name);
  if (option.takes_paths()) {
    for (std::string& word : words) word = base / word;
  }
  if (option.type == Type::numbers) {
    std::vector<double> numbers;
    for (const std::string& word : words) {
      for (const std::string_view part : split(word, " ")) numbers.push_back(number_for(option, part));
    }
    if (numbers.empty() || (option.count > 0 && std::ssize(numbers) != option.count))
      throw InputError("--{} needs {}", option.name, option.value_name);
    return numbers;
  }
  if (option.takes_many()) return words;
  if (option.type == Type::text) return join(words, " ");
  if (words.size() > 1) throw InputError("--{} takes one value", option.name);
  if (option.type == Type::path) return words[0];
  if (option.type == Type::integer) return static_cast<std::int64_t>(number_for(option, words[0]));
  if (option.type == Type::number) return number_for(option, words[0]);
  if (std::ranges::contains(option.choices, lower(words[0]))) return lower(words[0]);
  throw InputError("{}{} is one of {}, not {}", option.leads ? "the " : "--", option.name, join(option.choices, ", "),
                   quote(words[0]));
}

}  // namespace

std::string Option::placeholder() const { return type == Type::choice ? join(choices, "|") : value_name; }

Options operator+(Options a, const Options& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Arguments::Arguments(const Options& options, const Typed& typed, std::filesystem::path base) : base_(std::move(base)) {
  for (const Option& option : options) {
    declared_.insert(option.name);
    const auto entry = typed.find(option.name);
    const bool given = entry != typed.end();
    if (!given && option.required) {
      throw InputError("{}{} is required: {}", option.is_named() ? "--" + option.name + " " : "", option.placeholder(),
                       option.help);
    }
    if (option.type == Option::Type::flag) {
      values_[option.name] = given;
      if (given) set_.insert(option.name);

    } else if (given || !option.default_value.empty()) {
      const Value& value = store(option, given ? entry->second : std::vector{option.default_value});
      if (given && (option.default_value.empty() || value != parse_value(option, {option.default_value}, base_)))
        set_.insert(option.name);
      if (given && option.takes_paths() && option.name != "output") {
        for (const std::string& word : entry->second) sources_.push_back(base_ / word);
      }
    }
  }
}

const Arguments::Value& Arguments::store(const Option& option, std::vector<std::string> words) {
  const Value& value = values_[option.name] = parse_value(option, std::move(words), base_);
  if (option.type == Option::Type::choice)
    choices_[option.name] = std::ranges::find(option.choices, std::get<std::string>(value)) - option.choices.begin();
  return value;
}

void Arguments::assume(const Option& option, const std::string& text) {
  if (option.type == Option::Type::flag) values_[option.name] = true;
  if (!values_.contains(option.name)) store(option, {text});
}

}  // namespace metavox
