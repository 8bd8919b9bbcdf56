#include "io/report/showing.hpp"

#include "host/errors.hpp"
#include "host/model/preview.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

struct Recipe {
  std::string_view command, title;
  void (*add)(Showing&, const StoredResult&);
};

const std::vector<Recipe> all_recipes{
    {"ale", "Activation likelihood estimation", recipes::voxel_test},
    {"coactivation", "Coactivation", recipes::voxel_test},
    {"conjunction", "Conjunction", recipes::voxel_test},
    {"contrast", "Contrast of a and b", recipes::voxel_test},
    {"decode", "Decoding", recipes::decode},
    {"effects", "Meta-analysis of effect sizes", recipes::effects},
    {"factor", "Factorization", recipes::factor},
    {"factor cp", "CP factorization", recipes::tensor},
    {"graph", "Literature graph", recipes::graph},
    {"kda", "Kernel density analysis", recipes::voxel_test},
    {"kde", "Kernel density estimate", recipes::density},
    {"learn", "Classification", recipes::learn},
    {"loadings", "Loadings", recipes::loadings},
    {"mixture", "Gaussian mixtures", recipes::mixture},
    {"mkda", "Multilevel kernel density analysis", recipes::voxel_test},
    {"outliers", "Outliers", recipes::outliers},
    {"parcellate", "Connectivity-based parcellation", recipes::parcellation},
    {"project", "Projection", recipes::projection},
    {"related", "Related volumes", recipes::related},
    {"scale", "Specific coactivation likelihood estimation", recipes::voxel_test},
    {"segregation", "Functional segregation", recipes::segregation},
    {"terms", "Maps of terms", recipes::terms},
};

Space space_of(const StoredResult& result) {
  return parse_space(result.value<std::string>("/grid/space", "MNI")).value_or(Space::unknown);
}

}  // namespace

Showing showing_of(const StoredResult& result) {
  const std::string command = result.record["command"];
  const std::string with_method = command + " " + result.value<std::string>("/options/method", "");
  auto recipe = std::ranges::find(all_recipes, with_method, &Recipe::command);
  if (recipe == all_recipes.end()) recipe = std::ranges::find(all_recipes, command, &Recipe::command);
  if (recipe == all_recipes.end()) throw InputError("this version of metavox has no command {}", quote(command));
  Showing showing{std::string(recipe->title), figures::Backdrop(space_of(result))};
  recipe->add(showing, result);
  return showing;
}

std::vector<figures::Map> recipes::maps_of(const StoredResult& result, const std::string& name,
                                           const std::string& title, const figures::MapStyle& style) {
  constexpr std::size_t most_maps = 60;
  const std::size_t count = std::min(result.count_maps(name), most_maps);
  std::vector<figures::Map> maps;
  if (count == 0) return maps;
  for (Image& image : result.maps(name, count, count == 1 ? most_voxels : 12'000'000 / count))
    maps.emplace_back(std::move(image), title, style);
  return maps;
}

void recipes::frame(Showing& showing, const StoredResult& result, const figures::Map& map) {
  if (space_of(result) == Space::unknown) showing.backdrop = figures::Backdrop(extent_of(map.image->grid));
}

std::vector<figures::FociLayer> recipes::foci_of(const StoredResult& result) {
  std::vector<figures::FociLayer> layers;
  for (int group = 1;; ++group) {
    const std::vector<std::string> name = result.texts(fmt::format("groups/{}/name", group));
    if (name.empty()) return layers;
    layers.push_back({name[0].empty() ? "foci" : name[0], result.places(fmt::format("groups/{}/foci/", group))});
  }
}

}  // namespace metavox
