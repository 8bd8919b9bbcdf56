#include "io/foci/open.hpp"

#include <algorithm>
#include <map>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/foci/brede.hpp"
#include "io/foci/corpus.hpp"
#include "io/foci/nimads.hpp"
#include "io/foci/release.hpp"
#include "io/foci/sdm.hpp"
#include "io/foci/sleuth.hpp"
#include "io/foci/table.hpp"
#include "io/formats/text.hpp"
#include "io/formats/zip.hpp"

namespace metavox {
namespace {

Literature read_folder(const Path& folder, InputFiles& files, Findings& findings, int threads) {
  if (std::filesystem::exists(folder / sdm_table_name)) return read_sdm_folder(folder, files, findings);
  if (is_release(folder)) return read_release(folder, files, findings, threads);
  if (std::filesystem::exists(folder / brede_papers_name)) {
    const Path functions = folder / brede_functions_name;
    return read_brede(files.read_text(folder / brede_papers_name),
                      Reading((folder / brede_papers_name).string(), findings),
                      std::filesystem::exists(functions) ? files.read_text(functions) : "");
  }
  throw InputError(
      "{}: is a folder, but neither SDM's (with {}), Brede's (with wobibs.xml) nor a Neurosynth or NeuroQuery release "
      "(with "
      "*coordinates.tsv.gz); name the files in it",
      folder.string(), sdm_table_name);
}

Literature read_lines(std::string_view text, const Reading& reading) {
  if (trim(text).starts_with('<') && trim(text).ends_with('>')) return read_brede(text, reading);
  if (const std::optional<char> delimiter = table_delimiter(text)) return read_table(text, *delimiter, reading);
  const std::string name = lower(Path(*reading.file).filename().string());
  const bool named_as_table = name.contains(".csv") || name.contains(".tsv");
  const std::string start = lower(text.substr(0, 4096));
  if (named_as_table && !start.contains("//") && !trim(start).empty() && !trim(start, " \"").starts_with('x')) {
    throw InputError("{}: no row names the columns x, y and z; add a header such as study,subjects,x,y,z,space",
                     *reading.file);
  }
  return read_sleuth(text, reading);
}

class Opener {
 public:
  Opener(InputFiles& files, Findings& findings, int threads) : files_(files), findings_(findings), threads_(threads) {}

  void open(const Path& path) {
    const Reading reading(path.string(), findings_);
    const std::size_t errors_before = findings_.count(Finding::Kind::error);
    if (std::error_code error; std::filesystem::is_directory(path, error)) {
      return add(sources_.emplace_back(), read_folder(path, files_, findings_, threads_), reading, errors_before);
    }
    if (is_sdm_study(path) || path.filename() == sdm_table_name) {
      throw InputError("{}: is a part of an SDM folder; give the folder", path.string());
    }
    if (is_hdf5(file_start(path, 8))) {
      sources_.push_back(open_corpus(path));
      files_.record(path);
      return;
    }
    std::string bytes = files_.read(path);
    if (is_hdf5(bytes)) throw InputError("{}: a corpus cannot be read gzipped or through a pipe", path.string());
    if (bytes.starts_with("\xD0\xCF\x11\xE0")) {
      throw InputError("{}: is an old or password-protected Office file; save it as plain xlsx or CSV", path.string());
    }
    if (ZipArchive::is_zip(bytes))
      return add(sources_.emplace_back(), read_workbook(bytes, reading), reading, errors_before);

    std::string text = decode_text(std::move(bytes), path.string());
    if (text.starts_with("{\\rtf")) throw InputError("{}: is rich text; save it as plain text", path.string());
    if (!trim(text).starts_with('{') && !trim(text).starts_with('[')) {
      return add(sources_.emplace_back(), read_lines(text, reading), reading, errors_before);
    }
    InputJson document = parse_json(std::move(text), path.string());
    if (is_annotation(document)) {
      annotations_.push_back({path.string(), std::move(document)});
    } else if (is_studyset(document)) {
      studysets_[sources_.size()] = {path.string(), std::move(document)};
      sources_.emplace_back();
    } else {
      add(sources_.emplace_back(), read_nimare_dataset(document, reading), reading, errors_before);
    }
  }

  /// Studysets are read last, since their annotations may come after them.
  Sources finish() {
    for (const auto& [place, studyset] : studysets_) {
      const Reading reading(studyset.first, findings_);
      const std::size_t errors_before = findings_.count(Finding::Kind::error);
      add(sources_[place], read_studyset(studyset.second, annotations_, reading), reading, errors_before);
    }
    for (const Annotation& annotation : annotations_) {
      if (annotation.notes_used == 0) {
        throw InputError(
            "{}: is a NIMADS annotation, and no studyset among the inputs has its analyses; give the studyset too",
            annotation.file);
      }
      findings_.remark(fmt::format("{}: {} of {} became tags; none excludes an experiment unless --select says so",
                                   annotation.file, annotation.notes_used,
                                   count_of(annotation.document["notes"].size(), "note")));
    }
    return std::move(sources_);
  }

 private:
  void add(std::unique_ptr<Source>& slot, Literature literature, const Reading& reading, std::size_t errors_before) {
    if (findings_.count(Finding::Kind::error) == errors_before) {
      const auto is_empty = [](const Experiment& experiment) { return experiment.foci.empty(); };
      if (std::ranges::all_of(literature.experiments, is_empty)) reading.error(0, "there is no focus in it");
      check_units(literature, reading);
    }
    slot = source_in_memory(std::move(literature));
  }

  InputFiles& files_;
  Findings& findings_;
  int threads_;
  Sources sources_;
  std::map<std::size_t, std::pair<std::string, InputJson>> studysets_;
  std::vector<Annotation> annotations_;
};

}  // namespace

Sources open_sources(const std::vector<Path>& paths, InputFiles& files, Findings& findings, int threads) {
  Opener opener(files, findings, threads);
  for (const Path& path : paths) opener.open(path);
  return opener.finish();
}

}  // namespace metavox
