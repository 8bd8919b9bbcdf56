#include "io/parcellation/open.hpp"

#include <fmt/format.h>

#include <set>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/foci/corpus.hpp"
#include "io/foci/release.hpp"
#include "io/foci/sdm.hpp"
#include "io/inputs/image_rows.hpp"
#include "io/inputs/matrix_file.hpp"
#include "io/parcellation/probtrackx.hpp"
#include "kernels/mixture.hpp"

namespace metavox {
namespace {

/// The files of one subject, or of one table.
struct Input {
  Path name;
  std::vector<Path> files;
};

bool is_folder(const Path& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

bool is_corpus(const Path& path) {
  if (is_folder(path)) return is_release(path) || std::filesystem::exists(path / sdm_table_name);
  return is_hdf5(file_start(path, 8)) && !is_matrix_file(path);
}

std::vector<Input> group(std::span<const Path> paths) {
  std::vector<Input> inputs;
  for (const Path& path : paths) {
    const auto is_target = [](const Path& own) {
      InputFiles unrecorded;
      return is_image_file(own) && read_series(own, unrecorded, {}).count == 1;
    };
    if (is_folder(path)) {
      if (inputs.emplace_back(Input{path, probtrackx_files(path)}).files.empty())
        throw InputError("{}: is a folder, but has no seeds_to_* volumes, fdt_matrix2.dot or {}", path.string(),
                         text_matrix_name);
    } else if (is_target(path)) {
      const auto own = std::ranges::find(inputs, path.parent_path(), &Input::name);
      own == inputs.end() ? inputs.push_back({path.parent_path(), {path}}) : own->files.push_back(path);
    } else {
      inputs.push_back({path, {path}});
    }
  }
  return inputs;
}

/// The first part in which the inputs' paths differ, such as "sub-01"; or the whole path, if that does not tell all
/// apart.
std::vector<std::string> names_of(std::span<const Input> inputs) {
  std::vector<std::vector<Path>> parts;
  for (const Input& input : inputs) {
    const Path whole = std::filesystem::absolute(input.name / ".").lexically_normal().parent_path();
    parts.emplace_back(whole.begin(), whole.end());
  }
  const auto part = [](const std::vector<Path>& own, std::size_t i) {
    const std::string name = own[std::min(i, own.size() - 1)].string();
    return i + 1 >= own.size() && !name.contains(':') ? name.substr(0, name.find('.', 1)) : name;
  };
  for (std::size_t depth = inputs.size() > 1 ? 0 : parts[0].size() - 1; depth < parts[0].size(); ++depth) {
    std::vector<std::string> names;
    names.reserve(parts.size());
    for (const std::vector<Path>& own : parts) names.push_back(part(own, depth));
    if (std::set(names.begin(), names.end()).size() == names.size()) return names;
  }
  std::vector<std::string> names;
  for (const Input& input : inputs) names.push_back(input.name.string());
  return names;
}

Unplaced read_hdf5(const Path& path, InputFiles& files, const Resources& resources) {
  const MatrixSource source = open_matrix(path, resources.threads).source;
  if (std::max(source.rows(), source.columns()) > max_mixture_rows)
    throw InputError("{}: is {} by {}, and the limit is {} on either side", source.name, source.rows(),
                     source.columns(), max_mixture_rows);
  resources.require_memory(40.0 * static_cast<double>(source.values_before(source.stored_rows)), source.name,
                           "use fewer seeds or targets");
  files.record(DatasetPath::of(path).file);
  Unplaced input{source.name};
  SparseRows& values = input.profiles.values = {source.columns()};
  const auto add = [&](std::size_t column, float value) {
    if (!(std::abs(value) < 1e30))
      throw InputError("{}: the value at [{}, {}] is NaN or infinite", source.name, values.rows(), column);
    if (value != 0) values.add(column, value);
  };
  if (source.is_sparse()) {
    SparseRows stored = source.read_sparse(0, source.stored_rows);
    if (source.is_transposed) stored = stored.transposed();
    for (std::size_t row = 0; row < stored.rows(); ++row, values.end_row()) stored.for_each_in(row, add);
  }
  while (values.rows() < source.rows()) {
    const Block part =
        Block::packed(std::min(1 + (1 << 22) / source.columns(), source.rows() - values.rows()), source.columns());
    source.read_dense(values.rows(), part);
    for (std::size_t row = 0; row < part.rows; ++row, values.end_row()) {
      if (std::all_of(part.row(row), part.row(row) + part.columns, [](float x) { return std::isnan(x); })) continue;
      for (std::size_t column = 0; column < part.columns; ++column) add(column, part.row(row)[column]);
    }
  }
  input.profiles.targets = numbered_targets(source.columns());
  return input;
}

class Opener {
 public:
  Opener(const ProfileReading& how, InputFiles& files, Findings& findings, const Resources& resources)
      : how_(how), files_(files), findings_(findings), resources_(resources) {}

  std::optional<Unplaced> open(const Input& input, std::size_t number, const std::string& name) {
    if (number < how_.masks.size()) {
      mask_name_ = how_.masks[number].string();
      mask_.reset();
    }
    std::optional<Unplaced> read = this->read(input.files);
    if (!read) return read;
    if (read->profiles.subjects.empty()) {
      read->profiles.subjects = {{name}};
      read->profiles.subject_of.resize(read->profiles.rows());
    }
    if (!how_.masks.empty()) place_on(mask(), mask_name_, how_.order, *read, findings_);
    return read;
  }

 private:
  const Mask& mask() {
    if (!mask_) mask_ = read_mask(mask_name_, files_, {how_.space, Space::unknown}, resources_.threads);
    return *mask_;
  }

  std::optional<Unplaced> read(const std::vector<Path>& paths) {
    const Path& first = paths[0];
    const std::string extension = lower(first.extension().string());
    if (extension == ".npy" || extension == ".npz" || extension == ".mat")
      throw InputError("{}: a matrix is read from text or HDF5; save it so, as with h5py", first.string());
    if (!is_image_file(first) && !is_dot_file(first) && !is_matrix_file(first)) {
      std::optional<Unplaced> table = parse_profile_table(files_.read(first), first.string(), how_.columns, findings_);
      if (table && first.filename() == text_matrix_name) table->profiles.kind = Profiles::Values::counts;
      return table;
    }
    if (!how_.columns.only.empty() || !how_.columns.ignored.empty())
      throw InputError("--columns and --ignore are for tables");
    if (is_dot_file(first)) return read_dot(first, files_, resources_.memory_bytes);
    if (!is_image_file(first)) return read_hdf5(first, files_, resources_);
    if (how_.masks.empty())
      throw InputError("{}: a seed without connections looks like background, so give the seed mask with --mask",
                       first.string());
    return read_target_volumes(paths, mask(), mask_name_, files_, findings_, resources_.threads);
  }

  const ProfileReading& how_;
  InputFiles& files_;
  Findings& findings_;
  const Resources& resources_;
  std::string mask_name_;
  std::optional<Mask> mask_;
};

void note_grids(const Profiles& profiles, Findings& findings) {
  const Profiles::Subject& first = profiles.subjects[0];
  std::vector<std::string> others;
  std::string example;
  for (const Profiles::Subject& subject : profiles.subjects) {
    if (!subject.grid || !first.grid || subject.grid->is_like(*first.grid)) continue;
    if (others.empty()) example = describe(*subject.grid);
    others.push_back(subject.name);
  }
  if (others.empty()) return;
  findings.remark(
      fmt::format("the grids of {} differ from that of {}: {}, against {}. Labels match across subjects all "
                  "the same, but there are no volumes of the group",
                  quote_some(others), quote(first.name), example, describe(*first.grid)));
}

void settle_values(Profiles& profiles, std::optional<Profiles::Values> stated, Findings& findings) {
  using Values = Profiles::Values;
  const auto is_count = [](float value) { return value > 0 && value == std::floor(value); };
  if (stated && (stated == Values::counts || profiles.kind == Values::counts)) profiles.kind = *stated;
  if (stated || profiles.kind != Values::plain || !std::ranges::all_of(profiles.values.values, is_count)) return;
  profiles.kind = Values::counts;
  findings.remark(
      "all values are whole and none is negative, so they were taken as counts; --values plain undoes that");
}

}  // namespace

std::optional<Profiles> open_profiles(std::span<const Path> paths, const ProfileReading& how, InputFiles& files,
                                      Findings& findings, const Resources& resources) {
  if (is_corpus(paths[0])) return std::nullopt;
  const std::vector<Input> inputs = group(paths);
  if (how.masks.size() > 1 && how.masks.size() != inputs.size())
    throw InputError("--masks names {} for {}; give one for each, in their order", count_of(how.masks.size(), "mask"),
                     count_of(inputs.size(), "input"));
  const std::vector<std::string> names = names_of(inputs);
  Opener opener(how, files, findings, resources);
  std::vector<Unplaced> read;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    resources.progress("Reading", i, inputs.size());
    std::optional<Unplaced> own = opener.open(inputs[i], i, names[i]);
    if (!own && i == 0) return std::nullopt;
    if (!own) throw InputError("{}: holds foci, but the inputs before it are profiles", inputs[i].name.string());
    read.push_back(std::move(*own));
  }
  resources.progress("Reading", inputs.size(), inputs.size());
  if (how.masks.empty()) place_on_own_grid(read, how.space == Space::unstated ? Space::unknown : how.space, findings);
  Profiles all;
  for (Unplaced& own : read) all.append(std::move(own.profiles));
  std::set<std::string_view> seen;
  for (const Profiles::Subject& subject : all.subjects) {
    if (!seen.insert(subject.name).second) throw InputError("the subject {} comes in two inputs", quote(subject.name));
  }
  note_grids(all, findings);
  settle_values(all, how.values, findings);
  return all;
}

}  // namespace metavox
