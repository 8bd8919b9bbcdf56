#pragma once

#include <memory>
#include <optional>
#include <string>

struct zip;

namespace metavox {

/// A zip archive in memory, as xlsx and npz files are.
class ZipArchive {
 public:
  static bool is_zip(std::string_view bytes) { return bytes.starts_with("PK\x03\x04"); }

  /// `bytes` must outlive the archive. `name` is for messages.
  ZipArchive(std::string_view bytes, std::string name);

  /// A member's content, or nothing if there is no such member. Refuses more than `limit` bytes.
  [[nodiscard]] std::optional<std::string> find(const std::string& member, std::size_t limit) const;

  /// The same, of a member that must be there.
  [[nodiscard]] std::string read(const std::string& member, std::size_t limit) const;

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace metavox
