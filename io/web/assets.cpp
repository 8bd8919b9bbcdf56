#include "io/web/assets.hpp"

#include "io/formats/embed.hpp"

METAVOX_EMBED(metavox_style, METAVOX_SOURCE_DIR "/io/web/style.css");
METAVOX_EMBED(metavox_report, METAVOX_SOURCE_DIR "/io/web/report.js");
METAVOX_EMBED(metavox_scene, METAVOX_SOURCE_DIR "/io/web/scene.js");
METAVOX_EMBED(metavox_search, METAVOX_SOURCE_DIR "/io/web/search.js");
METAVOX_EMBED(metavox_tour, METAVOX_SOURCE_DIR "/io/web/tour.js");
METAVOX_EMBED(metavox_notices, METAVOX_SOURCE_DIR "/data/notices.txt");
METAVOX_EMBED(metavox_three, METAVOX_THREE_DIR "/build/three.min.js");
METAVOX_EMBED(metavox_controls, METAVOX_THREE_DIR "/examples/js/controls/OrbitControls.js");
METAVOX_EMBED(metavox_loader, METAVOX_THREE_DIR "/examples/js/loaders/GLTFLoader.js");

namespace metavox::web {

std::string_view style() { return {metavox_style, metavox_style_end}; }
std::string_view report_script() { return {metavox_report, metavox_report_end}; }
std::string_view search_script() { return {metavox_search, metavox_search_end}; }
std::string_view tour_script() { return {metavox_tour, metavox_tour_end}; }
std::string_view notices() { return {metavox_notices, metavox_notices_end}; }

std::vector<std::string_view> scene_scripts() {
  return {{metavox_three, metavox_three_end},
          {metavox_controls, metavox_controls_end},
          {metavox_loader, metavox_loader_end},
          {metavox_scene, metavox_scene_end}};
}

}  // namespace metavox::web
