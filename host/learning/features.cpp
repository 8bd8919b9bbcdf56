#include "host/learning/features.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <numeric>

namespace metavox::learning {

Scaling Scaling::with(const Rows& features) const {
  Scaling some;
  for (const std::uint32_t feature : features) {
    some.columns.push_back(columns[feature]);
    some.centres.push_back(centres[feature]);
    some.scales.push_back(scales[feature]);
  }
  return some;
}

Scaling scaling_of(const View& view, const Rows& rows, Scale how) {
  constexpr std::size_t strip = 1024;
  const std::size_t width = view.width();
  const auto count = static_cast<double>(rows.size());
  const bool divides = how == Scale::standardize && view.kind != View::Kind::categories;
  Scaling scaling;
  for (std::size_t first = 0; first < width; first += strip) {
    // Differences from one row keep the digits of a column with a large mean, and are exactly zero for a constant.
    const float* origin = view.row(rows[0]) + first;
    const std::size_t length = std::min(strip, width - first);
    std::array<double, strip> sums{};
    std::array<double, strip> squares{};
    for (const std::uint32_t row : rows) {
      const float* own = view.row(row) + first;
      for (std::size_t j = 0; j < length; ++j) {
        const double gap = own[j] - origin[j];
        sums[j] += gap;
        squares[j] += gap * gap;
      }
    }
    for (std::size_t j = 0; j < length; ++j) {
      const double variance = (squares[j] - sums[j] * sums[j] / count) / count;
      if (divides && variance <= 0) continue;
      scaling.columns.push_back(first + j);
      scaling.centres.push_back(origin[j] + sums[j] / count);
      scaling.scales.push_back(divides ? 1 / std::sqrt(variance) : 1);
    }
  }
  return scaling;
}

Anova::Anova(const View& view, const Split& split, const Scaling& scaling) : f(scaling.columns.size()) {
  std::vector<double> within(f.size());
  for (int label = 0; label < split.classes; ++label) {
    std::vector<double> sums(f.size());
    double size = 0;
    for (std::size_t i = 0; i < split.train.size(); ++i) {
      if (split.labels[i] != label) continue;
      ++size;
      const float* row = view.row(split.train[i]);
      for (std::size_t j = 0; j < f.size(); ++j) {
        const double value = scaling.of(row, j);
        sums[j] += value;
        within[j] += value * value;
      }
    }
    for (std::size_t j = 0; j < f.size() && size > 0; ++j) f[j] += sums[j] * sums[j] / size;
    between_df += size > 0 ? 1 : 0;
  }
  within_df = std::max(static_cast<double>(split.train.size()) - between_df, 1.0);
  between_df = std::max(between_df - 1, 1.0);
  for (std::size_t j = 0; j < f.size(); ++j)
    f[j] = f[j] > 0 ? f[j] / between_df / (std::max(within[j] - f[j], 1e-15 * f[j]) / within_df) : 0;
}

double Anova::p(std::size_t feature) const {
  using namespace boost::math::policies;
  return boost::math::ibeta(within_df / 2, between_df / 2, within_df / (within_df + between_df * f[feature]),
                            policy<promote_double<false>>());
}

Rows Anova::best(std::size_t count) const { return highest(f, count); }

Rows highest(std::span<const double> scores, std::size_t count) {
  Rows order = count_to(scores.size());
  if (count >= order.size()) return order;
  const auto rank = [&](std::uint32_t i) { return std::pair(-scores[i], i); };
  Rows parted = order;
  std::ranges::nth_element(parted, parted.begin() + count, {}, rank);
  std::erase_if(order, [&, first_out = rank(parted[count])](std::uint32_t i) { return rank(i) >= first_out; });
  return order;
}

std::vector<Rows> in_ranges(const Rows& places, std::span<const std::size_t> widths) {
  std::vector<Rows> all;
  auto next = places.begin();
  for (std::size_t first = 0; const std::size_t width : widths) {
    Rows& own = all.emplace_back();
    for (; next != places.end() && *next < first + width; ++next) own.push_back(*next - first);
    first += width;
  }
  return all;
}

std::vector<double> weighted_sum(const View& view, const Scaling& scaling, const Rows& rows,
                                 std::span<const double> weights) {
  // Over all columns, since picking some out of every row takes longer than vectors take for the rest.
  std::vector<double> all(view.width());
  const float* origin = view.row(rows[0]);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const float* row = view.row(rows[i]);
    const double weight = weights[i];
    if (weight == 0) continue;
    for (std::size_t j = 0; j < all.size(); ++j) all[j] += weight * (row[j] - origin[j]);
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<double> sums(scaling.columns.size());
  for (std::size_t j = 0; j < sums.size(); ++j)
    sums[j] = all[scaling.columns[j]] * scaling.scales[j] + total * scaling.of(origin, j);
  return sums;
}

}  // namespace metavox::learning
