#include "host/learning/cross_validation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "host/learning/metrics.hpp"
#include "host/random.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox::learning {
namespace {

constexpr double tie = 1e-12;

/// By their first row. Without groups, each row is one.
std::vector<Rows> members_of(std::span<const int> groups, const Rows& rows) {
  std::vector<Rows> members;
  std::map<int, std::size_t> places;
  for (const std::uint32_t row : rows) {
    const std::size_t place =
        groups.empty() ? members.size() : places.try_emplace(groups[row], members.size()).first->second;
    if (place == members.size()) members.emplace_back();
    members[place].push_back(row);
  }
  return members;
}

/// Each unit, the largest first, joins the fold that has the least of its classes.
std::vector<Rows> dealt(std::vector<Rows> units, std::size_t count, const Design& design) {
  if (units.size() <= count) return units;
  std::vector<double> totals(design.classes);
  for (const Rows& unit : units) {
    for (const std::uint32_t row : unit) ++totals[design.labels[row]];
  }
  std::ranges::stable_sort(units, std::greater(), &Rows::size);
  std::vector<Rows> folds(count);
  std::vector<std::vector<double>> held(count, std::vector<double>(design.classes));
  for (const Rows& unit : units) {
    const auto overlap = [&](const std::vector<double>& own) {
      double sum = 0;
      for (const std::uint32_t row : unit) sum += own[design.labels[row]] / totals[design.labels[row]];
      return sum;
    };
    const auto least = std::ranges::min_element(held, {}, overlap);
    for (const std::uint32_t row : unit) {
      ++(*least)[design.labels[row]];
      folds[least - held.begin()].push_back(row);
    }
  }
  std::erase(folds, Rows());
  return folds;
}

std::vector<Split> splits_of(std::vector<Rows> folds, const Rows& rows, const Design& design) {
  std::vector<Split> splits;
  for (Rows& test : folds) {
    std::ranges::sort(test);
    Rows train;
    std::ranges::set_difference(rows, test, std::back_inserter(train));
    splits.push_back(design.split(std::move(train), std::move(test)));
  }
  return splits;
}

/// Sites stay whole here too, where there are several. None if the rows cannot be divided.
std::vector<Split> inner_splits(const Design& design, const Rows& rows) {
  std::vector<Rows> units = design.sites.empty() ? std::vector<Rows>() : members_of(design.sites, rows);
  if (units.size() < 2) units = members_of(design.groups, rows);
  std::vector<Rows> folds = dealt(std::move(units), design.inner_folds, design);
  return folds.size() < 2 ? std::vector<Split>() : splits_of(std::move(folds), rows, design);
}

/// Runs tasks on threads, and reports them.
void run_tasks(std::string_view name, std::size_t count, const Resources& resources,
               const std::function<void(std::size_t)>& work) {
  if (count == 0) return;
  std::mutex mutex;
  std::size_t done = 0;
  resources.progress(name, 0, count);
  parallel_for(resources.threads, count, [&](std::size_t i, int) {
    work(i);
    const std::scoped_lock lock(mutex);
    resources.progress(name, ++done, count);
  });
}

/// For each training set, the setting with the best balanced accuracy over its inner folds.
std::vector<std::size_t> choose_settings(const Learner& learner, const Design& design, std::span<const Split> outer,
                                         const Resources& resources) {
  const std::size_t count = learner.search.size();
  std::vector<std::pair<std::size_t, Split>> tasks;
  for (std::size_t fold = 0; fold < outer.size() && count > 1; ++fold) {
    for (Split& split : inner_splits(design, outer[fold].train)) tasks.emplace_back(fold, std::move(split));
  }
  std::vector<std::vector<Confusion>> tables(outer.size(), std::vector(count, Confusion(design.classes)));
  std::mutex mutex;
  run_tasks("Inner folds", tasks.size(), resources, [&](std::size_t i) {
    const auto& [fold, split] = tasks[i];
    const std::vector<Predictions> all = learner.predict(split, learner.search);
    const std::scoped_lock lock(mutex);
    for (std::size_t setting = 0; setting < count; ++setting) {
      for (std::size_t j = 0; j < split.test.size(); ++j)
        tables[fold][setting].add(design.labels[split.test[j]], all.at(setting).classes[j]);
    }
  });
  std::vector<std::size_t> best(outer.size());
  for (std::size_t fold = 0; fold < outer.size(); ++fold) {
    for (std::size_t setting = 1; setting < count; ++setting) {
      if (tables[fold][setting].balanced_accuracy() > tables[fold][best[fold]].balanced_accuracy() + tie)
        best[fold] = setting;
    }
  }
  return best;
}

}  // namespace

