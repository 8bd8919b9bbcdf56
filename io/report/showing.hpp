#pragma once
// What there is to see in a result. Each command has a recipe, which the table in showing.cpp names.

#include "io/figures/subject.hpp"
#include "io/report/stored_result.hpp"

namespace metavox {

struct Showing {
  struct Figure {
    std::string name;  ///< For `metavox plot --figure`.
    std::string title, caption;
    std::function<draw::Drawing(double detail)> draw;  ///< `detail` is in pixels to the point.
  };

  struct Layer {
    std::string name;
    figures::Map map;
  };

  std::string title;
  figures::Backdrop backdrop = figures::Backdrop();
  std::vector<Figure> figures{};  ///< The main one first.
  std::vector<Layer> layers{};    ///< Of the slice viewer.
  std::string layer_table{};      ///< If set, row N of this table goes with layer N.
  std::optional<figures::Subject> solid{};
  std::function<std::string()> interactive{};  ///< HTML that follows the main figure.
};

/// The result must outlive it.
Showing showing_of(const StoredResult& result);

namespace recipes {

/// The grid of a map in a report, before it is cut to the brain: the whole template at 1 mm.
inline constexpr std::size_t most_voxels = 7'500'000;

/// Some volumes of a file, on grids that are the coarser the more they are.
std::vector<figures::Map> maps_of(const StoredResult& result, const std::string& name, const std::string& title,
                                  const figures::MapStyle& style = {});

/// Sets the backdrop for a result whose grid is not in a brain's space.
void frame(Showing& showing, const StoredResult& result, const figures::Map& map);

std::vector<figures::FociLayer> foci_of(const StoredResult& result);

void voxel_test(Showing& showing, const StoredResult& result);
void density(Showing& showing, const StoredResult& result);
void mixture(Showing& showing, const StoredResult& result);
void outliers(Showing& showing, const StoredResult& result);
void factor(Showing& showing, const StoredResult& result);
void tensor(Showing& showing, const StoredResult& result);
void learn(Showing& showing, const StoredResult& result);
void loadings(Showing& showing, const StoredResult& result);
void projection(Showing& showing, const StoredResult& result);
void related(Showing& showing, const StoredResult& result);
void terms(Showing& showing, const StoredResult& result);
void decode(Showing& showing, const StoredResult& result);
void segregation(Showing& showing, const StoredResult& result);
void parcellation(Showing& showing, const StoredResult& result);
void effects(Showing& showing, const StoredResult& result);
void graph(Showing& showing, const StoredResult& result);

}  // namespace recipes
}  // namespace metavox
