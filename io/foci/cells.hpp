#pragma once
// What the readers of foci share: the meaning of a typed value, and the limits on it.

#include <optional>
#include <string_view>

#include "host/model/findings.hpp"
#include "host/model/source.hpp"
#include "io/formats/typed.hpp"

namespace metavox {

/// One file being read.
struct Reading {
  Reading(std::string name, Findings& log)
      : file(std::make_shared<const std::string>(std::move(name))), findings(log) {}

  void error(std::uint32_t line, std::string message) const { findings.error(*file, line, std::move(message)); }

  /// An error for which a row gives no focus.
  void row_error(std::uint32_t line, std::string message) const {
    ++findings.faulty_rows;
    error(line, std::move(message));
  }

  /// An experiment of this file.
  [[nodiscard]] Experiment experiment(std::string name, std::shared_ptr<const Paper> paper, std::uint32_t line) const;

  std::shared_ptr<const std::string> file;
  Findings& findings;
};

/// Whether a text is a space's name beyond doubt, where it could be anything. "Talking" is not.
bool names_space(std::string_view text);

/// Whether a name is that of a peak's t or z, such as "Tmax", "z-score" or "t(19)".
bool names_statistic(std::string_view name);

/// A t or z, which may have stars or a "<". NaN for other text, but nothing if that has a minus sign.
std::optional<double> parse_statistic(std::string_view text);
std::string statistic_fault(std::string_view text);

/// Why a point cannot be a focus, or nothing if it can.
std::optional<std::string> coordinate_fault(const Vec3& mm);

/// The point in three cells. Reports why, if they do not hold one.
std::optional<Vec3> parse_point(const std::array<std::string_view, 3>& cells, std::uint32_t line,
                                const Reading& reading);

/// The sample size in a cell: 0 if it is missing, nothing if it is not a whole number from 1 up.
std::optional<int> parse_subjects(std::string_view text);
std::string subjects_fault(std::string_view text);
std::string space_fault(std::string_view text);

/// The sign of a peak's statistic.
Sign sign_of(double value);

/// The year in a citation such as "Smith et al., 2010b", or 0.
int year_in(std::string_view citation);

/// Reports foci that are, taken together, in metres or in voxel indices.
void check_units(const Literature& literature, const Reading& reading);

}  // namespace metavox
