#include "host/parcellation/profiles.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

void require_targets(const Profiles& one, const Profiles& other) {
  const std::unordered_set<std::string_view> known(one.targets.begin(), one.targets.end());
  std::vector<std::string> missing;
  std::ranges::copy_if(other.targets, std::back_inserter(missing), [&](auto& name) { return !known.contains(name); });
  if (missing.empty()) return;
  throw InputError("the subject {} lacks {} of {}: {}; all subjects need the same targets", quote(one.subjects[0].name),
                   count_of(missing.size(), "target"), quote(other.subjects[0].name), quote_some(missing));
}

}  // namespace

std::string Profiles::row_name(std::size_t row) const {
  const Subject& subject = subjects[subject_of[row]];
  std::string name = row_names.empty() ? fmt::format("row {}", row + 1) : row_names[row];
  if (row_names.empty() && !voxels.empty() && subject.grid)
    name = fmt::format("({:.6g})", fmt::join(subject.grid->centre(voxels[row]), ", "));
  return subjects.size() > 1 ? fmt::format("{} of subject {}", name, subject.name) : name;
}

void Profiles::append(Profiles more) {
  if (subjects.empty()) {
    *this = std::move(more);
    return;
  }
  require_targets(more, *this);
  require_targets(*this, more);
  std::unordered_map<std::string_view, std::uint32_t> columns;
  for (const std::string& name : targets) columns.emplace(name, columns.size());
  std::vector<std::uint32_t> column_of;
  column_of.reserve(more.targets.size());
  for (const std::string& name : more.targets) column_of.push_back(columns.at(name));
  for (std::size_t row = 0; row < more.rows(); ++row, values.end_row()) {
    more.values.for_each_in(row, [&](std::uint32_t column, float value) { values.add(column_of[column], value); });
    subject_of.push_back(subjects.size() + more.subject_of[row]);
  }
  std::ranges::move(more.subjects, std::back_inserter(subjects));
  std::ranges::copy(more.voxels, std::back_inserter(voxels));
  std::ranges::move(more.row_names, std::back_inserter(row_names));
  if (voxels.size() != rows()) voxels.clear();
  if (row_names.size() != rows()) row_names.clear();
  if (kind != more.kind) kind = Values::plain;
}

std::vector<std::string> numbered_targets(std::size_t count) {
  std::vector<std::string> names;
  names.reserve(count);
  while (names.size() < count) names.push_back(std::to_string(names.size() + 1));
  return names;
}

}  // namespace metavox
