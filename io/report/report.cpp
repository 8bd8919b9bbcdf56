#include "io/report/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/model/preview.hpp"
#include "host/strings.hpp"
#include "io/figures/scene.hpp"
#include "io/formats/gzip.hpp"
#include "io/formats/markup.hpp"
#include "io/report/viewer.hpp"
#include "io/web/assets.hpp"
#include "io/web/page.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

// These keep a report at 2 mm under 5 MB.
constexpr std::size_t most_rows = 200, most_cells = 3000, most_columns = 24;
constexpr std::size_t bytes_for_layers = 1'050'000, most_glyphs = 1500, most_scene_voxels = 400'000,
                      most_triangles = 30'000;

std::string table_html(const StoredResult& result, const std::string& table, const Showing& showing, bool has_viewer,
                       bool is_open) {
  std::vector<std::string> names = result.columns(table);
  const std::size_t length = names.empty() ? 0 : result.length(table + "/" + names[0]);
  const std::size_t width = names.size();
  std::stable_partition(names.begin(), names.end(), [](const std::string& name) {
    return !name.starts_with("centre_") && name != "p_low" && name != "p_high";
  });
  names.resize(std::min(width, most_columns));
  const std::size_t shown = std::min({length, most_rows, most_cells / (names.size() + 1)});
  std::string head;
  std::vector<std::string> rows(shown);
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/{}", table, name);
    const bool is_text = result.is_text(path);
    head += fmt::format("<th{}>{}</th>", is_text ? R"( class="text")" : "", escaped(name));
    for (std::size_t i = 0; const std::string& text : is_text ? result.texts(path, shown) : std::vector<std::string>())
      rows[i++] += fmt::format(R"(<td class="text">{}</td>)", escaped(draw::shortened(text, 200, 1)));
    for (std::size_t i = 0; const double value : is_text ? std::vector<double>() : result.numbers(path, shown))
      rows[i++] += fmt::format("<td>{}</td>", draw::number_text(value, name.starts_with('p') ? 3 : 4));
  }
  const std::vector<Vec3> places = has_viewer ? result.places(table + "/", shown) : std::vector<Vec3>();
  std::string html = fmt::format(
      R"(<details{}><summary>{}.tsv <small>{}{}{}</small></summary><div class="scroll"><table id="table-{}"><tr>{}</tr>)",
      is_open ? " open" : "", escaped(table), shown < length ? fmt::format("the first {} of ", shown) : "",
      count_of(length, "row"), names.size() < width ? fmt::format(", and {} of {} columns", names.size(), width) : "",
      escaped(table), head);
  for (std::size_t i = 0; i < shown; ++i) {
    const bool has_layer =
        table == showing.layer_table && i < showing.layers.size() && showing.layers[i].name != "labels";
    // A row of such a table without a layer would point into another's map.
    const bool has_place = i < places.size() && (has_layer || table != showing.layer_table);
    html += fmt::format("<tr{}{}{}>{}</tr>\n", has_layer || has_place ? R"( tabindex="0")" : "",
                        has_layer ? fmt::format(R"( data-layer="{}")", i) : "",
                        has_place ? fmt::format(R"( data-mm="{:g}")", fmt::join(places[i], " ")) : "", rows[i]);
  }
  return html + "</table></div></details>\n";
}

std::string scene_html(figures::Subject subject) {
  const std::optional<figures::Map> whole = subject.map;
  for (std::size_t voxels = most_scene_voxels;; voxels /= 3) {
    if (whole && whole->image->values.size() > voxels)
      subject.map->image = std::make_shared<const Image>(preview(*whole->image, voxels));
    const figures::Scene scene(subject, most_glyphs);
    std::size_t triangles = 0;
    for (const figures::Solid& solid : scene.solids) triangles += solid.mesh.triangles.size();
    if (whole && triangles > most_triangles && voxels > 1000) continue;
    return fmt::format(
        R"(<h2>In three dimensions</h2><div id="scene"></div><small>Drag to turn, and scroll to zoom.</small> )"
        R"(<button id="save-model">Save glTF</button><script type="text/plain" id="model">{}</script>)",
        base64(zlib_pack(glb_bytes(scene))));
  }
}

std::string heading_html(const StoredResult& result, const Showing& showing) {
  std::vector<std::string> facts;
  const Json inputs = result.value("/inputs", Json::array());
  for (std::size_t i = 0; i < std::min<std::size_t>(inputs.size(), 3); ++i)
    facts.push_back(Path(inputs[i].value("file", "")).filename());
  if (inputs.size() > 3) facts = {count_of(inputs.size(), "file")};
  for (const auto& [key, one, many] : {std::array{"/studies", "study", "studies"},
                                       {"/experiments", "experiment", ""},
                                       {"/foci_used", "focus", "foci"},
                                       {"/components", "component", ""}}) {
    if (const Json count = result.value(key, Json()); count.is_number_unsigned() || count.is_number_integer())
      facts.push_back(count_of(count, one, many));
  }
  if (const auto space = result.value<std::string>("/grid/space", ""); !space.empty()) {
    facts.push_back(fmt::format("{} space, {} mm\u00B3 voxels", space == "UNKNOWN" ? "unknown" : space,
                                draw::number_text(result.value("/grid/voxel_mm3", 0.0))));
  }
  return fmt::format(R"(<h1>{}</h1><p class="facts">{}</p>)", escaped(showing.title), escaped(join(facts, " \u00B7 ")));
}

