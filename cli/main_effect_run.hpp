#pragma once
// What ale, mkda, kda, scale and coactivation share.

#include "cli/inference_options.hpp"
#include "cli/inputs.hpp"
#include "cli/methods.hpp"
#include "host/meta/main_effect.hpp"

namespace metavox {

namespace options {

/// All of such a command's: `own` come after the inputs and the output.
Options main_effect(const Options& own, bool with_reruns = true);

}  // namespace options

class MainEffectRun {
 public:
  MainEffectRun(const Invocation& invocation, Method method);

  [[nodiscard]] Choice choice() const;

  /// Both end the run. `chosen` tells the methods paragraph how the experiments were chosen.
  void against_relocation(const Gathered& input, const std::string& chosen = "");
  void against_background(const Gathered& input, const FociSet& background, const std::string& chosen = "");

  Job job;
  MainEffectOptions options;
  Destination folder;
  Mask mask;

 private:
  Methods start_methods(const Gathered& input, const std::string& chosen) const;

  Layout layout_;
};

}  // namespace metavox
