#pragma once
// Figures of a table's rows.

#include "io/draw/chart.hpp"

namespace metavox::figures {

using namespace draw;

struct Cloud {
  /// Those of the classes, and of held-out rows if there are any.
  [[nodiscard]] Drawing key(double width) const;

  std::vector<Point> points;
  std::vector<int> classes;  ///< -1 for none.
  std::vector<bool> is_held_out;
  std::vector<std::string> class_names;
};

struct Spoke {
  std::string name;
  Point end;
};

struct Scatter {
  std::string x_title{}, y_title{};
  double side = 300;
  bool is_polar = false;         ///< Rings and rays in place of axes.
  std::vector<Spoke> anchors{};  ///< On the unit circle, which then stands in place of axes.
  std::vector<Shape> curves{};   ///< In the points' units.
};

/// With one scale across and up, so that distances can be compared.
Drawing scatter(const Cloud& cloud, const Scatter& how);

/// Values by row.
struct Cells {
  std::vector<std::string> row_names, column_names;
  std::vector<double> values;
};

/// Each axis has its own range, unless they are to share one.
Drawing parallel_coordinates(const Cells& cells, const Cloud& cloud, bool shares_range);

/// Nodes count from 0: first the items, then the outcome of each merge.
struct Tree {
  std::vector<double> order, first, second, heights;
};

/// Of standard scores, clipped at 3; grey where they are missing. `classes` are by row.
Drawing clustered_heat_map(const Cells& cells, const Tree& rows, const Tree& columns, const Cloud& classes);

}  // namespace metavox::figures
