#include "io/formats/staging.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "host/errors.hpp"

namespace metavox {
namespace {

namespace fs = std::filesystem;

/// Never destroyed, since a signal may come while the program ends.
struct Staged {
  std::mutex mutex;
  std::set<std::string> folders;  ///< And the files of claims.
};
Staged& staged = *new Staged;

Path hidden(const Path& path, const std::string& ending) {
  constexpr std::size_t longest = 200;  // A name may have 255 bytes.
  return path.parent_path() / ("." + path.filename().string().substr(0, longest) + ".metavox-" + ending);
}

/// A hidden folder, removed with all that is left in it.
class Scratch {
 public:
  explicit Scratch(const Path& beside) : name_(hidden(beside, "partial-XXXXXX").string()) {
    const std::scoped_lock lock(staged.mutex);
    if (mkdtemp(name_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "could not write in " + beside.parent_path().string());
    staged.folders.insert(name_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    const std::scoped_lock lock(staged.mutex);
    std::error_code ignored;
    fs::remove_all(name_, ignored);
    staged.folders.erase(name_);
  }

  Path operator/(const char* name) const { return Path(name_) / name; }

 private:
  std::string name_;
};

/// The first entry of a folder that its run.json does not list, or an empty path.
Path foreign_entry(const Path& folder) {
  std::ifstream stream(folder / "run.json");
  const nlohmann::json record = nlohmann::json::parse(stream, nullptr, false);
  const bool ours =
      record.is_object() && record.contains("program") && record["program"] == "metavox" && record.contains("files");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    const bool listed =
        ours && std::find(record["files"].begin(), record["files"].end(), name) != record["files"].end();
    if (!listed || !entry.is_regular_file()) return name;
  }
  return {};
}

dev_t device_of(const Path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_dev : 0;
}

}  // namespace

/// A lock on a hidden file beside an output. The system lifts it however the program ends.
class Claim {
 public:
  /// `name` is for messages. With `tidies`, folders that were made for it go again if they are still empty.
  Claim(const Path& output, const std::string& name, bool tidies) : path_(hidden(output, "lock")) {
    for (Path folder = output.parent_path(); tidies && !fs::exists(folder); folder = folder.parent_path())
      made_.push_back(folder);
    while (!try_lock(name)) close(file_);
    const std::scoped_lock lock(staged.mutex);
    staged.folders.insert(path_);
    // What a killed run left.
    const std::string partial = hidden(output, "partial-").string();
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(output.parent_path(), ignored)) {
      if (is_locked_ && entry.path().string().starts_with(partial)) fs::remove_all(entry.path(), ignored);
    }
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    const std::scoped_lock lock(staged.mutex);
    staged.folders.erase(path_);
    unlink(path_.c_str());
    close(file_);
    for (const Path& folder : made_) rmdir(folder.c_str());
  }

 private:
  /// False if its last holder removed the file meanwhile.
  bool try_lock(const std::string& name) {
    fs::create_directories(path_.parent_path());
    file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file_ < 0)
      throw std::system_error(errno, std::generic_category(), "could not write in " + path_.parent_path().string());
    flock whole{};
    whole.l_type = F_WRLCK;
    is_locked_ = fcntl(file_, F_OFD_SETLK, &whole) == 0;
    if (!is_locked_ && (errno == EAGAIN || errno == EACCES)) {
      close(file_);
      throw InputError("{}: another run is writing it; wait for that one, or choose another output", name);
    }
    struct stat held{};
    struct stat named{};
    // Some cluster file systems have no locks at all.
    return !is_locked_ || (fstat(file_, &held) == 0 && stat(path_.c_str(), &named) == 0 && held.st_ino == named.st_ino);
  }

  Path path_;
  std::vector<Path> made_;
  int file_ = -1;
  bool is_locked_ = false;
};

Path real_output(const Path& path) {
  std::error_code error;
  const Path real = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) throw InputError("{}: cannot be used for output: {}", path.string(), error.message());
  return real.has_filename() ? real : real.parent_path();
}

