#pragma once
// What the NIMADS and NiMARE readers share. Absent and null fields are alike.

#include <unordered_map>

#include "io/foci/cells.hpp"
#include "io/formats/json.hpp"

namespace metavox {

/// An object's member, or null.
const InputJson& field(const InputJson& object, const char* key);

/// A string, number or boolean as text; empty for anything else.
std::string text_of(const InputJson& value);

/// Reports a fault of one experiment.
void json_error(const Experiment& experiment, const Reading& reading, std::string message);

/// Takes `sample_size`, or the mean of `sample_sizes` as NiMARE does, unless the experiment has a size already.
void read_sample_size(const InputJson& metadata, Experiment& experiment, const Reading& reading);

/// Adds a focus, or reports why it is not one.
void read_json_focus(std::array<const InputJson*, 3> coordinates, const InputJson& space, Focus focus,
                     std::string_view label, Experiment& experiment, const Reading& reading);

/// Files named values as tags, or, if they are numbers named VOCABULARY__TERM, as weights of terms.
class Annotator {
 public:
  explicit Annotator(Literature& literature) : literature_(literature) {}

  void add(std::size_t row, const std::string& key, const InputJson& value);

  /// Makes a term known, though it may have no weights.
  void declare(const std::string& key) { column(key); }

  void finish();

 private:
  TermColumn* column(const std::string& key);

  Literature& literature_;
  std::unordered_map<std::string, std::size_t> vocabularies_;
  std::unordered_map<std::string, std::pair<std::size_t, std::size_t>> terms_;
};

inline constexpr std::string_view term_separator = "__";

}  // namespace metavox
