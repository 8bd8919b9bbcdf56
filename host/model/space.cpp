#include "host/model/space.hpp"

#include <algorithm>

#include "host/strings.hpp"

namespace metavox {
namespace {

struct Fit {
  std::string_view name;
  Affine mni_to_talairach;
};

// Lancaster et al. (2007), in the order of the enum.
constexpr std::array<Fit, 3> fits{{
    {"Lancaster's pooled transform",
     {{{{0.9357, 0.0029, -0.0072, -1.0423}, {-0.0065, 0.9396, -0.0726, -1.3940}, {0.0103, 0.0752, 0.8967, 3.6475}}}}},
    {"Lancaster's transform for SPM",
     {{{{0.9254, 0.0024, -0.0118, -1.0207}, {-0.0048, 0.9316, -0.0871, -1.7667}, {0.0152, 0.0883, 0.8924, 4.0926}}}}},
    {"Lancaster's transform for FSL",
     {{{{0.9464, 0.0034, -0.0026, -1.0680}, {-0.0083, 0.9479, -0.0580, -1.0239}, {0.0053, 0.0617, 0.9010, 3.1883}}}}},
}};

}  // namespace

std::optional<Space> parse_space(std::string_view text) {
  std::string name = lower(trim(text));
  if (name.ends_with(" space")) name.resize(name.rfind(' '));
  if (name.empty()) return Space::unstated;
  if (name == "unknown" || name == "other") return Space::unknown;
  if (name == "ale_2mm") return Space::mni;  // NiMARE's name for GingerALE's MNI grid.
  // "mni2tal" and "TAL to MNI" name both spaces, and so neither.
  const bool mni = name.contains("mni") || name.contains("icbm");
  if (mni) {
    const bool alone = (name.starts_with("mni") || name.starts_with("icbm")) && !name.contains("tal");
    return alone ? std::optional(Space::mni) : std::nullopt;
  }
  const bool misspelt = name.starts_with("tal") && std::ranges::all_of(name, is_letter);
  if (misspelt || name.starts_with("talairach") || name == "tlrc" || name == "t88") return Space::talairach;
  return std::nullopt;
}

std::string_view space_name(Space space) {
  constexpr std::array<std::string_view, 4> names{"", "MNI", "Talairach", "UNKNOWN"};
  return names.at(static_cast<std::size_t>(space));
}

SpaceConversion::SpaceConversion(Space target, Lancaster fit)
    : target_(target), fit_(fit), from_other_(fits.at(static_cast<std::size_t>(fit)).mni_to_talairach) {
  if (target != Space::talairach) from_other_ = from_other_.inverse();
}

std::string_view SpaceConversion::method() const { return fits.at(static_cast<std::size_t>(fit_)).name; }

}  // namespace metavox
