#pragma once

#include "io/draw/drawing.hpp"

namespace metavox::figures {

struct Estimate {
  std::string name;
  double value, se;
  double weight = 0;  ///< Of a study, in percent.
};

struct EffectPlot {
  std::vector<Estimate> studies, pooled;  ///< The first of the pooled is the chosen model.
  std::string measure;
  bool is_logarithm;  ///< Whether values are shown as the ratios whose logarithms they are.
  std::string heterogeneity;
  double prediction_low, prediction_high;  ///< NaN if there is no such interval.
};

draw::Drawing forest(const EffectPlot& plot);
draw::Drawing funnel(const EffectPlot& plot);

}  // namespace metavox::figures
