#pragma once

#include <vector>

#include "io/formats/json.hpp"

namespace metavox {

/// All that a run's numbers depend on: `version`, `command`, `permutations`, the other `options`, the checksums of each
/// option's `files`, and the name of each of its `inputs` by checksum.
struct RunIdentity {
  /// `name` is for messages.
  static RunIdentity parse(const std::string& text, const std::string& name);

  [[nodiscard]] std::string text() const { return json_text(document); }
  [[nodiscard]] std::int64_t permutations() const { return document.at("permutations"); }

  /// The same for runs that may share their work.
  [[nodiscard]] std::string digest() const;

  /// Why this run cannot use an earlier one's work. It may have more permutations.
  [[nodiscard]] std::vector<std::string> changes_from(const RunIdentity& earlier) const;

  InputJson document;
};

}  // namespace metavox
