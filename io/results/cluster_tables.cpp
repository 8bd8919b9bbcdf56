#include "io/results/cluster_tables.hpp"

#include <fmt/format.h>

#include <numeric>

namespace metavox {
namespace {

struct Row {
  std::size_t number;  ///< Of the cluster.
  const Cluster* cluster;
  std::size_t rank = 0;

  [[nodiscard]] const Peak& peak() const { return cluster->peaks[rank]; }
};

/// For each cluster, the regions that hold at least a twentieth of it, largest first.
std::vector<std::string> regions_of(const Survivors& survivors, const Layout& layout) {
  std::vector<std::map<float, std::size_t>> counts(survivors.clusters.size());
  const ImageSampler label_at(layout.atlas.labels, layout.conversion);
  layout.mask.for_each([&](std::uint32_t voxel, const Int3& at) {
    if (survivors.labels[voxel] == 0) return;
    const float label = std::round(label_at(layout.mask.grid().centre(at)));
    if (label > 0 || label < 0) ++counts[survivors.labels[voxel] - 1][label];
  });
  std::vector<std::string> texts(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    std::vector<std::pair<float, std::size_t>> regions(counts[i].begin(), counts[i].end());
    std::ranges::stable_sort(regions, std::greater(), &std::pair<float, std::size_t>::second);
    for (const auto& [label, count] : regions) {
      const double percent = 100 * static_cast<double>(count) / survivors.clusters[i].voxels;
      if (percent >= 5)
        texts[i] += fmt::format("{}{} ({:.0f}%)", texts[i].empty() ? "" : "; ", layout.atlas.name_of(label), percent);
    }
  }
  return texts;
}

Table table_of(const std::vector<Row>& rows, const Survivors& survivors, const TestMaps& maps, const Layout& layout,
               int sides) {
  Table table;
  const auto add = [&](const char* name, auto get) {
    table.columns.push_back(column<decltype(get(rows[0]))>(name, rows, get));
  };
  add("cluster", [](const Row& row) { return static_cast<std::int64_t>(row.number); });
  add("volume_mm3", [&](const Row& row) { return row.cluster->voxels * layout.mask.grid().voxel_volume(); });
  if (survivors.control != Survivors::Control::none) {
    constexpr std::array names{"p_fwe", "p_fdr", "p_uncorrected"};
    add(names.at(static_cast<std::size_t>(survivors.control)), [](const Row& row) { return row.cluster->p; });
  }
  add_places(table, "centre_", rows, [](const Row& row) { return row.cluster->centre; });
  add_places(table, "", rows, [](const Row& row) { return row.peak().mm; });
  add("stat", [&](const Row& row) { return maps.stat(row.peak().voxel); });
  if (maps.z) add("z_value", [&](const Row& row) { return maps.z(row.peak().voxel); });
  if (maps.has_directions)
    add("direction", [](const Row& row) { return std::string(row.cluster->sign > 0 ? "a>b" : "b>a"); });
  for (int end = 0; sides > 0 && end < 2; ++end) {
    add(end == 0 ? "p_low" : "p_high",
        [&](const Row& row) { return monte_carlo_interval(row.cluster->p, layout.options.permutations, sides)[end]; });
  }
  add("label", [&](const Row& row) { return layout.label_at(row.peak().mm); });
  return table;
}

}  // namespace

void add_survivors(Result& result, const Survivors& survivors, const TestMaps& maps, const Layout& layout,
                   int monte_carlo_sides) {
  result.add(maps.z ? "z_thresholded" : "stat_thresholded", maps.z ? Volume::Meaning::z : Volume::Meaning::statistic,
             [&survivors, value = maps.z ? maps.z : maps.stat](std::size_t voxel) {
               return survivors.labels[voxel] > 0 ? value(voxel) : 0;
             });
  result.add("clusters", Volume::Meaning::label, [&](std::size_t voxel) { return survivors.labels[voxel]; });

  std::vector<Row> highest;
  std::vector<Row> all;
  for (const Cluster& cluster : survivors.clusters) {
    highest.push_back({highest.size() + 1, &cluster});
    for (std::size_t rank = 0; rank < cluster.peaks.size(); ++rank) all.push_back({highest.size(), &cluster, rank});
  }
  result.tables.emplace_back("clusters", table_of(highest, survivors, maps, layout, monte_carlo_sides));
  add_to_clusters(result, {"regions", regions_of(survivors, layout)});
  Table peaks = table_of(all, survivors, maps, layout, monte_carlo_sides);
  peaks.columns.insert(peaks.columns.begin() + 1,
                       column<std::int64_t>("peak", all, [](const Row& row) { return row.rank + 1; }));
  result.tables.emplace_back("cluster_peaks", std::move(peaks));
  result.record["clusters"] = survivors.clusters.size();
  if (survivors.control != Survivors::Control::none) result.record["min_p_fwe"] = survivors.min_p;
}

void add_to_clusters(Result& result, Table::Column added) {
  std::ranges::find(result.tables, "clusters", &std::pair<std::string, Table>::first)
      ->second.columns.push_back(std::move(added));
}

}  // namespace metavox
