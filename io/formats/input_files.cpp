#include "io/formats/input_files.hpp"

#include <algorithm>

#include "io/formats/gzip.hpp"
#include "io/formats/text.hpp"

namespace metavox {

std::string InputFiles::read(const Path& path, std::size_t limit) {
  std::string bytes = read_file(path, limit);
  {
    std::promise<std::string> checksum;
    checksum.set_value(sha256(bytes));
    const std::scoped_lock lock(mutex_);
    log_.emplace_back(path.string(), checksum.get_future());
  }
  return gunzip_if_packed(std::move(bytes), path.string(), limit);
}

void InputFiles::record(const Path& path) {
  log_.emplace_back(path.string(), std::async(std::launch::deferred, sha256_of_file, path));
}

std::string InputFiles::read_text(const Path& path) { return decode_text(read(path), path.string()); }

std::vector<InputFiles::Checksum> InputFiles::checksums() const {
  std::vector<Checksum> all;
  for (const auto& [file, checksum] : log_) all.push_back({file, checksum.get()});
  std::ranges::sort(all, {}, &Checksum::file);
  return all;
}

}  // namespace metavox
