#include "io/formats/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <vector>

#include "host/errors.hpp"

namespace metavox {
namespace {

/// Calls take(bytes) for each block of a file until it returns false.
void read_blocks(const Path& path, const std::function<bool(std::string_view)>& take) {
  const auto pull = open_for_reading(path);
  std::vector<char> block(1 << 16);
  for (std::size_t count = pull(block); count > 0 && take({block.data(), count});) count = pull(block);
}

class Sha256 {
 public:
  Sha256() { check(context_ ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0); }

  void add(std::string_view bytes) { check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size())); }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  static void check(int status) {
    if (status != 1) throw std::runtime_error("OpenSSL could not compute a SHA-256 checksum");
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::function<std::size_t(std::span<char>)> open_for_reading(const Path& path) {
  const auto failure = [path] { return InputError("{}: cannot be read: {}", path.string(), std::strerror(errno)); };
  std::FILE* opened = std::fopen(path.c_str(), "rb");
  if (opened == nullptr) throw failure();
  return [failure, file = std::shared_ptr<std::FILE>(opened, std::fclose)](std::span<char> room) {
    const std::size_t count = std::fread(room.data(), 1, room.size(), file.get());
    if (std::ferror(file.get()) != 0) throw failure();
    return count;
  };
}

std::string read_file(const Path& path, std::size_t limit) {
  std::error_code unknown;
  std::size_t size = std::filesystem::file_size(path, unknown);
  if (unknown) size = 0;
  std::string bytes;
  if (size <= limit) {
    bytes.reserve(size);
    read_blocks(path, [&](std::string_view block) { return bytes.append(block).size() <= limit; });
  }
  if (std::max(size, bytes.size()) > limit)
    throw InputError("{}: is larger than the limit of {} MiB", path.string(), limit >> 20);
  return bytes;
}

std::string file_start(const Path& path, std::size_t count) {
  std::string bytes;
  if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
    read_blocks(path, [&](std::string_view block) { return bytes.append(block).size() < count; });
  }
  return bytes.substr(0, count);
}

std::vector<Path> files_in(const Path& folder) {
  std::vector<Path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

std::string sha256_of_file(const Path& path) {
  Sha256 hash;
  read_blocks(path, [&](std::string_view block) {
    hash.add(block);
    return true;
  });
  return hash.finish();
}

OutputFile::OutputFile(Path path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "w+b"), std::fclose) {
  if (!file_) fail();
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::reserve(std::size_t bytes) {
  if (bytes <= reserved_) return;
  errno = posix_fallocate(fileno(file_.get()), static_cast<off_t>(reserved_), static_cast<off_t>(bytes - reserved_));
  if (errno != 0) fail();
  reserved_ = bytes;
}

void OutputFile::cut(std::size_t bytes) {
  if (ftruncate(fileno(file_.get()), static_cast<off_t>(bytes)) != 0) fail();
}

void OutputFile::close() {
  // Some file systems cannot sync, and say so with EINVAL.
  if (std::fflush(file_.get()) != 0 || (fsync(fileno(file_.get())) != 0 && errno != EINVAL)) fail();
  if (std::fclose(file_.release()) != 0) fail();
}

void OutputFile::fail() const {
  throw std::system_error(errno, std::generic_category(), "could not write " + path_.filename().string());
}

void replace_file(const Path& path, const std::string& writer, const std::function<void(const Path&)>& write) {
  const Path fresh = Path(path) += "." + writer + ".partial";
  std::error_code ignored;
  try {
    write(fresh);
    std::filesystem::rename(fresh, path);
  } catch (...) {
    std::filesystem::remove(fresh, ignored);
    throw;
  }
}

std::string stamp_of(const Path& path) {
  struct stat status{};
  std::string stamp = path.string();
  if (stat(path.c_str(), &status) != 0) return stamp;
  stamp += fmt::format(" {} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  for (const Path& inside : S_ISDIR(status.st_mode) ? files_in(path) : std::vector<Path>()) stamp += stamp_of(inside);
  return stamp;
}

void write_file(const Path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.close();
}

}  // namespace metavox
