#include "io/site/pages.hpp"

#include <fmt/format.h>

#include <numeric>

#include "host/factor/related.hpp"
#include "host/indices.hpp"
#include "host/model/preview.hpp"
#include "host/strings.hpp"
#include "io/draw/formats.hpp"
#include "io/figures/graph_views.hpp"
#include "io/figures/graphviz.hpp"
#include "io/figures/solid_views.hpp"
#include "io/formats/json.hpp"
#include "io/formats/markup.hpp"
#include "io/web/assets.hpp"
#include "io/web/page.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

using Entry = Catalogue::Entry;
using Indices = Catalogue::Indices;
using figures::FociLayer;

enum Section { papers, authors, terms, regions, components };
constexpr std::array<std::string_view, 5> section_titles{"Papers", "Authors", "Terms", "Regions", "Components"};

/// All pages but two lie one folder down.
std::string link_to(Section section, const Entry& entry) {
  return fmt::format(R"(<a href="../{}/{}">{}</a>)", site_sections[section], entry.page, escaped(entry.name));
}

template <class T>
std::string bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

class Pages {
 public:
  /// A draft has a figure's data in place of the figure, and so changes when its page would, for much less work.
  Pages(const Site& site, bool is_draft)
      : site_(site),
        is_draft_(is_draft),
        all_(site.catalogue),
        backdrop_(site.component_mask.grid().space),
        cube_(backdrop_) {
    for (std::size_t i = 0; i < site.likeness.components.count; ++i)
      components_.push_back({fmt::format("Component {}", i + 1), page_name(std::to_string(i + 1))});
  }

  [[nodiscard]] const std::vector<Entry>& entries(Section section) const {
    return *std::array{&all_.papers, &all_.authors, &all_.terms, &all_.regions, &components_}[section];
  }

  [[nodiscard]] std::string page(std::string_view title, std::string_view body, std::string_view up = "../") const {
    std::string html = web::page_start(title, "'self' file: data:; style-src 'self' file: 'unsafe-inline'",
                                       fmt::format(R"(<link rel="stylesheet" href="{}style.css">)", up));
    html += fmt::format(R"(<nav><a href="{}index.html"><b>{}</b></a>)", up, escaped(site_.title));
    for (const Section section : {papers, authors, terms, regions, components})
      html += fmt::format(R"(<a href="{}{}/index.html">{}</a>)", up, site_sections[section], section_titles[section]);
    return html +
           fmt::format(
               R"(<form action="{}search.html"><input name="q" type="search" placeholder="Search" aria-label="Search"></form></nav>)"
               "\n<h1>{}</h1>{}</body></html>\n",
               up, escaped(title), body);
  }

  [[nodiscard]] std::string body(Section section, std::uint32_t index) const {
    constexpr std::array makers{&Pages::paper, &Pages::author, &Pages::term, &Pages::region, &Pages::component};
    return (this->*makers[section])(index);
  }

  /// What a list shows beside a name, and what a search looks at too.
  [[nodiscard]] std::string remark(Section section, std::uint32_t index) const {
    if (section == components) return join(leading_regions(index), "; ");
    if (section != papers)
      return count_of(entries(section)[index].members.size(), section == authors ? "paper" : "experiment");
    const Indices& own = all_.authors_of[index];
    const int year = all_.paper(index).year;
    return std::string(trim(fmt::format("{}{} {}", own.empty() ? "" : all_.authors[own[0]].name,
                                        own.size() > 1 ? " et al." : "", year > 0 ? std::to_string(year) : "")));
  }

  [[nodiscard]] std::string item(Section section, std::uint32_t index, std::string_view more = "") const {
    return fmt::format("<li>{} <small>{}{}</small>\n", link_to(section, entries(section)[index]),
                       escaped(remark(section, index)), more);
  }

  [[nodiscard]] std::string cube(std::vector<FociLayer> layers, std::size_t most, const std::string& up = "../") const {
    std::string data;
    for (const FociLayer& layer : is_draft_ ? std::span(layers) : std::span<FociLayer>())
      data += layer.name + bytes_of<Vec3>(layer.foci);
    return is_draft_ ? data
                     : web::figure_html(cube_.draw({backdrop_, {}, std::move(layers)}, 2, most, up + "cube.svg"), "c");
  }

