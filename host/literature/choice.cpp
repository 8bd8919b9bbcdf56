#include "host/literature/choice.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

using Kind = Finding::Kind;

/// Fills in what the file left out, and counts.
class Completer {
 public:
  Completer(const Choice& choice, Findings& findings) : choice_(choice), findings_(findings) {}

  void complete(Experiment& experiment) {
    if (experiment.subjects == 0) experiment.subjects = choice_.default_subjects;
    if (experiment.foci.empty()) {
      findings_.add(finding_in(experiment, Kind::empty_experiment, "the experiment has no foci"));
      return;
    }
    ++census_.experiments;
    if (experiment.paper->id.empty() || studies_.insert(experiment.paper->id).second) ++census_.studies;
    complete_spaces(experiment);
    choose_sign(experiment);
    if (choice_.needs_subjects && experiment.subjects == 0 && !experiment.foci.empty()) {
      auto& [first_few, count] = unsized_[*experiment.file];
      if (count++ < max_unsized) {
        first_few.push_back(
            finding_in(experiment, Kind::error,
                       fmt::format("experiment {} has no sample size; add one, or give --subjects N or --fwhm MM",
                                   quote(full_name(experiment)))));
      }
    }
  }

  Census finish() {
    for (auto& [file, unsized] : unsized_) {
      if (unsized.second <= max_unsized) {
        for (Finding& finding : unsized.first) findings_.add(std::move(finding));
      } else {
        findings_.error(file, 0,
                        fmt::format("{} have no sample size, the first being {}; give --subjects N or --fwhm MM",
                                    count_of(unsized.second, "experiment"), quote(unsized.first[0].experiment)));
      }
    }
    if (census_.negative_foci > 0) {
      constexpr std::array<std::string_view, 3> used{"only the positive ones are used",
                                                     "only the negative ones are used", "both are used"};
      findings_.remark(fmt::format("{} and {}; {} (see --sign)",
                                   count_of(census_.foci - census_.negative_foci, "positive focus", "positive foci"),
                                   count_of(census_.negative_foci, "negative focus", "negative foci"),
                                   used.at(static_cast<std::size_t>(choice_.sign))));
    }
    return census_;
  }

 private:
  static constexpr std::size_t max_unsized = 30;  // More are one fault of the file, not many.

  void complete_spaces(Experiment& experiment) {
    bool unknown = false;
    for (Focus& focus : experiment.foci) {
      if (focus.space == Space::unstated) focus.space = choice_.default_space;
      if (focus.space == Space::unstated && unplaced_.insert(*experiment.file).second) {
        findings_.add(finding_in(experiment, Kind::error,
                                 "the file does not give the space of these foci (in Sleuth text, \"// Reference=MNI\" "
                                 "or \"// Reference=Talairach\"); add it, or give --space mni or --space talairach",
                                 &focus));
      }
      unknown |= focus.space == Space::unknown;
      ++census_.foci_by_space[focus.space];
    }
    census_.foci += experiment.foci.size();
    if (unknown) findings_.add(finding_in(experiment, Kind::unknown_space, "its space is unknown, and taken as MNI"));
  }

  void choose_sign(Experiment& experiment) {
    census_.negative_foci += std::ranges::count(experiment.foci, Sign::negative, &Focus::sign);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < experiment.foci.size(); ++i) {
      if (!is_chosen(experiment.foci[i].sign, choice_.sign)) continue;
      if (!experiment.labels.empty()) std::swap(experiment.labels[kept], experiment.labels[i]);
      experiment.foci[kept++] = experiment.foci[i];
    }
    experiment.foci.resize(kept);
    if (!experiment.labels.empty()) experiment.labels.resize(kept);
    if (kept == 0) findings_.add(finding_in(experiment, Kind::other_sign, "all its foci have the other sign"));
  }

  const Choice& choice_;
  Findings& findings_;
  Census census_;
  std::unordered_set<std::string> studies_, unplaced_;
  std::map<std::string, std::pair<std::vector<Finding>, std::size_t>> unsized_;
};

/// Joins experiments that share subjects. A pool takes the smallest sample size of its members.
class Pools {
 public:
  explicit Pools(const std::string& by) : by_(lower(by)) {}

