#pragma once

#include "host/strings.hpp"
#include "tests/support/density_data.hpp"
#include "tests/support/images.hpp"
#include "tests/support/results.hpp"

namespace metavox::test {

/// Runs commands, typed as one line, into the folder "out".
template <class Scratch = InScratch>
class Commands : public Scratch {
 protected:
  using Scratch::at;

  /// Splits at spaces, and puts words that start with @ in the scratch folder.
  std::vector<std::string> words(std::string_view line) {
    std::vector<std::string> all;
    for (const std::string_view word : split(line, " "))
      all.push_back(word[0] == '@' ? at(std::string(word.substr(1))) : std::string(word));
    return all;
  }

  Json run(const std::string& line) {
    succeed(words(line + " -o @out --force"));
    return json_of(at("out/run.json"));
  }

  std::string refused(const std::string& line) { return refusal(words(line + " -o @out --force")); }
  std::vector<Record> table(const std::string& name) { return records_of(at("out/" + name + ".tsv")); }

  StoredImage image(const std::string& name) { return StoredImage(at("out/" + name + ".nii.gz")); }
};

}  // namespace metavox::test
