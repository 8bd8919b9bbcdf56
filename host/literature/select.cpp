#include "host/literature/select.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/errors.hpp"
#include "host/literature/names.hpp"
#include "host/model/region.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

using Relation = Comparison::Relation;

/// Keeps those of a source's rows that pass.
using Filter = std::function<Rows(const Source&, const Rows&)>;

Filter filter_by(Parts parts, std::function<bool(const Experiment&)> passes) {
  return [parts, test = std::move(passes)](const Source& source, const Rows& rows) {
    Rows kept;
    source.for_each(rows, parts, [&](std::uint32_t row, const Experiment& experiment) {
      if (test(experiment)) kept.push_back(row);
    });
    return kept;
  };
}

Rows without(const Rows& rows, const Rows& removed) {
  Rows rest;
  std::ranges::set_difference(rows, removed, std::back_inserter(rest));
  return rest;
}

double number_in(const std::string& text, std::string_view what) {
  const std::optional<double> number = parse_number(text);
  if (!number || !std::isfinite(*number)) throw InputError("--select: {} needs a number, not {}", what, quote(text));
  return *number;
}

/// Compares the values that an experiment has for one key. With none, only != holds.
std::function<bool(const std::vector<std::string>&)> comparer(const Comparison& comparison, std::string_view key) {
  const bool negated = comparison.relation == Relation::unequal;
  const bool by_equality = negated || comparison.relation == Relation::equal;
  const std::optional<double> number = by_equality ? parse_number(comparison.value) : number_in(comparison.value, key);
  return [=, name = quote(key)](const std::vector<std::string>& values) {
    return negated != std::ranges::any_of(values, [&](const std::string& value) {
             const std::optional<double> own = parse_number(value);
             if (by_equality) return matches(comparison.value, value) || (number && own == number);
             if (!own && !says_missing(value))
               throw InputError("--select: {} is compared as a number, but an experiment has {} for it", name,
                                quote(value));
             return own && comparison.holds(*own, *number);
           });
  };
}

class Compiler {
 public:
  Compiler(const Sources& sources, const SelectContext& context) : sources_(sources), context_(context) {}

