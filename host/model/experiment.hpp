#pragma once
// A literature as its files report it, before any conversion or choice.

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "host/model/space.hpp"

namespace metavox {

/// No coordinate of a head is further from the origin than this.
inline constexpr double max_coordinate_mm = 200;
inline constexpr int max_subjects = 10'000'000;

/// The numbers are stored in corpus files.
enum class Sign : std::int8_t { negative = -1, unmarked = 0, positive = 1 };

struct Focus {
  Vec3 mm{};
  double value = std::numeric_limits<double>::quiet_NaN();  ///< The peak's t or z, if reported.
  std::uint32_t line = 0;                                   ///< In its file; 0 where the format has no lines.
  Space space = Space::unstated;
  Sign sign = Sign::unmarked;
};

struct Paper {
  std::string id, title, authors, journal, doi, text;
  int year = 0;  ///< 0 if not known.

  friend bool operator==(const Paper&, const Paper&) = default;
};

struct Tag {
  std::string key, value;

  friend auto operator<=>(const Tag&, const Tag&) = default;
};

/// One contrast. Its identity is its position in its source: names may repeat or be empty.
struct Experiment {
  std::string name;
  std::shared_ptr<const Paper> paper;  ///< Shared by the experiments of one study. Never null.
  int subjects = 0;                    ///< 0 if not known.
  std::vector<Focus> foci;
  std::vector<std::string> labels;          ///< Anatomical labels: none, or one for each focus.
  std::vector<Tag> tags;                    ///< In order, and each once. A key may have several values.
  std::shared_ptr<const std::string> file;  ///< Where it was read, for messages.
  std::uint32_t line = 0;
  std::vector<std::uint32_t> origins;  ///< Once chosen: its place, or its members' places, among all selected rows.
};

/// Adds a focus, and its label if it or any other focus has one.
void add_focus(Experiment& experiment, const Focus& focus, std::string_view label);

void sort_tags(Experiment& experiment);

/// Of two sample sizes, either of which may be unknown.
inline int smaller_sample(int a, int b) { return a == 0 || (b > 0 && b < a) ? b : a; }

/// "study: name", without saying either twice.
std::string full_name(const Experiment& experiment);

}  // namespace metavox
