#include "io/results/checkpoint_folder.hpp"

#include <random>
#include <set>

#include "host/strings.hpp"
#include "io/formats/borrowed_fields.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/formats/hdf5_writer.hpp"

namespace metavox {
namespace {

namespace fs = std::filesystem;

constexpr const char* checkpoint_format = "metavox checkpoint";
constexpr int checkpoint_format_version = 1;
constexpr const char* identity_file = "checkpoint.json";

/// Never destroyed, since a signal may come while the program ends.
struct Open {
  std::mutex mutex;
  std::set<CheckpointFolder*> folders;
};
Open& open_folders = *new Open;

void put_bytes(hdf5::Writer& file, const std::string& path, std::string_view bytes, bool compress = true) {
  file.write<char>(path, bytes, {.chunk_rows = 1 << 20, .compress = compress});
}

std::string bytes_at(const hdf5::Reader& file, const std::string& path) {
  const std::vector<char> bytes = hdf5::all_of<char>(file, path);
  return {bytes.begin(), bytes.end()};
}

RunIdentity identity_of_result(const Path& folder) {
  const Path path = folder / resume_file;
  if (!fs::exists(path))
    throw InputError("{}: has no {}, so it cannot be resumed; start again with --force", folder.string(), resume_file);
  return hdf5::as_input(path.string(),
                        [&] { return RunIdentity::parse(bytes_at(hdf5::Reader(path), "identity"), path.string()); });
}

bool is_record(const std::string& name) { return name.ends_with(".h5") && name.contains('@'); }

/// What a run leaves that is killed while it makes or removes its checkpoint.
bool is_bare(const Path& folder) {
  const auto is_first_try = [](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename().string();
    return name.starts_with(identity_file) && name.ends_with(".partial");
  };
  return fs::is_directory(folder) && std::ranges::all_of(fs::directory_iterator(folder), is_first_try);
}

}  // namespace

std::optional<RunIdentity> identity_of_checkpoint(const Path& folder) {
  const Path path = folder / identity_file;
  return fs::exists(path) ? std::optional(RunIdentity::parse(read_file(path, 1 << 30), path.string())) : std::nullopt;
}

CheckpointFolder::CheckpointFolder(Plan plan) : plan_(std::move(plan)), due_(plan_.seconds) {
  std::random_device random;
  writer_ = fmt::format("{:08x}{:08x}", random(), random());
  const std::scoped_lock lock(open_folders.mutex);
  open_folders.folders.insert(this);
}

CheckpointFolder::~CheckpointFolder() {
  const std::scoped_lock lock(open_folders.mutex);
  open_folders.folders.erase(this);
}

void CheckpointFolder::list(const Path& folder) {
  for (const Path& path : files_in(folder)) {
    const std::string name = path.filename().string();
    if (is_record(name)) saved_.emplace(name.substr(0, name.find('@')), path);
  }
}

bool CheckpointFolder::find_saved() {
  const auto require_same = [&](const RunIdentity& saved, const Path& where, std::string_view advice) {
    const std::vector<std::string> changes = identity_->changes_from(saved);
    if (!changes.empty())
      throw InputError("{}: is of another run: {}. {}", where.string(), join(changes, "; "), advice);
  };
  for (const Path& shard : plan_.shards) {
    require_same(identity_of_checkpoint(shard).value(), shard, "Run the shards again");
    list(shard);
  }
  constexpr std::string_view advice = "Undo the change, or start again with --force";
  if (fs::exists(plan_.result) && !fs::is_empty(plan_.result)) {
    const RunIdentity finished = identity_of_result(plan_.result);
    require_same(finished, plan_.result, advice);
    if (finished.permutations() == identity_->permutations()) return true;
    for (const std::string& path : hdf5::Reader(plan_.result / resume_file).contents()) {
      if (path.starts_with("work/")) saved_.emplace(Path(path).filename().string(), plan_.result / resume_file);
    }
  }
  if (fs::exists(plan_.folder) && !fs::exists(plan_.folder / identity_file) && !is_bare(plan_.folder)) {
    throw InputError(
        "{}: is where this run's checkpoint goes, but holds something else; move it, or choose another output",
        plan_.folder.string());
  }
  if (plan_.replaces) {
    remove_files();
    return false;
  }
  if (const std::optional<RunIdentity> own = identity_of_checkpoint(plan_.folder)) {
    require_same(*own, plan_.folder, advice);
    list(plan_.folder);
  }
  return false;
}

bool CheckpointFolder::is_spent() const {
  const std::optional<RunIdentity> saved = identity_of_checkpoint(plan_.folder);
  return saved ? identity_->changes_from(*saved).empty() : is_bare(plan_.folder);
}

void CheckpointFolder::open() {
  if (identity_) return;
  RunIdentity identity = plan_.identity();
  const std::scoped_lock lock(mutex_);
  identity_ = std::move(identity);
  const bool is_first = !plan_.peers || plan_.peers->rank == 0;
  std::string first = is_first && !find_saved() ? identity_->text() : "";
  if (plan_.peers) plan_.peers->broadcast(first);
  if (first.empty()) {
    if (is_first && is_spent()) remove_files();
    throw AlreadyFinished();
  }
  if (const auto changes = identity_->changes_from(RunIdentity::parse(first, "rank 0")); !changes.empty())
    throw InputError("this rank differs from rank 0: {}", join(changes, "; "));
}

std::string CheckpointFolder::begin(const std::string& kind) {
  open();
  const std::scoped_lock lock(mutex_);
  ++running_;
  return fmt::format("{}-{}", kind, ++stages_[kind]);
}

void CheckpointFolder::end() {
  const std::scoped_lock lock(mutex_);
  --running_;
}

std::vector<WorkRecord> CheckpointFolder::load(const std::string& name) {
  std::vector<WorkRecord> records;
  for (auto [entry, end] = saved_.equal_range(name); entry != end; ++entry) {
    const Path& path = entry->second;
    try {
      const hdf5::Reader file(path);
      if (file.integer_attribute("/", "format_version") != checkpoint_format_version ||
          file.text_attribute("/", "run") != identity_->digest())
        throw hdf5::Error("it is of another run");
      records.push_back(with_own_fields(WorkRecord::unpacked(bytes_at(file, "work/" + name)), path.parent_path()));
      was_used_ = true;
    } catch (const hdf5::Error& error) {
      plan_.remark(fmt::format("{}: is damaged, so its work was done again: {}", path.string(), error.what()));
    }
  }
  return records;
}

void CheckpointFolder::start_folder() {
  if (is_started_) return;
  fs::create_directories(plan_.folder);
  fs::remove(plan_.folder / "shard.json");
  try {
    replace_file(plan_.folder / identity_file, writer_, [&](const Path& path) { write_file(path, identity_->text()); });
  } catch (...) {
    std::error_code not_empty;
    fs::remove(plan_.folder, not_empty);
    throw;
  }
  is_started_ = true;
}

void CheckpointFolder::link_lender(WorkRecord& record) {
  std::string* lender = lender_of(record);
  if (lender == nullptr || Path(*lender).is_relative()) return;
  start_folder();
  const std::string link = "result." + writer_ + ".partial";
  std::error_code error;
  fs::create_hard_link(*lender, plan_.folder / link, error);
  // Some file systems have no such links.
  !error || error == std::errc::file_exists ? void(*lender = link) : void(record = with_own_fields(record, {}));
}

void CheckpointFolder::write(const std::string& name, const WorkRecord& record, Kind kind) {
  start_folder();
  replace_file(plan_.folder / fmt::format("{}@{}.h5", name, kind == Kind::whole ? "all" : writer_), writer_,
               [&](const Path& path) {
                 hdf5::Writer file(path, checkpoint_format, checkpoint_format_version, 1);
                 file.set_attribute("/", "run", identity_->digest());
                 put_bytes(file, "work/" + name, record.packed(), false);
                 std::move(file).finish();
               });
}

void CheckpointFolder::save(const std::string& name, const WorkRecord& record, Kind kind) {
  const std::scoped_lock lock(mutex_);
  const Stopwatch watch;
  if (!record.fields.empty()) write(name, record, kind);
  flush();
  // However slow the disk, saving takes at most a hundredth of the time, unless every step was asked for.
  due_ = plan_.seconds == 0 ? 0 : clock_.seconds() + std::max(plan_.seconds, 100 * watch.seconds());
  requested_ = false;
  ++saves_;
  seconds_saving_ += watch.seconds();
}

void CheckpointFolder::keep(const std::string& name, WorkRecord record, bool in_result) {
  const std::scoped_lock lock(mutex_);
  if (in_result) for_result_[name] = record;
  unsaved_[name] = std::move(record);
}

void CheckpointFolder::flush(bool even_if_empty) {
  const std::scoped_lock lock(mutex_);
  if (is_removed_) return;
  if (even_if_empty) start_folder();
  for (; !unsaved_.empty(); unsaved_.erase(unsaved_.begin())) {
    link_lender(unsaved_.begin()->second);
    write(unsaved_.begin()->first, unsaved_.begin()->second, Kind::part);
  }
}

std::string CheckpointFolder::for_result() const {
  hdf5::Writer file(checkpoint_format, checkpoint_format_version, 1);
  file.set_attribute("/", "run", identity_->digest());
  put_bytes(file, "identity", identity_->text());
  for (const auto& [name, record] : for_result_) put_bytes(file, "work/" + name, record.packed());
  return std::move(file).finish();
}

/// Anything else in the folder is someone else's, and stays.
void CheckpointFolder::remove_files() const {
  if (plan_.only_checks || !fs::is_directory(plan_.folder)) return;
  for (const Path& path : files_in(plan_.folder)) {
    const std::string name = path.filename().string();
    if (is_record(name) || name.ends_with(".partial")) fs::remove(path);
  }
  for (const char* name : {"job.toml", "shard.json", identity_file}) fs::remove(plan_.folder / name);
  std::error_code not_empty;
  fs::remove(plan_.folder, not_empty);
}

void CheckpointFolder::remove() {
  const std::scoped_lock lock(mutex_);
  is_removed_ = true;
  remove_files();
}

void CheckpointFolder::request_all() {
  const std::scoped_lock lock(open_folders.mutex);
  for (CheckpointFolder* folder : open_folders.folders) folder->requested_ = true;
}

bool CheckpointFolder::have_all_saved() {
  const std::scoped_lock lock(open_folders.mutex);
  return std::ranges::all_of(open_folders.folders, [](CheckpointFolder* folder) {
    // A folder that is being opened may be waiting for another rank.
    const std::unique_lock own(folder->mutex_, std::try_to_lock);
    if (own && folder->requested_ && folder->running_ == 0) folder->save("", {}, Kind::part);
    return !folder->requested_;
  });
}

}  // namespace metavox