std::string prose_html(std::string_view text) {
  std::string html;
  for (const std::string_view line : split(text, "\n"))
    html += fmt::format(R"(<p class="prose">{}</p>)", escaped(line));
  return html;
}

std::string record_html(const StoredResult& result) {
  std::string html;
  for (const Json& note : result.value("/notes", Json::array()))
    html += fmt::format("<li>{}</li>", escaped(result.without_folders(note)));
  if (!html.empty()) html = fmt::format(R"(<h2>Notes</h2><ul class="notes">{}</ul>)", html);
  if (result.has_file("methods.txt")) html += "<h2>Methods</h2>" + prose_html(result.text("methods.txt"));
  html += fmt::format(
      "<h2>Record</h2><p>metavox {} {}. run.json has every option.</p><details><summary>Checksums of the "
      "inputs</summary><table>",
      escaped(result.value<std::string>("/version", "")), escaped(result.value<std::string>("/command", "")));
  const Json inputs = result.value("/inputs", Json::array());
  for (std::size_t i = 0; i < std::min(inputs.size(), most_rows); ++i) {
    html += fmt::format(R"(<tr><td class="text">{}</td><td>{}</td></tr>)",
                        escaped(Path(inputs[i].value("file", "")).filename().string()),
                        escaped(inputs[i].value("sha256", "")));
  }
  return html +
         fmt::format("</table></details><details><summary>Credits</summary>{}</details>\n", prose_html(web::notices()));
}

}  // namespace

std::string report_html(const StoredResult& result, int threads) {
  constexpr double detail = 2;
  const Showing showing = showing_of(result);
  const bool has_viewer = !showing.layers.empty() || showing.solid;
  std::vector<std::function<std::string()>> parts;
  const auto add_figure = [&](const Showing::Figure& figure) {
    parts.emplace_back([&figure] {
      const std::string caption =
          fmt::format(R"({} <button data-figure="{}">Save SVG</button>)", escaped(figure.caption), figure.name);
      return fmt::format("<h2>{}</h2>{}\n", escaped(figure.title),
                         web::figure_html(figure.draw(detail), figure.name, caption));
    });
  };
  const auto add_table = [&](const std::string& name, bool is_open) {
    parts.emplace_back([&, name, is_open] { return table_html(result, name, showing, has_viewer, is_open); });
  };
  if (!showing.figures.empty()) add_figure(showing.figures[0]);
  if (showing.interactive) parts.push_back(showing.interactive);
  parts.emplace_back([&] { return has_viewer ? viewer_html(showing) : "<h2>Tables</h2>"; });
  std::vector<std::string> tables = result.tables();
  std::stable_partition(tables.begin(), tables.end(),
                        [&](const std::string& name) { return name == showing.layer_table || name == "peaks"; });
  for (const std::string& name : tables) add_table(name, name == tables[0]);
  for (std::size_t i = 1; i < showing.figures.size(); ++i) add_figure(showing.figures[i]);
  if (showing.solid) parts.emplace_back([&] { return scene_html(*showing.solid); });
  parts.emplace_back([&] { return record_html(result); });
  // What survives takes little, so the others share its part.
  const auto dense =
      std::ranges::count_if(showing.layers, [](const Showing::Layer& own) { return own.map.scale.fades; });
  for (std::size_t i = 0; i < showing.layers.size(); ++i) {
    const std::size_t most_bytes =
        bytes_for_layers / (showing.layers.size() > 3 ? showing.layers.size() : std::max<std::size_t>(dense, 2));
    parts.emplace_back([&, i, most_bytes] { return layer_html(showing.layers[i].map, i, most_bytes); });
  }
  std::vector<std::string> made(parts.size());
  parallel_for(threads, parts.size(), [&](std::size_t i, int) { made[i] = parts[i](); });

  std::string html =
      web::page_start(showing.title, "'unsafe-inline' data:", fmt::format("<style>{}</style>", web::style())) +
      heading_html(result, showing);
  html.reserve(5'000'000);
  for (const std::string& part : made) html += part;
  std::vector<std::string_view> scripts = showing.solid ? web::scene_scripts() : std::vector<std::string_view>();
  scripts.insert(scripts.begin(), web::report_script());
  for (const std::string_view script : scripts) ((html += "<script>") += script) += "</script>\n";
  return html += "</body></html>\n";
}

}  // namespace metavox