  [[nodiscard]] FociLayer foci_of(const Indices& experiments, std::optional<int> region = {}) const {
    FociLayer layer;
    for (const std::uint32_t i : experiments) {
      for (std::size_t k = 0; k < all_.region_of[i].size(); ++k) {
        if (!region || all_.region_of[i][k] == *region) layer.foci.push_back(all_.experiments[i].foci[k]);
      }
    }
    return layer;
  }

  [[nodiscard]] const draw::Drawing& walls() const { return cube_.walls(); }

 private:
  [[nodiscard]] std::string links(std::string_view heading, Section section,
                                  std::span<const std::uint32_t> indices) const {
    std::vector<std::string> own;
    for (const std::uint32_t index : indices) own.push_back(link_to(section, entries(section)[index]));
    return own.empty() ? "" : fmt::format("<p>{}{}</p>", heading, join(own, ", "));
  }

  [[nodiscard]] std::string paper_list(const Indices& experiments) const {
    const Indices own = all_.papers_of(experiments);
    std::string html = fmt::format("<h2>{}</h2><ul>", count_of(own.size(), "paper"));
    for (const std::uint32_t index : own) html += item(papers, index);
    return html + "</ul>";
  }

  [[nodiscard]] std::string experiment(std::uint32_t index, bool is_alone) const {
    constexpr std::size_t most_terms = 20;
    const FociGroup& own = all_.experiments[index];
    std::string html = fmt::format(
        R"(<h2>{}</h2><div class="beside"><div><div class="scroll"><table><tr><th>x<th>y<th>z<th class="text">Region)",
        is_alone ? "Foci" : escaped(own.name));
    for (std::size_t k = 0; k < own.foci.size(); ++k) {
      const auto mm = [&](int axis) { return draw::number_text(std::round(own.foci[k][axis] * 10) / 10, 4); };
      const int region = all_.region_of[index][k];
      html += fmt::format(R"(<tr><td>{}<td>{}<td>{}<td class="text">{})", mm(0), mm(1), mm(2),
                          region < 0 ? "" : link_to(regions, all_.regions[region]));
      if (!own.details->labels.empty())
        html += fmt::format(" <small>{}</small>", escaped(own.details->labels[own.rows[k]]));
    }
    html += fmt::format("</table></div><small>In {} space{}</small>", space_name(site_.component_mask.grid().space),
                        own.subjects > 0 ? "; " + count_of(own.subjects, "subject") : "");
    Indices rarest(all_.terms_of[index].begin(),
                   all_.terms_of[index].begin() + std::min(all_.terms_of[index].size(), most_terms));
    std::ranges::sort(rarest, {}, [&](std::uint32_t term) { return all_.terms[term].name; });
    html += links("Terms: ", terms, rarest) + R"(</div><div><b>Related experiments</b><ol class="related">)";
    for (std::size_t at = Likeness::each * index; at < Likeness::each * (index + 1) && site_.likeness.nearest[at] >= 0;
         ++at) {
      const std::uint32_t other = site_.likeness.nearest[at];
      const bool has_siblings = all_.papers[all_.paper_of[other]].members.size() > 1;
      html += item(papers, all_.paper_of[other],
                   fmt::format(" {} \u00B7 {:.2f}", has_siblings ? escaped(all_.experiments[other].name) : "",
                               site_.likeness.cosines[at]));
    }
    return html + "</ol></div></div>";
  }

  [[nodiscard]] std::string paper(std::uint32_t index) const {
    const Paper& own = all_.paper(index);
    const Indices& members = all_.papers[index].members;
    std::string html =
        links("", authors, all_.authors_of[index]) +
        fmt::format(R"(<p class="facts">{} {})", escaped(own.journal), own.year > 0 ? std::to_string(own.year) : "");
    for (const std::string& identifier : {own.doi, own.id}) {
      if (const std::string address = web_address(identifier); !address.empty())
        html += fmt::format(R"( <a href="{}" rel="noreferrer">{}</a>)", escaped(address), escaped(identifier));
    }
    std::vector<FociLayer> layers;
    for (const std::uint32_t i : members) layers.push_back({all_.experiments[i].name, all_.experiments[i].foci});
    html += fmt::format("</p>{}<p>{}</p>", cube(std::move(layers), 1000), escaped(own.text));
    for (const std::uint32_t i : members) html += experiment(i, members.size() == 1);
    return html;
  }

