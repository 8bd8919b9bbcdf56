#pragma once
// Figures of numbers. Those that take a width are panels, for `in_rows`.

#include <optional>

#include "io/draw/chart.hpp"
#include "io/draw/colours.hpp"

namespace metavox::figures {

using namespace draw;

/// Left to right, in as many rows as it takes.
Drawing in_rows(std::vector<Drawing> panels);

struct NullPlot {
  std::string title;
  std::vector<double> null, observed;
  std::optional<double> critical;
};

/// Histograms with the critical value and the observed ones, and their key.
Drawing nulls(std::span<const NullPlot> plots);

struct Curve {
  std::string name;
  std::vector<double> x, y;
};

/// Their ranges are the axes' own where those are empty.
Drawing curves(std::span<const Curve> lines, Axis x, Axis y, double width = page_width / 2);

struct Bars {
  std::string heading, value_title;
  std::vector<std::string> names;
  std::vector<double> values;
};
Drawing bars(const Bars& rows, double width = page_width);

struct Matrix {
  std::string column_title, value_title;
  std::vector<std::string> row_names, column_names;
  std::vector<double> values;  ///< By row.
};
Drawing heat_map(const Matrix& matrix);

}  // namespace metavox::figures
