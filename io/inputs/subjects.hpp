#pragma once
// The subjects of a classification: their labels, and their views in one order.

#include "io/inputs/subject_views.hpp"

namespace metavox {

/// Names are those of columns, and may be empty.
struct SubjectReading {
  std::optional<Path> labels{};  ///< By default, the first input that has a column of them.
  std::string id{}, target{}, groups{}, sites{};
  std::vector<std::string> ignored{};
  std::vector<std::string> only_classes{};
  std::string positive{};
  bool networks = false, categories = false;
  std::vector<std::string> regions{};
  std::vector<std::string> required{};  ///< Some table must have each, so that a slip of the keys changes no result.
};

struct Subjects {
  std::vector<std::string> ids{};      ///< Row numbers, if the input has none.
  std::vector<std::string> classes{};  ///< Of two, the second is the positive one.
  learning::Design design{{}};         ///< Without labels if the input has none.
  std::vector<learning::View> views{};
  std::vector<std::size_t> inputs{};  ///< Where each view came from.
};

/// Tables with ids and folders are matched by id, and all else by order. Values may still be NaN.
Subjects read_subjects(std::span<const Path> inputs, const SubjectReading& how, InputFiles& files, Findings& findings,
                       const Resources& resources);

/// The same for two spellings of one class, such as "Control" and "control", or "1" and "1.0".
std::string class_key(std::string_view label);

}  // namespace metavox
