#pragma once
// From what the files report to the experiments that the user means.

#include <map>

#include "host/model/findings.hpp"
#include "host/model/source.hpp"

namespace metavox {

enum class SignChoice { positive, negative, both };

/// A focus without a mark counts as positive.
inline bool is_chosen(Sign sign, SignChoice choice) {
  return choice == SignChoice::both || (sign == Sign::negative) == (choice == SignChoice::negative);
}

struct Choice {
  Space default_space = Space::unstated;
  int default_subjects = 0;
  bool needs_subjects = false;
  SignChoice sign = SignChoice::positive;
  std::string pool{};  ///< Empty, "study", or the key of a tag.
};

/// Counts of the selected input as it was read, before signs are chosen and experiments pooled.
struct Census {
  std::size_t studies = 0;
  std::size_t experiments = 0;  ///< Those with a focus.
  std::size_t foci = 0;
  std::size_t negative_foci = 0;
  std::map<Space, std::size_t> foci_by_space;
};

/// The rows of each source that take part.
struct Selected {
  const Sources& sources;
  std::vector<Rows> rows;
};

Selected select_all(const Sources& sources);

/// Keeps the rows whose place among the selected passes a test.
Selected narrowed(const Selected& selected, const std::function<bool(std::uint32_t origin)>& keep);

/// Streams the selected experiments to `take`, with spaces and sample sizes filled in, foci of the other
/// sign removed, and pools joined. Without pooling, every selected row arrives, even if it has no foci.
Census choose_experiments(const Selected& selected, const Choice& choice, Parts parts, Findings& findings,
                          const std::function<void(Experiment&&)>& take);

/// A finding about an experiment, or about the row of one of its foci.
Finding finding_in(const Experiment& experiment, Finding::Kind kind, std::string message, const Focus* focus = nullptr);

}  // namespace metavox
