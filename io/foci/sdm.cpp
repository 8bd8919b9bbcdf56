#include "io/foci/sdm.hpp"

#include <algorithm>
#include <map>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/foci/table_columns.hpp"
#include "io/formats/delimited.hpp"
#include "io/formats/text.hpp"

namespace metavox {
namespace {

enum class Kind { mni, talairach, brett, no_peaks };

std::optional<Kind> kind_of(const Path& path) {
  const std::string suffix = lower(path.stem().extension().string());
  if (lower(path.extension().string()) != ".txt") return std::nullopt;
  if (suffix == ".no_peaks") return Kind::no_peaks;
  for (const std::string software : {".spm_", ".fsl_", ".other_"}) {
    if (suffix == software + "mni") return Kind::mni;
    if (suffix == software + "tal") return Kind::talairach;
    if (suffix == software + "brett") return Kind::brett;
  }
  return std::nullopt;
}

/// Undoes Brett's mni2tal, which scales the brain differently above and below the commissures.
Vec3 undo_brett(const Vec3& mm) {
  const auto undo = [&](double y_by_z, double z_by_z) {
    return Affine{{{{0.99, 0, 0, 0}, {0, 0.9688, y_by_z, 0}, {0, -0.0485, z_by_z, 0}}}}.inverse()(mm);
  };
  const Vec3 above = undo(0.0460, 0.9189);
  return above[2] >= 0 ? above : undo(0.0420, 0.8390);
}

/// The studies that the table lists, without their foci.
Literature read_study_table(std::string_view text, const Reading& reading) {
  const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
  const char delimiter = first_line.empty() ? '\t'
                                            : *std::ranges::max_element(std::string_view("\t;, "), {},
                                                                        [&](char c) { return first_line.contains(c); });
  Literature literature;
  std::vector<std::string> header;
  for_each_row(text, delimiter, *reading.file, [&](std::uint32_t line, Cells cells) {
    if (std::ranges::all_of(cells, &std::string_view::empty)) return;
    if (header.empty()) {
      header.assign(cells.begin(), cells.end());
      if (lower(header[0]) != "study")
        throw InputError("{}:{}: the first column must be called study", *reading.file, line);
      return;
    }
    Paper paper;
    paper.id = cells[0];
    paper.year = year_in(paper.id);
    Experiment& experiment =
        literature.experiments.emplace_back(reading.experiment("", std::make_shared<const Paper>(paper), line));
    for (std::size_t i = 1; i < std::min(cells.size(), header.size()); ++i) {
      if (lower(header[i]) != "n1" && lower(header[i]) != "n2") {
        if (!cells[i].empty()) experiment.tags.push_back({header[i], std::string(cells[i])});
      } else if (const std::optional<int> size =
                     lower(header[i]) == "n2" && cells[i] == "0" ? 0 : parse_subjects(cells[i])) {
        experiment.subjects = smaller_sample(experiment.subjects, *size);
      } else {
        reading.error(line, subjects_fault(cells[i]));
      }
    }
    sort_tags(experiment);
  });
  return literature;
}

}  // namespace

bool is_sdm_study(const Path& path) { return kind_of(path).has_value(); }

void read_sdm_peaks(std::string_view text, const Reading& reading, Experiment& experiment) {
  const Kind kind = kind_of(*reading.file).value();
  for_each_line(text, [&](std::uint32_t line, std::string_view typed) {
    // Commas part the cells, unless something else does; then they are decimal commas.
    const std::string row = plain_punctuation(typed);
    std::vector<std::string_view> cells = split(row, " \t;,\"");
    if (cells.size() > 4) cells = split(row, " \t;\"");
    if (cells.empty() || is_table_header(cells)) return;
    Focus focus{.line = line, .space = kind == Kind::talairach ? Space::talairach : Space::mni};
    const std::optional<double> value = cells.size() == 4 ? parse_typed_number(cells[3]) : std::nullopt;
    const std::optional<int> sign = value ? static_cast<int>(sign_of(*value)) : parse_sign(cells.back());
    if (cells.size() != 4 || !sign || kind == Kind::no_peaks) {
      reading.error(line, kind == Kind::no_peaks
                              ? "the file's name says that it has no peaks"
                              : fmt::format("the row {} is not x,y,z,t, with t a number, p or n", quote(row)));
    } else if (const std::optional<Vec3> mm = parse_point({cells[0], cells[1], cells[2]}, line, reading)) {
      focus.mm = kind == Kind::brett ? undo_brett(*mm) : *mm;
      focus.value = value.value_or(focus.value);
      focus.sign = static_cast<Sign>(*sign);
      experiment.foci.push_back(focus);
    }
  });
  if (kind == Kind::brett)
    reading.findings.remark(*reading.file + ": Brett's transform was undone, to give MNI coordinates");
}

Literature read_sdm_folder(const Path& folder, InputFiles& files, Findings& findings) {
  const Reading table((folder / sdm_table_name).string(), findings);
  Literature literature = read_study_table(files.read_text(*table.file), table);
  std::map<std::string, Path> unread;
  for (const Path& path : files_in(folder)) {
    if (!is_sdm_study(path)) continue;
    const auto [other, added] = unread.try_emplace(path.stem().stem().string(), path);
    if (!added)
      findings.error(path.string(), 0,
                     fmt::format("the study also has {}; keep one", other->second.filename().string()));
  }
  for (Experiment& experiment : literature.experiments) {
    const auto entry = unread.extract(experiment.paper->id);
    if (entry.empty()) {
      table.error(experiment.line,
                  fmt::format("{} is listed twice, or has no file such as {}.spm_mni.txt or {}.no_peaks.txt",
                              quote(experiment.paper->id), experiment.paper->id, experiment.paper->id));
      continue;
    }
    const Reading study(entry.mapped().string(), findings);
    experiment.file = study.file;
    experiment.line = 0;
    read_sdm_peaks(files.read_text(entry.mapped()), study, experiment);
  }
  for (const auto& [study, path] : unread) {
    findings.error(path.string(), 0,
                   fmt::format("{} has no row for {}; add one, or move the file away", sdm_table_name, quote(study)));
  }
  return literature;
}

}  // namespace metavox
