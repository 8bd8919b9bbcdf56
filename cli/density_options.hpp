#pragma once
// What the density commands share: their region, bandwidth, weights and classes.

#include "cli/inputs.hpp"
#include "host/density/bandwidth.hpp"
#include "host/literature/classes.hpp"
#include "host/model/region.hpp"

namespace metavox {

namespace options {

/// --box, --sphere, --label and --foci; and --atlas, unless the command has it for its clusters.
Options region(bool lists_clusters = false);

/// --bandwidth, --fwhm and --at.
Options bandwidth(const std::string& default_help);

Option weights(const std::string& default_value, const std::string& default_help = "");

/// --by and --terms.
Options classes(const std::string& default_by);

}  // namespace options

/// Where an analysis looks, and which foci take part.
class Region {
 public:
  explicit Region(Job& job);

  [[nodiscard]] const Mask& mask() const { return mask_; }

  /// The mask against which foci are reported as lying outside.
  [[nodiscard]] const Mask& brain() const { return brain_ ? *brain_ : mask_; }

  [[nodiscard]] bool is_whole_brain() const { return !brain_; }
  [[nodiscard]] bool contains(const Vec3& mm) const;

  /// Where a null may put foci: a box or a sphere can reach where no focus is ever reported.
  [[nodiscard]] Mask relocation() const;

  /// Drops the foci that do not take part, and adds to the counts. `whose` names the foci in messages.
  /// With `keeps_all`, foci outside the region take part by default.
  void restrict(FociSet& experiments, Json& counts, const std::string& whose = "", bool keeps_all = false) const;

 private:
  Mask base_mask();

  Job& job_;
  std::optional<Box> box_;
  std::optional<Sphere> sphere_;
  std::optional<Mask> own_;  ///< From --mask or --atlas.
  Mask mask_;
  std::optional<Mask> brain_;
};

/// From an option and --fwhm, or nothing if neither is given.
std::optional<BandwidthRule> bandwidth_rule(const Arguments& arguments, const std::string& option = "bandwidth");

/// Notes a kernel that the grid cannot resolve, and returns a line for the summary.
std::string review_bandwidth(const Matrix3& bandwidth, const Mask& mask, Job& job);

/// The points of --at.
std::vector<Vec3> places_of(Job& job);

/// The classes of --by or --terms, within the region. `counts` gets those of the input.
std::vector<FociClass> classes_of(Job& job, const Region& region, Json& counts);

}  // namespace metavox