  void add(Experiment&& experiment) {
    if (experiment.foci.empty()) return;
    ++members_;
    const std::string key = key_of(experiment);
    const std::size_t index =
        key.empty() ? pools_.size() : index_.try_emplace(squeezed(key), pools_.size()).first->second;
    if (index == pools_.size()) {
      pools_.push_back(std::move(experiment));
      return;
    }
    Experiment& pool = pools_[index];
    pool.name = key;
    pool.subjects = smaller_sample(pool.subjects, experiment.subjects);
    for (std::size_t i = 0; i < experiment.foci.size(); ++i) {
      if (*experiment.file != *pool.file) experiment.foci[i].line = 0;
      add_focus(pool, experiment.foci[i], experiment.labels.empty() ? "" : experiment.labels[i]);
    }
    pool.origins.push_back(experiment.origins[0]);
    pool.tags.insert(pool.tags.end(), experiment.tags.begin(), experiment.tags.end());
  }

  std::vector<Experiment> finish(Findings& findings) {
    if (index_.empty() && members_ > 0 && by_ != "study") {
      throw InputError("--pool: no experiment has a column or tag {}; pool by study{}{}", quote(by_),
                       keys_.empty() ? "" : " or by one of: ", join(std::vector(keys_.begin(), keys_.end()), ", "));
    }
    findings.remark(members_ == pools_.size()
                        ? fmt::format("pooling by {} joined no experiments", by_)
                        : fmt::format("{} pooled by {} into {}, each with the smallest sample size of its members",
                                      count_of(members_, "experiment"), by_, pools_.size()));
    for (Experiment& pool : pools_) sort_tags(pool);
    return std::move(pools_);
  }

 private:
  std::string key_of(const Experiment& experiment) {
    if (by_ == "study") return experiment.paper->id;
    std::vector<std::string> values;
    for (const Tag& tag : experiment.tags) {
      keys_.insert(tag.key);
      if (lower(tag.key) == by_) values.push_back(tag.value);
    }
    if (values.size() > 1) {
      throw InputError("{}: --pool needs one value of {} for each experiment, but this one has {} and {}",
                       finding_in(experiment, Kind::error, {}).place(), quote(by_), quote(values[0]), quote(values[1]));
    }
    return values.empty() || says_missing(values[0]) ? "" : values[0];
  }

  std::string by_;
  std::size_t members_ = 0;
  std::vector<Experiment> pools_;
  std::unordered_map<std::string, std::size_t> index_;
  std::set<std::string> keys_;
};

}  // namespace

Selected select_all(const Sources& sources) {
  Selected selected{sources, {}};
  for (const auto& source : sources) selected.rows.push_back(source->all_rows());
  return selected;
}

Selected narrowed(const Selected& selected, const std::function<bool(std::uint32_t origin)>& keep) {
  Selected kept = selected;
  for (std::uint32_t origin = 0; Rows& rows : kept.rows) {
    Rows own;
    for (const std::uint32_t row : rows) {
      if (keep(origin++)) own.push_back(row);
    }
    rows = std::move(own);
  }
  return kept;
}

Finding finding_in(const Experiment& experiment, Kind kind, std::string message, const Focus* focus) {
  return {kind, *experiment.file, focus != nullptr ? focus->line : experiment.line, full_name(experiment),
          std::move(message)};
}

Census choose_experiments(const Selected& selected, const Choice& choice, Parts parts, Findings& findings,
                          const std::function<void(Experiment&&)>& take) {
  const bool pooling = !choice.pool.empty();
  parts.foci = parts.identity = true;
  parts.tags |= pooling;
  Completer completer(choice, findings);
  Pools pools(choice.pool);
  std::uint32_t origin = 0;
  for (std::size_t i = 0; i < selected.sources.size(); ++i) {
    selected.sources[i]->for_each(selected.rows[i], parts, [&](std::uint32_t, const Experiment& stored) {
      Experiment experiment = stored;
      experiment.origins = {origin++};
      completer.complete(experiment);
      pooling ? pools.add(std::move(experiment)) : take(std::move(experiment));
    });
  }
  Census census = completer.finish();
  if (pooling) {
    for (Experiment& pool : pools.finish(findings)) take(std::move(pool));
  }
  return census;
}

}  // namespace metavox
