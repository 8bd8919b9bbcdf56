#pragma once
// What terms and decode share.

#include "cli/inputs.hpp"
#include "host/literature/terms.hpp"

namespace metavox {

namespace options {

/// Those that choose the terms.
Options terms();

}  // namespace options

TermChoice term_choice(Job& job);

struct TermInput {
  TermInput(Job& job, const Mask& mask);

  /// A sentence for the methods paragraph.
  [[nodiscard]] std::string description() const;

  TermChoice choice;
  Gathered gathered;
  std::vector<Term> terms;
  bool are_tags = false;
  Json counts;
};

}  // namespace metavox
