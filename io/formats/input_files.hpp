#pragma once

#include <future>
#include <mutex>
#include <vector>

#include "io/formats/files.hpp"

namespace metavox {

/// Reads a run's inputs and keeps their checksums for its record. Several threads may read at once.
class InputFiles {
 public:
  struct Checksum {
    std::string file, sha256;
  };

  /// The most bytes of a file, packed or unpacked.
  static constexpr std::size_t default_limit = std::size_t{1} << 30;

  /// A file's content, unpacked if it is gzipped.
  std::string read(const Path& path, std::size_t limit = default_limit);

  /// The same, decoded.
  std::string read_text(const Path& path);

  /// For a file that a library reads by itself.
  void record(const Path& path);

  /// Each checksum is computed when it is first wanted, and once.
  using Log = std::vector<std::pair<std::string, std::shared_future<std::string>>>;
  [[nodiscard]] const Log& log() const { return log_; }
  void add(const Log& more) { log_.insert(log_.end(), more.begin(), more.end()); }

  /// By file name.
  [[nodiscard]] std::vector<Checksum> checksums() const;

 private:
  std::mutex mutex_;
  Log log_;
};

}  // namespace metavox
