#include "io/figures/effect_plots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/meta/effect_sizes.hpp"
#include "io/draw/chart.hpp"
#include "io/draw/colours.hpp"

namespace metavox::figures {
namespace {

using namespace draw;

Axis effect_axis(const EffectPlot& plot, Range range) {
  return {range.padded(), plot.measure, plot.is_logarithm ? Axis::Ticks::logarithms : Axis::Ticks::any};
}

/// "0.49 [0.34, 0.70]"
std::string interval_text(const EffectPlot& plot, const Estimate& own) {
  const int decimals =
      plot.is_logarithm ? 2 : std::clamp(1 - static_cast<int>(std::floor(std::log10(plot.pooled[0].se))), 0, 12);
  const auto shown = [&](double steps) {
    const double value = own.value + steps * z_95 * own.se;
    return plot.is_logarithm && std::abs(value) > 4.6
               ? number_text(std::exp(value))
               : (value < 0 && !plot.is_logarithm ? "\u2212" : "") +
                     fmt::format("{:.{}f}", plot.is_logarithm ? std::exp(value) : std::abs(value), decimals);
  };
  return fmt::format("{} [{}, {}]", shown(0), shown(-1), shown(1));
}

}  // namespace

Drawing forest(const EffectPlot& plot) {
  constexpr double step = 12, top = 20;
  constexpr std::size_t most = 500;
  const std::span studies = std::span(plot.studies).first(std::min(plot.studies.size(), most));
  Range range{0, 0};
  double left = 110;
  double heaviest = 0;
  for (const Estimate& own : studies) {
    for (const double sign : {-1, 1}) range.include(own.value + sign * z_95 * own.se);
    left = std::max(left, std::min(text_width(own.name, 8) + 14, 180.0));
    heaviest = std::max(heaviest, own.weight);
  }
  for (const Estimate& own : plot.pooled) {
    for (const double sign : {-1, 1}) range.include(own.value + sign * z_95 * own.se);
  }
  range.include(plot.prediction_low);
  range.include(plot.prediction_high);
  const bool predicts = std::isfinite(plot.prediction_low);
  const Rect frame{left, top, page_width - left - 135,
                   step * static_cast<double>(studies.size() + plot.pooled.size() + (predicts ? 2 : 1))};
  Drawing sheet{page_width, frame.bottom() + 40};
  const Chart chart(sheet, frame, effect_axis(plot, range), {{0, 1}, "", Axis::Ticks::hidden});
  sheet.line({chart.at(0, 0), chart.at(0, 1)}, {grey, 0.5});
  sheet.line({chart.at(plot.pooled[0].value, 0), chart.at(plot.pooled[0].value, 1)}, {category(1), 0.5, true});
  const auto row = [&](double y, std::string_view name, std::string_view interval, std::string_view weight,
                       bool is_bold) {
    sheet.text({4, y + 2.8}, shortened(name, left - 8, 8), {.is_bold = is_bold});
    sheet.text({page_width - 42, y + 2.8}, interval, {.anchor = Anchor::end, .is_bold = is_bold});
    sheet.text({page_width - 4, y + 2.8}, weight, {.anchor = Anchor::end, .is_bold = is_bold});
  };
  const auto x_of = [&](const Estimate& own, double steps) { return chart.at(own.value + steps * z_95 * own.se, 0).x; };
  row(9, studies.size() < plot.studies.size() ? fmt::format("First {} studies", most) : "Study", "Estimate [95% CI]",
      "Weight", true);
  sheet.line({{4, 16}, {page_width - 4, 16}}, {ink, 0.5});
  double y = top - step / 2;
  for (const Estimate& own : studies) {
    row(y += step, own.name, interval_text(plot, own), fmt::format("{:.1f}%", own.weight), false);
    sheet.line({{x_of(own, -1), y}, {x_of(own, 1), y}}, {ink, 0.7});
    add_marker(sheet, {x_of(own, 0), y}, Marker::square, std::max(4.2 * std::sqrt(own.weight / heaviest), 0.9), ink,
               {none});
  }
  y += step / 2;
  for (const Estimate& own : plot.pooled) {
    const bool is_chosen = &own == plot.pooled.data();
    row(y += step, own.name, interval_text(plot, own), "", is_chosen);
    sheet.area({{x_of(own, -1), y}, {x_of(own, 0), y - 4}, {x_of(own, 1), y}, {x_of(own, 0), y + 4}},
               is_chosen ? category(1) : mix(grey, white, 0.3));
  }
  if (predicts) {
    const Estimate both{"", (plot.prediction_low + plot.prediction_high) / 2,
                        (plot.prediction_high - plot.prediction_low) / 2 / z_95};
    const std::string text = interval_text(plot, both);
    row(y += step, "Prediction interval", text.substr(text.find('[')), "", false);
    sheet.line({{x_of(both, -1), y}, {x_of(both, 1), y}}, {category(1), 1.6});
  }
  sheet.text({4, sheet.height - 5}, plot.heterogeneity, {7.5, Anchor::start, grey});
  return sheet;
}

Drawing funnel(const EffectPlot& plot) {
  const double centre = plot.pooled[0].value;
  const double foot = 1.06 * std::ranges::max(plot.studies, {}, &Estimate::se).se;
  Range range{centre - z_95 * foot, centre + z_95 * foot};
  for (const Estimate& own : plot.studies) range.include(own.value);
  Drawing sheet{300, 240};
  const Chart chart(sheet, Chart::frame_in({0, 0, sheet.width, sheet.height}), effect_axis(plot, range),
                    {{foot, 0}, "Standard error"});
  const Line sides{chart.at(centre - z_95 * foot, foot), chart.at(centre, 0), chart.at(centre + z_95 * foot, foot)};
  sheet.area(sides, pale.faded(0.4));
  sheet.line(sides, {grey, 0.5, true});
  sheet.line({chart.at(centre, 0), chart.at(centre, foot)}, {grey, 0.5});
  for (const Estimate& own : plot.studies)
    add_marker(sheet, chart.at(own.value, own.se), Marker::disc, plot.studies.size() > 200 ? 1.3 : 2.6, category(1));
  return sheet;
}

}  // namespace metavox::figures
