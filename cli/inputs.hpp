#pragma once

#include "cli/job.hpp"
#include "host/literature/collect.hpp"

namespace metavox {

/// The opened files of one option, and the selection that goes with them.
class Inputs {
 public:
  /// --select applies too, if `selection` is another option.
  explicit Inputs(Job& job, const std::string& files = "inputs", const std::string& selection = "select");

  /// Only some files, with --select.
  Inputs(Job& job, const std::vector<Path>& paths);

  /// Narrowed by one more expression, if one is given.
  [[nodiscard]] Selected select(const Choice& choice, const std::string& also = "") const;

  /// The selected experiments, ready for a method. Throws if the input has errors or leaves nothing.
  [[nodiscard]] Gathered gather(const Mask& mask, const Choice& choice, bool with_details = false) const;

  /// The same for a part of them.
  [[nodiscard]] Gathered gather(const Selected& selected, const Mask& mask, const Choice& choice,
                                bool with_details = false) const;

  /// The selected experiments, unpooled, for a look before the choice of a part. Only errors are reported.
  [[nodiscard]] FociSet preview(const Selected& selected, const Mask& mask) const;

  /// The same for storing: nothing is converted, and repeats stay.
  [[nodiscard]] Collected collect(const Choice& choice, bool with_features) const;

 private:
  void open(const std::vector<Path>& paths, std::initializer_list<std::string> selections);

  Job& job_;
  std::string label_;  ///< Begins a note on these files alone, if they are not the main ones.
  std::vector<std::string> expressions_;
  std::shared_ptr<const Sources> sources_;
};

}  // namespace metavox
