#pragma once

#include "host/meta/effect_sizes.hpp"
#include "host/model/findings.hpp"

namespace metavox {

/// In the order in which a table's columns are tried, where the measure is not stated.
enum class Measure { given, ratio, risk_ratio, odds_ratio, standardized_difference, difference, correlation };

struct EffectTable {
  [[nodiscard]] bool is_logarithm() const { return measure >= Measure::ratio && measure <= Measure::odds_ratio; }
  [[nodiscard]] std::string_view measure_name() const;

  Measure measure;
  std::vector<std::string> names;
  std::vector<Effect> effects;
};

/// docs/effects.md names the columns. Rows that lack a value are left out, with a remark.
EffectTable parse_effects(std::string bytes, const std::string& file, std::optional<Measure> measure,
                          Findings& findings);

}  // namespace metavox
