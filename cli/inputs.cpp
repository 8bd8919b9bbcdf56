#include "cli/inputs.hpp"

#include "cli/session.hpp"
#include "host/errors.hpp"
#include "host/literature/select.hpp"

namespace metavox {
namespace {

void require_foci(const Findings& findings, const Census& census, std::size_t left) {
  findings.throw_errors();
  if (left == 0)
    throw InputError("no focus is left{}", census.foci > 0 ? ": none has the sign that --sign chooses" : "");
}

}  // namespace

Inputs::Inputs(Job& job, const std::string& files, const std::string& selection)
    : job_(job), label_(files == "inputs" ? "" : "--" + files + ": ") {
  const auto& names = job.arguments.get<std::vector<std::string>>(files);
  open({names.begin(), names.end()}, {selection, files == "a" || files == "b" ? "select" : ""});
}

Inputs::Inputs(Job& job, const std::vector<Path>& paths) : job_(job) { open(paths, {"select"}); }

void Inputs::open(const std::vector<Path>& paths, std::initializer_list<std::string> selections) {
  for (const std::string& option : selections) {
    if (const auto text = job_.arguments.find<std::string>(option)) {
      Expression::parse(*text);  // Its faults are reported before the reading.
      expressions_.push_back(*text);
    }
  }
  sources_ = job_.session.open(paths, job_.files, job_.findings, job_.resources.threads);
}

Selected Inputs::select(const Choice& choice, const std::string& also) const {
  Expression all{Expression::Kind::all_of};
  for (const std::string& text : expressions_) all.operands.push_back(Expression::parse(text));
  if (!also.empty()) all.operands.push_back(Expression::parse(also));
  // Half-read files would give a misleading selection, or a misleading error about it.
  if (all.operands.empty() || job_.findings.count(Finding::Kind::error) > 0) return select_all(*sources_);

  const auto load_mask = [&](const std::string& name) { return job_.region(job_.arguments.base() / name); };
  return metavox::select(*sources_, all, {choice, job_.conversion, load_mask});
}

Gathered Inputs::gather(const Mask& mask, const Choice& choice, bool with_details) const {
  return gather(select(choice), mask, choice, with_details);
}

FociSet Inputs::preview(const Selected& selected, const Mask& mask) const {
  job_.findings.throw_errors();
  Choice choice = job_.choice();
  choice.pool.clear();
  Findings unreported;
  Gathered gathered = gather_foci(selected, choice, job_.conversion, false, mask, unreported);
  require_foci(unreported, gathered.census, gathered.experiments.size());
  return std::move(gathered.experiments);
}

Gathered Inputs::gather(const Selected& selected, const Mask& mask, const Choice& choice, bool with_details) const {
  Gathered gathered = gather_foci(selected, choice, job_.conversion, job_.arguments.flag("keep-repeats"), mask,
                                  job_.findings, with_details);
  remark_on_conversion(gathered.census, job_.conversion, job_.findings, label_);
  require_foci(job_.findings, gathered.census, gathered.experiments.size());
  return gathered;
}

Collected Inputs::collect(const Choice& choice, bool with_features) const {
  Collected collected = metavox::collect(select(choice), choice, with_features, job_.findings);
  require_foci(job_.findings, collected.census, count_foci(collected.literature.experiments));
  return collected;
}

}  // namespace metavox