Rows Split::both() const {
  Rows rows = train;
  rows.insert(rows.end(), test.begin(), test.end());
  return rows;
}

std::size_t Search::size() const {
  std::size_t count = 1;
  for (const Parameter& parameter : parameters) count *= parameter.values.size();
  return count;
}

const std::vector<double>& Search::operator[](std::string_view name) const {
  return parameters.at(std::ranges::find(parameters, name, &Parameter::name) - parameters.begin()).values;
}

Search Search::narrowed(std::size_t setting) const {
  Search one = *this;
  for (std::size_t step = size(); Parameter& own : one.parameters) {
    step /= own.values.size();
    const std::size_t index = setting / step % own.values.size();
    own.values = {own.values[index]};
    if (!own.texts.empty()) own.texts = std::vector(1, own.texts[index]);
  }
  return one;
}

std::string Search::text(std::size_t setting) const {
  std::vector<std::string> parts;
  for (const Parameter& own : narrowed(setting).parameters)
    parts.push_back(own.name + " " + (own.texts.empty() ? fmt::format("{:g}", own.values[0]) : own.texts[0]));
  return fmt::to_string(fmt::join(parts, ", "));
}

Split Design::split(Rows train, Rows test) const {
  Split made{std::move(train), std::move(test), {}, classes};
  for (const std::uint32_t row : made.train) made.labels.push_back(labels[row]);
  return made;
}

std::vector<Split> outer_splits(const Design& design) {
  const Rows rows = count_to(design.labels.size());
  return splits_of(design.sites.empty() ? dealt(members_of(design.groups, rows), design.folds, design)
                                        : members_of(design.sites, rows),
                   rows, design);
}

Validation cross_validate(const Learner& learner, const Design& design, const Resources& resources) {
  const std::size_t rows = design.labels.size();
  const auto classes = static_cast<std::size_t>(design.classes);
  Validation found{{std::vector<int>(rows), std::vector<double>(rows * classes)}, outer_splits(design)};
  found.settings = choose_settings(learner, design, found.splits, resources);
  run_tasks("Outer folds", found.splits.size(), resources, [&](std::size_t fold) {
    const Split& split = found.splits[fold];
    const Predictions own = learner.predict(split, learner.search.narrowed(found.settings[fold])).at(0);
    for (std::size_t i = 0; i < split.test.size(); ++i) {
      found.predictions.classes[split.test[i]] = own.classes[i];
      std::copy_n(&own.scores[i * classes], classes, &found.predictions.scores[split.test[i] * classes]);
    }
  });
  return found;
}

std::size_t best_setting(const Learner& learner, const Design& design, const Resources& resources) {
  const Split all = design.split(count_to(design.labels.size()), {});
  return choose_settings(learner, design, {&all, 1}, resources)[0];
}

std::vector<int> permuted_labels(const Design& design, std::uint64_t seed, std::size_t index) {
  const Rows rows = count_to(design.labels.size());
  const auto is_pure = [&](const Rows& unit) {
    return std::ranges::all_of(unit, [&](std::uint32_t row) { return design.labels[row] == design.labels[unit[0]]; });
  };
  const std::vector<Rows> groups = members_of(design.groups, rows);
  const bool swaps_groups = std::ranges::all_of(groups, is_pure);
  const std::vector<Rows> blocks = !swaps_groups          ? groups
                                   : design.sites.empty() ? std::vector<Rows>{rows}
                                                          : members_of(design.sites, rows);
  Random random(seed, Stream::labels, index);
  std::vector<int> labels(rows.size());
  for (const Rows& block : blocks) {
    const std::vector<Rows> units = members_of(swaps_groups ? std::span(design.groups) : std::span<const int>(), block);
    const Rows order = random.indices(units.size(), units.size());
    for (std::size_t i = 0; i < units.size(); ++i) {
      for (const std::uint32_t row : units[i]) labels[row] = design.labels[units[order[i]][0]];
    }
  }
  return labels;
}

std::vector<double> permutation_null(const Learner& learner, const Design& design, std::size_t count,
                                     std::uint64_t seed, const Resources& resources) {
  std::vector<double> null(count);
  run_tasks("Permutations", count, resources, [&](std::size_t i) {
    Design own = design;
    own.labels = permuted_labels(design, seed, i);
    const Predictions found = cross_validate(learner, own, Resources()).predictions;
    null[i] = Confusion(own.classes, own.labels, found.classes).balanced_accuracy();
  });
  return null;
}

double permutation_p(std::span<const double> null, double observed) {
  return (1.0 + std::ranges::count_if(null, [&](double value) { return value >= observed - tie; })) /
         (1.0 + null.size());
}

}  // namespace metavox::learning