Destination::Destination(const Path& path, Kind kind, bool replace, std::span<const Path> inputs, Role role)
    : given_(path), path_(real_output(path)), kind_(kind), replace_(replace), role_(role) {
  if (role == Role::look_on) return;
  std::error_code error;
  for (const Path& input : inputs) {
    const Path real = fs::canonical(input, error);
    if (!error && (real == path_ || (kind == Kind::folder && real.parent_path() == path_)))
      throw InputError("{}: would replace the input {}; choose another output", path.string(), input.string());
  }
  if (role != Role::claim) check_occupant();
  Path parent = path_.parent_path();
  while (!fs::exists(parent)) parent = parent.parent_path();
  if (!fs::is_directory(parent) || access(parent.c_str(), W_OK | X_OK) != 0) {
    throw InputError("{}: cannot be written: {} is not a folder that you may write in", path.string(), parent.string());
  }
  if (role != Role::rehearse) claim_ = std::make_shared<Claim>(path_, given_.string(), role == Role::publish);
}

void Destination::check_occupant() const {
  if (!fs::exists(path_)) return;
  const std::string name = given_.string();
  if (kind_ == Kind::folder ? !fs::is_directory(path_) : !fs::is_regular_file(path_)) {
    throw InputError("{}: exists, and is not a {}", name, kind_ == Kind::folder ? "folder" : "regular file");
  }
  if (kind_ == Kind::folder) {
    if (fs::equivalent(path_, ".") || device_of(path_) != device_of(path_.parent_path())) {
      throw InputError(
          "{}: is the working folder or a mount point, which cannot be replaced whole; name a new folder inside it",
          name);
    }
    if (fs::is_empty(path_)) return;
    if (const Path foreign = foreign_entry(path_); !foreign.empty()) {
      throw InputError(
          "{}: holds {}, which is not part of a metavox result, so not even --force replaces it; choose another folder",
          name, foreign.string());
    }
  }
  if (!replace_) throw InputError("{}: exists already; give --force to replace it", name);
}

void discard_staged_results() {
  staged.mutex.lock();
  std::error_code ignored;
  for (const std::string& folder : staged.folders) {
    // Moved first, so that no new file can appear in it.
    fs::rename(folder, folder + "-discarded", ignored);
    fs::remove_all(folder + "-discarded", ignored);
  }
}

void Destination::publish(const std::function<void(const Path&)>& write) const {
  const Scratch scratch(role_ == Role::rehearse ? fs::temp_directory_path() / "dry-run" : path_);
  const Path fresh = scratch / "new";
  if (kind_ == Kind::folder) fs::create_directory(fresh);
  write(fresh);
  const auto content = [&](const Path& own) {
    const Path file = kind_ == Kind::folder ? own / "job.toml" : own;
    return fs::exists(file) ? sha256_of_file(file) : "";
  };
  if (role_ == Role::rehearse) return;
  if (expects_same_ && fs::exists(path_) && (kind_ == Kind::file || !fs::is_empty(path_)) &&
      content(path_) != content(fresh))
    throw InputError("{}: exists already, and is not what this step makes; give --force to replace it",
                     given_.string());

  check_occupant();                           // Again: much time may have passed.
  const std::scoped_lock lock(staged.mutex);  // For a moment the earlier result is in the hidden folder.
  const bool occupied = kind_ == Kind::folder && fs::exists(path_) && !fs::is_empty(path_);
  // Network file systems cannot exchange two folders in one step.
  if (occupied && renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, path_.c_str(), RENAME_EXCHANGE) == 0) return;
  if (occupied) fs::rename(path_, scratch / "old");
  std::error_code error;
  fs::rename(fresh, path_, error);
  if (!error) return;
  if (occupied) fs::rename(scratch / "old", path_);
  throw std::system_error(error, "could not put the result at " + given_.string());
}

}  // namespace metavox