  [[nodiscard]] std::string author(std::uint32_t index) const {
    constexpr std::size_t most_coauthors = 30;
    Indices experiments;
    std::map<std::uint32_t, int> joint;
    for (const std::uint32_t own : all_.authors[index].members) {
      std::ranges::copy(all_.papers[own].members, std::back_inserter(experiments));
      for (const std::uint32_t other : all_.authors_of[own]) ++joint[other];
    }
    Indices others;
    for (const auto& entry : joint) {
      if (entry.first != index) others.push_back(entry.first);
    }
    std::ranges::sort(others, {}, [&](std::uint32_t other) {
      return std::pair<int, const std::string&>(-joint[other], all_.authors[other].name);
    });
    return cube({foci_of(experiments)}, 300) +
           links("With ", authors, std::span(others).first(std::min(others.size(), most_coauthors))) +
           paper_list(experiments);
  }

  [[nodiscard]] std::string term(std::uint32_t index) const {
    return cube({foci_of(all_.terms[index].members)}, 500) + paper_list(all_.terms[index].members);
  }

  [[nodiscard]] std::string region(std::uint32_t index) const {
    return cube({foci_of(all_.regions[index].members, index)}, 500) + paper_list(all_.regions[index].members);
  }

  /// The entries whose experiments load more on a component than the others do, by the correlation.
  [[nodiscard]] Indices leading(Section section, std::uint32_t component, std::size_t count) const {
    const std::span<const float> loadings = site_.likeness.loadings[component];
    const auto all = static_cast<double>(loadings.size());
    const double mean = std::accumulate(loadings.begin(), loadings.end(), 0.0) / all;
    std::vector<float> scores;
    for (const Entry& entry : entries(section)) {
      double excess = 0;
      for (const std::uint32_t member : entry.members) excess += loadings[member] - mean;
      const auto size = static_cast<double>(entry.members.size());
      scores.push_back(static_cast<float>(excess / std::sqrt(size * (all - size) + 1)));
    }
    return greatest(scores, count, [&](std::size_t i) { return scores[i] > 0; });
  }

  [[nodiscard]] std::vector<std::string> leading_regions(std::uint32_t component) const {
    std::vector<std::string> names;
    for (const std::uint32_t index : leading(regions, component, 2)) names.push_back(all_.regions[index].name);
    return names;
  }

  [[nodiscard]] std::string component(std::uint32_t index) const {
    const std::span<const float> values = site_.likeness.components[index];
    const std::span<const float> loadings = site_.likeness.loadings[index];
    const Volume volume = Volume::of(Volume::Meaning::statistic, [&](std::size_t voxel) { return values[voxel]; });
    figures::Map map(preview(site_.component_mask, volume, SIZE_MAX, 1), "weight");
    map.levels = {{0.4 * map.scale.high, "40% of the peak"}, {0.7 * map.scale.high, "70% of the peak"}};
    std::string html =
        (is_draft_ ? bytes_of(values) : web::figure_html(cube_.draw({backdrop_, map}, 2, 0, "../cube.svg"), "c")) +
        links("Terms: ", terms, leading(terms, index, 8)) + links("Regions: ", regions, leading(regions, index, 5)) +
        "<h2>The experiments that load most</h2><ol>";
    for (const std::uint32_t own : greatest(loadings, 30, [&](std::size_t i) { return loadings[i] > 0; }))
      html += item(papers, all_.paper_of[own], fmt::format(" \u00B7 {:.2f}", loadings[own]));
    return html + "</ol>";
  }

  const Site& site_;
  bool is_draft_;
  const Catalogue& all_;
  figures::Backdrop backdrop_;
  figures::CornerCube cube_;
  std::vector<Entry> components_;
};

std::string ontology_html(const Site& site) {
  if (site.ontology.empty()) return "";
  Graph graph = ontology_graph(site.ontology);
  std::map<std::string, std::string> pages;
  for (const Entry& term : site.catalogue.terms) pages[squeezed(term.name)] = term.page;
  for (Graph::Node& node : graph.nodes) node.link = pages[squeezed(node.name)];
  lay_out(graph);
  return web::figure_html(figures::boxes_view(graph, false), "o");
}

