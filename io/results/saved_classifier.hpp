#pragma once
// model.h5: all that it takes to classify new subjects.

#include "host/learning/study.hpp"
#include "io/inputs/subjects.hpp"

namespace metavox {

inline constexpr const char* classifier_file = "model.h5";

struct SavedClassifier {
  /// Puts new subjects' columns and classes in the model's order. Refuses views that are not like the model's.
  void conform(Subjects& subjects) const;

  /// Refuses a damaged model, whose terms would read beyond these prepared views.
  void require_fit(std::span<const learning::View> prepared) const;

  learning::Preparation preparation{};
  SubjectReading reading{};  ///< Its columns, and how views are taken.
  std::vector<std::string> classes{};
  std::vector<learning::View> views{};  ///< As they were read. Their values are not saved.
  std::vector<learning::Machine> machines{};
};

std::string classifier_bytes(const SavedClassifier& saved);

/// From that file, or the result that holds it.
SavedClassifier read_classifier(Path path, InputFiles& files);

}  // namespace metavox
