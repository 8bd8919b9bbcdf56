#include "io/staging.hpp"

#include <sys/stat.h>
#include <unistd.h>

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
  std::set<std::string> folders;
};
Staged& staged = *new Staged;

/// A hidden folder, removed with all that is left in it.
class Scratch {
 public:
  explicit Scratch(const Path& parent) : name_((parent / ".metavox-partial-XXXXXX").string()) {
    const std::scoped_lock lock(staged.mutex);
    if (mkdtemp(name_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "could not write in " + parent.string());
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
    const std::string name = entry.path().filename().string();
    const bool listed =
        ours && std::find(record["files"].begin(), record["files"].end(), name) != record["files"].end();
    if (!listed || !entry.is_regular_file()) return name;
  }
  return {};
}

dev_t device_of(const Path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_dev : 0;
}

}  // namespace

Destination::Destination(const Path& path, Kind kind, bool replace, std::span<const Path> inputs)
    : given_(path), kind_(kind), replace_(replace) {
  std::error_code error;
  path_ = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) throw InputError("{}: cannot be used for output: {}", path.string(), error.message());
  if (!path_.has_filename()) path_ = path_.parent_path();
  for (const Path& input : inputs) {
    const Path real = fs::canonical(input, error);
    if (!error && (real == path_ || (kind == Kind::folder && real.parent_path() == path_)))
      throw InputError("{}: would replace the input {}; choose another output", path.string(), input.string());
  }
  check_occupant();
  Path parent = path_.parent_path();
  while (!fs::exists(parent)) parent = parent.parent_path();
  if (!fs::is_directory(parent) || access(parent.c_str(), W_OK | X_OK) != 0) {
    throw InputError("{}: cannot be written: {} is not a folder that you may write in", path.string(), parent.string());
  }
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
  fs::create_directories(path_.parent_path());
  const Scratch scratch(path_.parent_path());
  const Path fresh = scratch / "new";
  if (kind_ == Kind::folder) fs::create_directory(fresh);
  write(fresh);

  check_occupant();                           // Again: much time may have passed.
  const std::scoped_lock lock(staged.mutex);  // For a moment the earlier result is in the hidden folder.
  const bool occupied = kind_ == Kind::folder && fs::exists(path_) && !fs::is_empty(path_);
  if (occupied) fs::rename(path_, scratch / "old");
  std::error_code error;
  fs::rename(fresh, path_, error);
  if (!error) return;
  if (occupied) fs::rename(scratch / "old", path_);
  throw std::system_error(error, "could not put the result at " + given_.string());
}

}  // namespace metavox
