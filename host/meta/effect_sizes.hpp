#pragma once
// Meta-analysis of one effect size for each study.

#include <array>
#include <optional>
#include <span>

namespace metavox {

inline constexpr double z_95 = 1.959963984540054;

struct Effect {
  double value, variance;
};

/// Events and non-events of the treated, and then of the controls. A table with a zero gets a half in each cell.
using Counts = std::array<double, 4>;
Effect log_risk_ratio(Counts counts);
Effect log_odds_ratio(Counts counts);

struct GroupSummary {
  double mean, sd, size;
};
Effect mean_difference(const GroupSummary& a, const GroupSummary& b);
Effect hedges_g(const GroupSummary& a, const GroupSummary& b);
Effect fisher_z(double correlation, double size);

enum class EffectModel { reml, dersimonian_laird, fixed };

struct PooledEffect {
  [[nodiscard]] double z() const { return estimate / se; }

  /// Half the width of the interval that holds 95% of the true effects of new studies; NaN for a fixed effect.
  [[nodiscard]] double prediction() const;

  EffectModel model;
  double estimate, se, tau2;
  double i2;  ///< In percent.
  double q, q_p;
  double asymmetry_z;  ///< Of the standard error as a moderator; NaN where it cannot be tested.
};

/// Of at least two.
PooledEffect pool(std::span<const Effect> effects, EffectModel model);

struct EggerTest {
  double intercept, se, t, df, p, slope;
};

/// Nothing for fewer than three, if all have one variance, or if they lie on a line.
std::optional<EggerTest> egger_test(std::span<const Effect> effects);

}  // namespace metavox
