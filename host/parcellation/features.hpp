#pragma once
// From profiles to the few standardized features that a Gaussian mixture can model.

#include "host/model/findings.hpp"
#include "host/parcellation/model.hpp"
#include "host/parcellation/profiles.hpp"
#include "host/resources.hpp"

namespace metavox {

struct FeatureOptions {
  static constexpr std::size_t most_targets = 20, default_components = 10;

  /// So many principal components. With 0, the targets themselves unless there are more than the most.
  std::size_t components = 0;
  bool by_subject = false;  ///< Standardizes each subject by itself, which removes offsets between them.
};

struct ProfileFeatures {
  Observations observations;
  std::vector<std::uint32_t> rows;  ///< By observation: its row of the profiles. Empty rows have none.
  std::size_t targets = 0;          ///< Those that were used.
  std::optional<double> explained;  ///< For principal components: their share of the variance.
  std::vector<double> lengths;      ///< By feature: what its unit is worth in the space of the profiles.
};

/// Notes the rows and the targets that it leaves out.
ProfileFeatures features_of(const Profiles& profiles, const FeatureOptions& options, const Resources& resources,
                            Findings& findings);

}  // namespace metavox
