#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "io/formats/files.hpp"

struct inflate_state;

namespace metavox {

/// The content of gzip data, through all its members, or the bytes themselves if they are not gzip.
class Unpacker {
 public:
  /// Fills its argument, but at the end of the data, and returns the count.
  using Pull = std::function<std::size_t(std::span<char>)>;

  /// `name` is for messages.
  Unpacker(Pull pull, std::string name);
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;

  /// As Pull does.
  std::size_t read(std::span<char> out);

 private:
  void refill();
  bool start_member();

  Pull pull_;
  std::string name_;
  std::vector<char> buffer_ = std::vector<char>(1 << 18);
  std::string_view waiting_;  ///< The part of the buffer that is not used yet.
  std::shared_ptr<inflate_state> state_;
};

/// All of that at once. Refuses content of more than `limit` bytes before storing it.
std::string gunzip_if_packed(std::string bytes, const std::string& name, std::size_t limit);

/// One zlib stream, of less than 4 GiB.
std::string zlib_pack(std::string_view bytes);

/// Returns whether the stream is sound and fills `bytes` exactly.
bool zlib_unpack(std::string_view packed, std::span<char> bytes);

/// Fills `bytes`, which may hold an earlier part, with one part of a file. Called from several threads.
using PartMaker = std::function<void(std::size_t part, std::string& bytes)>;

/// Compresses the parts in parallel into a single gzip member: some viewers read only the first.
void write_gzip(const Path& path, std::size_t parts, const PartMaker& make, int threads);

}  // namespace metavox
