#pragma once

#include "cli/methods.hpp"
#include "host/parcellation/coactivation.hpp"

namespace metavox {

namespace options {

/// Those that say how to read profiles, or how to compute them from foci.
Options profiles();

}  // namespace options

/// The profiles that a command's inputs give, or that follow from their foci for a region.
class SeedProfiles {
 public:
  explicit SeedProfiles(Job& job);

  /// With the sentences that say what the profiles are.
  [[nodiscard]] Methods methods(const Mask* mask) const;

  Profiles profiles;
  Json counts = Json::object();

 private:
  void compute();

  Job& job_;
  Census census_;
  std::string source_;  ///< A sentence, for profiles from foci.
};

}  // namespace metavox
