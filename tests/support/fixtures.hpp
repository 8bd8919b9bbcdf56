#pragma once
// Scratch folders, the public test data, and runs of the command line.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "host/errors.hpp"
#include "host/model/mask.hpp"
#include "io/formats/files.hpp"

namespace metavox::test {

using testing::ElementsAre;
using testing::HasSubstr;

/// Matches a function that refuses its input with a message holding this text.
inline auto refuses(const std::string& text) { return testing::ThrowsMessage<InputError>(HasSubstr(text)); }

std::string text_of(const Path& path);

/// A box whose voxel (0, 0, 0) is at the origin.
Mask box_mask(const Int3& size, double spacing);

struct Outcome {
  int status;
  std::string out, err;
};

Outcome metavox(const std::vector<std::string>& words);

class InScratch : public testing::Test {
 protected:
  InScratch();
  ~InScratch() override;

  [[nodiscard]] std::string at(const std::string& name) const { return (folder_ / name).string(); }

  /// Writes a file, and returns its path.
  std::string file(const std::string& name, std::string_view bytes);

  /// The names in the scratch folder, hidden ones too, in order.
  [[nodiscard]] std::vector<std::string> listing(const std::string& inside = "") const;

 private:
  Path folder_;
};

/// Skips unless METAVOX_TEST_DATA names the folder of public data.
class WithPublicData : public InScratch {
 protected:
  void SetUp() override;
  static std::string shared(const std::string& name);
};

}  // namespace metavox::test
