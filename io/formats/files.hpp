#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace metavox {

using Path = std::filesystem::path;

/// A whole file, or pipe. Refuses one of more than `limit` bytes.
std::string read_file(const Path& path, std::size_t limit);

/// Each call fills its argument with a file's next bytes, but at the end, and returns their count.
std::function<std::size_t(std::span<char>)> open_for_reading(const Path& path);

/// The first bytes of a regular file; empty for anything else.
std::string file_start(const Path& path, std::size_t count);

/// The regular files of a folder that are not hidden, by name.
std::vector<Path> files_in(const Path& folder);

/// In hexadecimal.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const Path& path);

/// A new file, on which every failure is an exception that names the cause.
class OutputFile {
 public:
  explicit OutputFile(Path path);

  void write(std::string_view bytes);

  /// For a file that a library writes: makes sure of room for this many bytes in all, and later gives up the rest.
  void reserve(std::size_t bytes);
  void cut(std::size_t bytes);

  /// The content is on the disk when this returns.
  void close();

 private:
  [[noreturn]] void fail() const;

  Path path_;
  std::size_t reserved_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_file(const Path& path, std::string_view bytes);

/// Calls write(a name beside `path` that holds `writer`), and renames that file. Whatever stops the program, `path`
/// is the old file or the new.
void replace_file(const Path& path, const std::string& writer, const std::function<void(const Path&)>& write);

/// Changes whenever a file does, or one in a folder.
std::string stamp_of(const Path& path);

}  // namespace metavox
