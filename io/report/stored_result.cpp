#include "io/report/stored_result.hpp"

#include "host/model/preview.hpp"
#include "host/strings.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/formats/previews.hpp"

namespace metavox {
namespace {

constexpr std::size_t max_text = 1 << 26;

}  // namespace

StoredResult::StoredResult(const Path& folder) : folder_(folder) {
  const Path path = folder / "run.json";
  if (!std::filesystem::exists(path))
    throw InputError("{}: is not a finished result of metavox, which has a run.json", folder.string());
  const std::string text = read_file(path, max_text);
  parse_json(text, path.string());  // For its limits and its messages.
  record = Json::parse(text, nullptr, false);
  if (!record.is_object() || record.value("program", Json()) != "metavox" ||
      !record.value("command", Json()).is_string() || !record.value("files", Json()).is_array())
    throw InputError("{}: was not written by metavox", path.string());
  open();
}

StoredResult::StoredResult(const Path& folder, const Result& result, int threads)
    : record(result.record), folder_(folder), result_(&result), threads_(threads) {
  open();
}

std::string StoredResult::without_folders(std::string text) const {
  for (const std::string& folder : input_folders_) {
    for (std::size_t at = text.find(folder); at != std::string::npos; at = text.find(folder, at))
      text.erase(at, folder.size());
  }
  return text;
}

void StoredResult::open() {
  for (const Json& input : value("/inputs", Json::array())) {
    const Path own = Path(input.value("file", "")).parent_path();
    if (own.is_absolute() && own.has_relative_path())
      input_folders_.insert({own / "", own.parent_path().has_relative_path() ? own.parent_path() / "" : own / ""});
  }
  const Path path = folder_ / "result.h5";
  hdf5::as_input(path.string(), [&] {
    file_ = std::make_shared<const hdf5::Reader>(path);
    if (file_->integer_attribute("/", "format_version") > result_format_version)
      throw hdf5::Error("is from a newer metavox");
  });
}

bool StoredResult::has_file(const std::string& name) const {
  return std::ranges::contains(record["files"], Json(name)) && std::filesystem::exists(folder_ / name);
}

std::string StoredResult::text(const std::string& name) const {
  return has_file(name) ? read_file(folder_ / name, max_text) : "";
}

std::vector<std::string> StoredResult::tables() const {
  std::vector<std::string> names;
  for (const Json& entry : record["files"]) {
    const Path name = entry.is_string() ? entry.get<std::string>() : "";
    if (name.extension() == ".tsv" && !name.has_parent_path() && has_file(name)) names.push_back(name.stem());
  }
  return names;
}

std::vector<std::string> StoredResult::columns(const std::string& table) const {
  const std::string start = file_start(folder_ / (table + ".tsv"), 1 << 16);
  std::vector<std::string> names;
  for (const std::string_view name : split(std::string_view(start).substr(0, start.find('\n')), "\t\r"))
    names.emplace_back(name);
  return names;
}

bool StoredResult::is_text(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return hdf5::as_input(folder_ / "result.h5", [&] { return file_->is_group(path); });
}

std::size_t StoredResult::length(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return hdf5::as_input(folder_ / "result.h5", [&]() -> std::size_t {
    if (!file_->has(path)) return 0;
    return is_text(path) ? std::max<std::size_t>(hdf5::Rows(*file_, path + "/offsets", 0).size(), 1) - 1
                         : hdf5::Rows(*file_, path, 0).size();
  });
}

std::vector<double> StoredResult::numbers(const std::string& path, std::size_t most) const {
  const std::scoped_lock lock(mutex_);
  return hdf5::as_input(folder_ / "result.h5", [&] {
    return file_->has(path) ? hdf5::all_of<double>(*file_, path, 0, most) : std::vector<double>();
  });
}

std::vector<std::string> StoredResult::texts(const std::string& path, std::size_t most) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> all = hdf5::as_input(folder_ / "result.h5", [&] {
    return file_->has(path) ? hdf5::all_texts(*file_, path, most) : std::vector<std::string>();
  });
  for (std::string& text : all) text = without_folders(std::move(text));
  return all;
}

std::vector<Vec3> StoredResult::places(const std::string& prefix, std::size_t most) const {
  const std::array axes{numbers(prefix + "x", most), numbers(prefix + "y", most), numbers(prefix + "z", most)};
  std::vector<Vec3> all;
  for (std::size_t i = 0; i < axes[0].size() && !axes[2].empty(); ++i)
    all.push_back({axes[0][i], axes[1].at(i), axes[2].at(i)});
  return all;
}

const std::vector<Volume>* StoredResult::in_memory(const std::string& name) const {
  if (result_ == nullptr) return nullptr;
  const auto found = std::ranges::find(result_->volumes, name, [](const auto& own) { return own.first; });
  return found == result_->volumes.end() ? nullptr : &found->second;
}

std::size_t StoredResult::count_maps(const std::string& name) const {
  if (const auto* volumes = in_memory(name)) return volumes->size();
  return has_file(name + ".nii.gz") ? read_previews(folder_ / (name + ".nii.gz"), {}).count : 0;
}

std::vector<Image> StoredResult::maps(const std::string& name, std::size_t count, std::size_t most_voxels) const {
  const auto* volumes = in_memory(name);
  const Previews stored = volumes != nullptr ? Previews{} : read_previews(folder_ / (name + ".nii.gz"), {});
  std::vector<Image> images;
  images.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    images.push_back(volumes != nullptr ? preview(*result_->mask, volumes->at(i), most_voxels, threads_)
                                        : stored.image(i, most_voxels));
  return images;
}

}  // namespace metavox
