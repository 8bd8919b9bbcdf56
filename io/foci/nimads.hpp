#pragma once
// NIMADS, the format of Neurosynth Compose, and the older JSON of NiMARE's datasets.

#include "io/foci/cells.hpp"
#include "io/formats/json.hpp"

namespace metavox {

/// An annotation that came in a file of its own, and applies to whichever studysets hold its analyses.
struct Annotation {
  std::string file;
  InputJson document;
  std::size_t notes_used = 0;
};

inline bool is_studyset(const InputJson& document) { return document.contains("studies"); }
inline bool is_annotation(const InputJson& document) { return document.contains("notes") && !is_studyset(document); }

Literature read_studyset(const InputJson& document, std::span<Annotation> annotations, const Reading& reading);
Literature read_nimare_dataset(const InputJson& document, const Reading& reading);

/// A studyset, with tags and terms in an annotation inside it.
std::string nimads_text(const Literature& literature);

}  // namespace metavox
