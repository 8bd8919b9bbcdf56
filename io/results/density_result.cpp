#include "io/results/density_result.hpp"

#include <numeric>

#include "host/inference/normal.hpp"

namespace metavox {
namespace {

VoxelValue stored(const DensityMap& map) {
  return [&map](std::size_t voxel) { return map.values[voxel]; };
}

void add_values(Result& result, const std::vector<Vec3>& places, const std::vector<Table::Column>& columns) {
  if (places.empty()) return;
  Table table{.columns{}, .digits = 15};
  add_places(table, "", places, std::identity());
  table.columns.insert(table.columns.end(), columns.begin(), columns.end());
  result.tables.emplace_back("values", std::move(table));
}

TestMaps add_pair(Result& result, const std::array<DensityMap, 2>& densities) {
  result.add("density_a", Volume::Meaning::statistic, stored(densities[0]));
  result.add("density_b", Volume::Meaning::statistic, stored(densities[1]));
  result.record["bandwidth"] = rows_of(densities[0].bandwidth);
  result.record["seconds"]["density"] = densities[0].seconds + densities[1].seconds;
  add_device(result, densities[0].device, 0);
  return {.stat = [&](std::size_t voxel) { return densities[0].values[voxel] - densities[1].values[voxel]; },
          .has_directions = true};
}

}  // namespace

void add_kde(Result& result, const KdeResult& kde, const KdeOptions& options, const Layout& layout) {
  const double voxel_volume = layout.mask.grid().voxel_volume();
  const std::vector<float>& values = kde.density.values;
  const TestMaps maps{stored(kde.density)};
  add_maps(result, maps);
  result.record["bandwidth"] = rows_of(kde.density.bandwidth);
  result.record["mass_in_mask"] = std::accumulate(values.begin(), values.end(), 0.0) * voxel_volume;
  result.record["seconds"] = {{"bandwidth", kde.bandwidth_seconds}, {"density", kde.density.seconds}};
  add_device(result, kde.density.device, 0);

  result.tables.emplace_back(
      "contours",
      Table{{column<std::string>("share_of", kde.contours,
                                 [](const Contour& c) { return c.holds == Contour::Holds::foci ? "foci" : "mass"; }),
             column<double>("percent", kde.contours, &Contour::percent),
             column<double>("level", kde.contours, &Contour::level),
             column<double>("volume_mm3", kde.contours, &Contour::volume_mm3),
             column<double>("mass", kde.contours, &Contour::mass)},
            15});
  Table peaks{{numbering("peak", kde.peaks.size())}};
  add_places(peaks, "", kde.peaks, &Peak::mm);
  peaks.columns.push_back(column<double>("stat", kde.peaks, [&](const Peak& peak) { return values[peak.voxel]; }));
  if (!kde.inference.sides.empty()) {
    peaks.columns.push_back(column<double>(
        "p_fwe", kde.peaks, [&](const Peak& peak) { return kde.inference.sides[0].max_value.p(values[peak.voxel]); }));
    add_inference(result, kde.inference, maps, layout);
  }
  result.tables.emplace_back("peaks", std::move(peaks));
  add_values(result, options.places, {{"density", kde.at_places}});
}

void add_contrast(Result& result, const ContrastResult& contrast, const PairValues& values, const Layout& layout) {
  TestMaps maps = add_pair(result, contrast.densities);
  add_values(result, values.places, {{"density_a", values.densities[0]}, {"density_b", values.densities[1]}});
  add_tally(result, contrast.test, maps, layout);
}

void add_local_test(Result& result, const LocalTestResult& test, const PairValues& values, const Layout& layout) {
  TestMaps maps = add_pair(result, test.densities);
  maps.z = [&](std::size_t voxel) { return test.z(voxel); };
  add_maps(result, maps, [&](std::size_t voxel) { return two_sided_p(test.z(voxel)); });
  add_survivors(result, test.survivors, maps, layout);
  result.record["bandwidth_b"] = rows_of(test.densities[1].bandwidth);
  result.record["tests"] = test.tests;
  result.record["thresholds"]["chi2"] = test.critical_z ? Json(*test.critical_z * *test.critical_z) : Json();
  result.record["seconds"]["test"] = test.seconds;

  std::vector<double> z;
  z.reserve(values.places.size());
  for (std::size_t i = 0; i < values.places.size(); ++i)
    z.push_back(test.z(values.densities[0][i], values.densities[1][i]));
  add_values(result, values.places,
             {{"density_a", values.densities[0]},
              {"density_b", values.densities[1]},
              column<double>("chi2", z, [](double own) { return own * own; }),
              column<double>("p", z, two_sided_p)});
}

}  // namespace metavox