  Filter compile(const Expression& expression) {
    if (expression.kind == Expression::Kind::test) return compile_test(expression);
    std::vector<Filter> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands) operands.push_back(compile(operand));
    return [kind = expression.kind, operands](const Source& source, const Rows& rows) {
      Rows open = rows;
      for (const Filter& operand : operands) {
        open = kind == Expression::Kind::all_of ? operand(source, open) : without(open, operand(source, open));
      }
      return kind == Expression::Kind::any_of ? without(rows, open) : open;
    };
  }

 private:
  Filter compile_test(const Expression& test) {
    const auto is = [&](std::string_view function, std::size_t count) {
      return test.function == function && test.arguments.size() == count;
    };
    if (is("", 1) && test.comparison) {
      if (const std::optional<Filter> field = field_filter(lower(test.arguments[0]), *test.comparison)) return *field;
    }
    if (is("", 1) || is("term", 1) || is("term", 2) || is("tag", 1)) return name_filter(test);
    if (is("title", 1) && !test.comparison) {
      return filter_by({.identity = true, .text = true}, [phrase = test.arguments[0]](const Experiment& experiment) {
        return has_phrase(experiment.paper->title, phrase) || has_phrase(experiment.name, phrase);
      });
    }
    if (is("sphere", 4) && !test.comparison) {
      const auto number = [&](int index) { return number_in(test.arguments[index], "sphere"); };
      if (number(3) < 0) throw InputError("--select: a sphere's radius cannot be negative");
      return region_filter([sphere = Sphere{{number(0), number(1), number(2)}, number(3)}](const Vec3& mm) {
        return sphere.contains(mm);
      });
    }
    if (is("mask", 1) && !test.comparison) {
      const auto mask = std::make_shared<const Mask>(context_.load_mask(test.arguments[0]));
      const Affine to_mask = context_.conversion.affine(mask->grid().space).inverse();
      return region_filter([mask, to_mask](const Vec3& mm) { return mask->contains(to_mask(mm)); });
    }
    throw InputError(
        "--select: cannot use {}(...) like this; the tests are term(NAME), term(VOCABULARY, NAME), tag(NAME), "
        "title(WORDS), sphere(X, Y, Z, RADIUS) and mask(FILE), and only the first three take a comparison",
        test.function);
  }

  static std::optional<Filter> field_filter(const std::string& field, const Comparison& comparison) {
    if (field != "year" && field != "subjects" && field != "study") return std::nullopt;
    return filter_by({.identity = true}, [field, compare = comparer(comparison, field)](const Experiment& experiment) {
      if (field == "study") return compare({experiment.paper->id});
      const int value = field == "year" ? experiment.paper->year : experiment.subjects;
      return compare(value == 0 ? std::vector<std::string>() : std::vector{std::to_string(value)});
    });
  }

  Filter region_filter(const std::function<bool(const Vec3&)>& contains) const {
    return filter_by({.foci = true}, [contains, &context = context_](const Experiment& experiment) {
      return std::ranges::any_of(experiment.foci, [&](const Focus& focus) {
        const Space space = focus.space == Space::unstated ? context.choice.default_space : focus.space;
        // A focus of no stated space passes, so that the fault is reported and not hidden.
        return space == Space::unstated ||
               (is_chosen(focus.sign, context.choice.sign) && contains(context.conversion(focus.mm, space)));
      });
    });
  }

  /// In each source the name is a term if it can be, and otherwise a tag.
  Filter name_filter(const Expression& test) {
    std::map<const Source*, Filter> filters;
    std::vector<std::string> known;
    for (const auto& source : sources_) {
      Filter filter;
      if (test.function != "tag") filter = term_filter(*source, test, known);
      if (!filter && test.function != "term") filter = tag_filter(*source, test, known);
      if (filter) filters[source.get()] = filter;
    }
    if (filters.empty()) {
      throw InputError("--select: no input has a {} {}{}", test.function.empty() ? "term or tag" : test.function,
                       quote(join(test.arguments, ", ")),
                       known.empty() ? "; they have none at all, but title(WORDS) searches titles and names"
                                     : suggestions(test.arguments.back(), known));
    }
    return [filters](const Source& source, const Rows& rows) {
      return filters.contains(&source) ? filters.at(&source)(source, rows) : Rows();
    };
  }

  /// A pattern's weight is the sum of the weights of the terms that fit it.
  static Filter term_filter(const Source& source, const Expression& test, std::vector<std::string>& known) {
    const std::vector<Vocabulary> vocabularies = source.vocabularies();
    std::vector<std::string> holders;
    std::vector<double> weights(source.size());
    for (std::size_t index = 0; index < vocabularies.size(); ++index) {
      const Vocabulary& vocabulary = vocabularies[index];
      if (test.arguments.size() == 2 && !matches(test.arguments[0], vocabulary.name)) continue;
      known.insert(known.end(), vocabulary.terms.begin(), vocabulary.terms.end());
      bool held = false;
      for (std::size_t term = 0; term < vocabulary.terms.size(); ++term) {
        if (!matches(test.arguments.back(), vocabulary.terms[term])) continue;
        held = true;
        const TermColumn column = source.column(index, term);
        for (std::size_t i = 0; i < column.rows.size(); ++i) weights[column.rows[i]] += column.weights[i];
      }
      if (held) holders.push_back(vocabulary.name);
    }
    if (holders.empty()) return {};
    if (holders.size() > 1) {
      throw InputError("--select: {} is a term of several vocabularies ({}); choose one with term(VOCABULARY, NAME)",
                       quote(test.arguments.back()), join(holders, ", "));
    }
    const Comparison comparison = test.comparison.value_or(Comparison{Relation::greater, "0"});
    return [weights, comparison, limit = number_in(comparison.value, "a term's weight")](const Source&, Rows rows) {
      std::erase_if(rows, [&](std::uint32_t row) { return !comparison.holds(weights[row], limit); });
      return rows;
    };
  }

  /// Alone, a name is a key whose value is true, or the value of any key.
  static Filter tag_filter(const Source& source, const Expression& test, std::vector<std::string>& known) {
    const std::string name = test.arguments[0];
    std::set<std::string> names;
    source.for_each(source.all_rows(), {.tags = true}, [&](std::uint32_t, const Experiment& experiment) {
      for (const Tag& tag : experiment.tags) names.insert({tag.key, test.comparison ? tag.key : tag.value});
    });
    known.insert(known.end(), names.begin(), names.end());
    if (std::ranges::none_of(names, [&](const std::string& own) { return matches(name, own); })) return {};
    if (!test.comparison) {
      return filter_by({.tags = true}, [name](const Experiment& experiment) {
        return std::ranges::any_of(experiment.tags, [&](const Tag& tag) {
          return matches(name, tag.value) || (matches(name, tag.key) && is_true(tag.value));
        });
      });
    }
    return filter_by({.tags = true}, [name, compare = comparer(*test.comparison, name)](const Experiment& experiment) {
      std::vector<std::string> values;
      for (const Tag& tag : experiment.tags) {
        if (matches(name, tag.key)) values.push_back(tag.value);
      }
      return compare(values);
    });
  }

  const Sources& sources_;
  const SelectContext& context_;
};

}  // namespace

Selected select(const Sources& sources, const Expression& expression, const SelectContext& context) {
  const Filter filter = Compiler(sources, context).compile(expression);
  Selected selected{sources, {}};
  std::size_t total = 0;
  for (const auto& source : sources) {
    selected.rows.push_back(filter(*source, source->all_rows()));
    total += source->size();
  }
  if (std::ranges::all_of(selected.rows, &Rows::empty))
    throw InputError("--select: chooses none of the {}", count_of(total, "experiment"));
  return selected;
}

}  // namespace metavox