void write_lists(const Pages& pages, Section section, const std::string& first, SiteFolder& folder) {
  constexpr std::size_t each = 1000;
  const std::vector<Entry>& entries = pages.entries(section);
  std::vector<std::pair<std::string, std::uint32_t>> order;
  order.reserve(entries.size());
  for (std::uint32_t i = 0; i < entries.size(); ++i)
    order.emplace_back(section == components ? "" : lower(entries[i].name), i);
  std::ranges::sort(order);
  const auto name_of = [](std::size_t start) {
    return start == 0 ? "index.html" : fmt::format("index-{}.html", start / each + 1);
  };
  std::string parts;
  for (std::size_t start = 0; order.size() > each && start < order.size(); start += each)
    parts += fmt::format(R"(<a href="{}">{}</a> )", name_of(start),
                         escaped(draw::shortened(entries[order[start].second].name, 4, 1)));
  for (std::size_t start = 0; start == 0 || start < order.size(); start += each) {
    std::string html =
        fmt::format("{}<p>{}</p><ul{}>", start == 0 ? first : "", entries.empty() ? "There are none." : parts,
                    section == authors || section == terms ? R"( class="names")" : "");
    for (std::size_t i = start; i < std::min(start + each, order.size()); ++i)
      html += pages.item(section, order[i].second);
    folder.put(fmt::format("{}/{}", site_sections[section], name_of(start)),
               pages.page(section_titles[section], html + "</ul>"));
  }
}

void write_front(const Site& site, const Pages& pages, SiteFolder& folder) {
  Json index = Json::array();
  std::string counts;
  for (const Section section : {papers, authors, terms, regions, components}) {
    const std::vector<Entry>& entries = pages.entries(section);
    counts +=
        fmt::format(R"(<li><a href="{}/index.html">{}</a>)", site_sections[section],
                    count_of(entries.size(), site_sections[section].substr(0, site_sections[section].size() - 1)));
    for (std::uint32_t i = 0; i < entries.size(); ++i) {
      const Paper* paper = section == papers ? &site.catalogue.paper(i) : nullptr;
      index.push_back({fmt::format("{}/{}", site_sections[section], entries[i].page), entries[i].name,
                       pages.remark(section, i),
                       paper != nullptr ? paper->id + " " + paper->doi + " " + paper->authors : ""});
    }
  }
  folder.put("search.js", fmt::format("const entries = {};\n{}",
                                      index.dump(-1, ' ', true, Json::error_handler_t::replace), web::search_script()));
  folder.put("search.html",
             pages.page("Search", R"(<p id="count"></p><ul id="found"></ul><script src="search.js"></script>)", ""));
  folder.put("style.css", web::style());
  folder.put("cube.svg", draw::svg_text(pages.walls()));
  folder.put("credits.txt", web::notices());
  Indices everything = count_to(site.catalogue.experiments.size());
  folder.put("index.html",
             pages.page(site.title,
                        fmt::format(
                            R"(<ul>{}</ul>{}<p><small>Built by metavox. <a href="credits.txt">Credits</a></small></p>)",
                            counts, pages.cube({pages.foci_of(everything)}, 1000, "")),
                        ""));
}

}  // namespace

void write_site(const Site& site, SiteFolder& folder, const Resources& resources) {
  constexpr std::size_t batch = 512;
  const Pages pages(site, false);
  const Pages drafts(site, true);
  const std::string ontology = ontology_html(site);
  std::vector<std::pair<Section, std::uint32_t>> wanted;
  for (const Section section : {papers, authors, terms, regions, components}) {
    for (std::uint32_t i = 0; i < pages.entries(section).size(); ++i) wanted.emplace_back(section, i);
  }
  Team team(resources.threads);
  for (std::size_t first = 0; first < wanted.size(); first += batch) {
    resources.progress("Pages", first, wanted.size());
    team.for_each(std::min(batch, wanted.size() - first), [&](std::size_t i, int) {
      const Section section = wanted[first + i].first;
      const std::uint32_t index = wanted[first + i].second;
      const Entry& entry = pages.entries(section)[index];
      const auto page = [&](const Pages& maker) { return maker.page(entry.name, maker.body(section, index)); };
      folder.put(fmt::format("{}/{}", site_sections[section], entry.page), sha256(site.settings + page(drafts)),
                 [&] { return page(pages); });
    });
  }
  resources.progress("Pages", wanted.size(), wanted.size());
  for (const Section section : {papers, authors, terms, regions, components})
    write_lists(pages, section, section == terms ? ontology : "", folder);
  write_front(site, pages, folder);
  folder.finish();
}

}  // namespace metavox
