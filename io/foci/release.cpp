#include "io/foci/release.hpp"

#include <algorithm>
#include <unordered_map>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/delimited.hpp"
#include "io/formats/npz.hpp"
#include "io/formats/text.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

std::vector<Path> ending_in(const Path& folder, const std::string& suffix) {
  std::vector<Path> paths = files_in(folder);
  std::erase_if(paths, [&](const Path& path) {
    return !path.string().ends_with(suffix) && !path.string().ends_with(suffix + ".gz");
  });
  return paths;
}

Path the_one(const Path& folder, const std::string& suffix) {
  const std::vector<Path> paths = ending_in(folder, suffix);
  if (paths.size() != 1) {
    throw InputError("{}: a release has one file whose name ends in {}.gz, but this folder has {}", folder.string(),
                     suffix, paths.size());
  }
  return paths[0];
}

/// Visits each row below the header with the cells of these columns, empty for a column that is absent.
/// The first `required` of them must be there.
template <std::size_t Count, class Visit>
void for_each_record(std::string_view text, const std::array<std::string_view, Count>& names, std::size_t required,
                     const Reading& reading, Visit visit) {
  std::array<std::size_t, Count> columns{};
  std::size_t width = 0;
  for_each_row(text, '\t', *reading.file, [&](std::uint32_t line, Cells cells) {
    if (cells.empty()) return;
    if (width == 0) {
      width = cells.size();
      for (std::size_t i = 0; i < Count; ++i) {
        columns[i] = std::ranges::find(cells, names[i]) - cells.begin();
        if (i < required && columns[i] == width)
          throw InputError("{}:{}: there is no column {}", *reading.file, line, names[i]);
      }
    } else if (cells.size() != width) {
      reading.error(line, fmt::format("the row has {} cells but the header has {}", cells.size(), width));
    } else {
      std::array<std::string_view, Count> record;
      for (std::size_t i = 0; i < Count; ++i) record[i] = columns[i] < width ? cells[columns[i]] : "";
      visit(line, record);
    }
  });
}

struct Studies {
  Literature literature;
  std::vector<Space> spaces;
};

Studies read_metadata(std::string_view text, const Reading& reading) {
  Studies studies;
  constexpr std::array<std::string_view, 8> names{"id",  "title",    "authors", "journal",
                                                  "doi", "abstract", "year",    "space"};
  for_each_record(text, names, 1, reading, [&](std::uint32_t line, const auto& cells) {
    const auto copy = [&](int index) { return std::string(cells[index]); };
    const auto paper =
        std::make_shared<const Paper>(Paper{copy(0), copy(1), copy(2), copy(3), copy(4), copy(5), year_in(cells[6])});
    studies.literature.experiments.push_back(reading.experiment("", paper, line));
    const std::optional<Space> space = parse_space(cells[7]);
    if (!space) reading.error(line, space_fault(cells[7]));
    studies.spaces.push_back(space.value_or(Space::unstated) == Space::unstated ? Space::unknown : *space);
  });
  return studies;
}

using FociById = std::unordered_map<std::string, std::vector<Focus>>;

FociById read_coordinates(std::string_view text, const Reading& reading) {
  FociById foci;
  // A study's rows mostly stand together. Collecting them first gives each study one allocation.
  std::string id;
  std::vector<Focus> recent;
  const auto start_study = [&](std::string_view next) {
    if (!recent.empty()) foci[id].insert(foci[id].end(), recent.begin(), recent.end());
    recent.clear();
    id = next;
  };
  constexpr std::array<std::string_view, 4> names{"id", "x", "y", "z"};
  for_each_record(text, names, names.size(), reading, [&](std::uint32_t line, const auto& cells) {
    if (id != cells[0]) start_study(cells[0]);
    if (const auto mm = parse_point({cells[1], cells[2], cells[3]}, line, reading))
      recent.push_back({.mm = *mm, .line = line});
  });
  start_study("");
  return foci;
}

/// From ..._vocab-LDA50_source-abstract_type-weight_features.npz, and the vocabulary that shares its start.
Features read_features(const Path& path, std::size_t studies, InputFiles& files) {
  const std::string name = path.filename().string();
  const std::string stem = name.substr(0, name.rfind("_features"));
  Features features;
  std::vector<std::string> parts;
  for (const std::string_view part : split(stem, "_")) {
    if (!part.starts_with("data-") && !part.starts_with("version-"))
      parts.emplace_back(part.substr(part.find('-') + 1));
  }
  features.vocabulary.name = join(parts, "_");
  const std::string terms =
      files.read_text(path.parent_path() / (stem.substr(0, stem.find("_source-")) + "_vocabulary.txt"));
  for_each_line(trim(terms),
                [&](std::uint32_t, std::string_view term) { features.vocabulary.terms.emplace_back(trim(term)); });
  features.columns = read_sparse_npz(files.read(path), path.string(), studies, features.vocabulary.terms.size());
  return features;
}

}  // namespace

bool is_release(const Path& folder) { return !ending_in(folder, "coordinates.tsv").empty(); }

Literature read_release(const Path& folder, InputFiles& files, Findings& findings, int threads) {
  const Reading coordinates(the_one(folder, "coordinates.tsv").string(), findings);
  Findings metadata_findings;
  const Reading metadata(the_one(folder, "metadata.tsv").string(), metadata_findings);
  FociById foci;
  Studies studies;
  parallel_for(threads, 2, [&](std::size_t part, int) {
    if (part == 0) {
      foci = read_coordinates(files.read_text(*coordinates.file), coordinates);
      return;
    }
    studies = read_metadata(files.read_text(*metadata.file), metadata);
    metadata_findings.throw_errors();  // The features' rows would no longer be the studies'.
    for (const Path& path : ending_in(folder, "_features.npz")) {
      studies.literature.features.push_back(read_features(path, studies.spaces.size(), files));
    }
  });

  std::unordered_map<std::string_view, std::uint32_t> lines;
  for (std::size_t row = 0; Experiment& experiment : studies.literature.experiments) {
    const auto [first, added] = lines.try_emplace(experiment.paper->id, experiment.line);
    if (!added) findings.error(*metadata.file, experiment.line, fmt::format("line {} has the same id", first->second));
    if (auto entry = foci.extract(experiment.paper->id); !entry.empty()) {
      experiment.foci = std::move(entry.mapped());
      experiment.file = coordinates.file;
      experiment.line = experiment.foci[0].line;
    }
    for (Focus& focus : experiment.foci) focus.space = studies.spaces[row];
    ++row;
  }
  for (const auto& [id, rest] : foci) {
    coordinates.error(rest[0].line, fmt::format("the study {} has no row in the metadata", quote(id)));
  }
  return std::move(studies.literature);
}

}  // namespace metavox
