#pragma once

#include <functional>
#include <memory>
#include <span>

#include "io/formats/files.hpp"

namespace metavox {

/// Where a result goes. It appears whole or not at all: it is written under a hidden name beside its place,
/// then renamed.
class Destination {
 public:
  enum class Kind { file, folder };

  /// A rehearsal publishes to the temporary folder, and discards that. A claim only keeps other runs away, as
  /// publishing does. An onlooker, such as a rank other than the first, does nothing.
  enum class Role { publish, rehearse, claim, look_on };

  /// From now on an earlier file is replaced only by its own bytes, and a folder by its own job.
  void expect_same() { expects_same_ = true; }

  /// Checks at once that the result can be put there, so that no long work is wasted. With `replace`, an
  /// earlier file may be replaced, or a folder that holds an earlier result and nothing else; but
  /// never one of `inputs`.
  Destination(const Path& path, Kind kind, bool replace, std::span<const Path> inputs = {}, Role role = Role::publish);

  /// Calls write(a temporary path of the right kind), then puts that in place.
  void publish(const std::function<void(const Path&)>& write) const;

  [[nodiscard]] const Path& path() const { return given_; }

 private:
  void check_occupant() const;

  Path given_, path_;
  Kind kind_;
  bool replace_;
  bool expects_same_ = false;
  Role role_;
  std::shared_ptr<class Claim> claim_;
};

/// Absolute, without links, and without a last slash.
Path real_output(const Path& path);

/// For a program that is about to be killed: removes what it has half written. Nothing can be published afterwards.
void discard_staged_results();

}  // namespace metavox
