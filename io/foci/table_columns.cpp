#include "io/foci/table_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/strings.hpp"
#include "io/foci/cells.hpp"

namespace metavox {
namespace {

constexpr std::string_view tag_prefix = "tag:";

/// Lower-case letters and digits only.
std::string normalized(std::string_view header) {
  std::string name = lower(header);
  std::erase_if(name, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); });
  return name;
}

struct Meaning {
  Role role = Role::tag;
  std::size_t rank = 0;  ///< Of two columns that could have one role, the lower rank gets it.
  Space space = Space::unstated;
};

/// "x", "MNI_X", "x (mm)", "Tal x coordinate".
std::optional<Meaning> coordinate_meaning(std::string name) {
  Meaning meaning;
  for (const std::string_view word : {"mni152", "mni", "talairach", "tal", "coordinates", "coordinate", "coords",
                                      "coord", "peak", "position", "mm"}) {
    const std::size_t at = name.find(word);
    if (at == std::string::npos) continue;
    name.erase(at, word.size());
    meaning.space = parse_space(word).value_or(meaning.space);
  }
  if (name != "x" && name != "y" && name != "z") return std::nullopt;
  meaning.role = static_cast<Role>(name[0] - 'x');
  return meaning;
}

Meaning meaning_of(std::string_view header) {
  static constexpr std::array<std::pair<Role, std::string_view>, 13> spellings{{
      {Role::study,
       "study studyid studyname studylabel article articleid paper paperid citation authoryear pmid pubmedid "
       "firstauthor author authors reference publication id"},
      {Role::experiment_id, "experimentid expid contrastid analysisid experimentnumber experimentno"},
      {Role::experiment, "experiment experimentname exp contrast contrastname analysis analysisname comparison name"},
      {Role::subjects,
       "subjects n samplesize samplesizes nsubjects nsubj nsubs nsub numsubjects numberofsubjects "
       "noofsubjects participants nparticipants numberofparticipants ntotal totaln sample subject"},
      {Role::space,
       "space coordinatespace coordspace referencespace stereotacticspace stereotaxicspace coordinatesystem "
       "template mnital talmni mnitalairach talairachmni"},
      {Role::sign, "sign direction activationdeactivation"},
      {Role::label, "label anatomicallabel brainregion region anatomy"},
      {Role::year, "year publicationyear"},
      {Role::title, "title"},
      {Role::authors, "authors"},
      {Role::journal, "journal"},
      {Role::doi, "doi"},
      {Role::text, "abstract"},
  }};
  if (header.starts_with(tag_prefix) || header.size() > 100) return {};
  const std::string name = normalized(header);
  if (const auto coordinate = coordinate_meaning(name)) return *coordinate;
  for (const auto& [role, list] : spellings) {
    const std::vector<std::string_view> names = split(list, " ");
    if (const auto found = std::ranges::find(names, name); found != names.end())
      return {role, static_cast<std::size_t>(found - names.begin())};
  }
  return names_statistic(header) ? Meaning{Role::statistic, name == "statistic" ? 0U : 1U} : Meaning();
}

/// A z that does not follow y, where another does, is a z score.
void settle_second_z(std::vector<Meaning>& meanings) {
  const auto z = std::ranges::adjacent_find(
      meanings, [](const Meaning& a, const Meaning& b) { return a.role == Role::y && b.role == Role::z; });
  for (auto other = meanings.begin(); z != meanings.end() && other != meanings.end(); ++other) {
    if (other->role == Role::z && other != z + 1 && other->space == Space::unstated) *other = {Role::statistic, 100};
  }
}

}  // namespace

bool is_table_header(Cells cells) {
  std::array<bool, 3> found{};
  for (const std::string_view cell : cells) {
    const Role role = meaning_of(cell).role;
    if (role <= Role::z) found.at(static_cast<std::size_t>(role)) = true;
  }
  return found == std::array{true, true, true} && !cells[0].starts_with("//");
}

std::string tag_header(const std::string& key) {
  const bool plain = meaning_of(key).role == Role::tag && !key.starts_with(tag_prefix) && !key.empty();
  return plain ? key : std::string(tag_prefix) + key;
}

std::optional<int> parse_sign(std::string_view text) {
  const std::string word = lower(text);
  const auto among = [&](std::string_view list) { return std::ranges::contains(split(list, " "), word); };
  if (among("positive pos p + 1 +1 activation increase increased up")) return 1;
  if (among("negative neg n - -1 deactivation decrease decreased down")) return -1;
  return word.empty() || among("0 na") ? std::optional(0) : std::nullopt;
}

std::string TableColumns::doubt_about(std::string_view header, std::string_view value) const {
  if (header.starts_with(tag_prefix) || value.size() > 20) return {};
  const bool gives_space =
      !find(Role::space) && space == Space::unstated && names_space(value) && lower(value) != "mni";
  const bool gives_sign = !find(Role::sign) && (lower(value) == "deactivation" || normalized(header) == "deactivation");
  if (!gives_space && !gives_sign) return {};
  return fmt::format(
      "the column {} holds {}; if it gives the {} of the foci, {}, and otherwise put \"{}\" before its name",
      quote(header), quote(value), gives_space ? "space" : "sign",
      gives_space ? "name it space" : "name it sign and write positive or negative", tag_prefix);
}

TableColumns::TableColumns(const std::vector<std::string>& header, Cells first_row) {
  std::vector<Meaning> meanings;
  for (std::size_t i = 0; i < header.size(); ++i) {
    const std::string name = normalized(header[i]);
    const std::string_view sample = i < first_row.size() ? first_row[i] : "";
    Meaning& meaning = meanings.emplace_back(meaning_of(header[i]));
    if (meaning.role != Role::tag && name == "reference" &&
        parse_space(sample).value_or(Space::unstated) != Space::unstated)
      meaning = {Role::space, 100};
    if (name == "direction" && !parse_sign(sample)) meaning = {};
    keys.push_back(header[i].starts_with(tag_prefix) ? header[i].substr(tag_prefix.size())
                   : header[i].empty()               ? fmt::format("column_{}", i + 1)
                                                     : header[i]);
  }
  settle_second_z(meanings);

  std::vector<std::size_t> order(header.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return meanings[i].rank; });
  for (const std::size_t i : order) {
    Role role = meanings[i].role;
    const bool repeatable = role == Role::experiment || role == Role::experiment_id || role == Role::tag;
    if (const auto first = find(role); first && !repeatable) {
      if (role <= Role::z || (role == Role::subjects && meanings[*first].rank == meanings[i].rank)) {
        fault = fmt::format("the columns {} and {} mean the same; keep one, with the values of both",
                            quote(header[*first]), quote(header[i]));
      }
      role = normalized(header[i]) == "authors" ? Role::authors : Role::tag;
    }
    by_role.at(static_cast<std::size_t>(role)).push_back(i);
    if (meanings[i].space != Space::unstated) space = meanings[i].space;
  }
  if (const auto study = find(Role::study)) {
    study_is_author = normalized(header[*study]).contains("author") && normalized(header[*study]) != "authoryear";
  } else if (!find(Role::experiment) && !find(Role::experiment_id) && find(Role::tag)) {
    fault = fmt::format("no column says which experiment a row belongs to; if {} does, rename it study or experiment",
                        quote(keys[*find(Role::tag)]));
  }
}

}  // namespace metavox
