#include "io/results/meta_result.hpp"

#include <numeric>

#include "host/inference/normal.hpp"

namespace metavox {
namespace {

using Meaning = Volume::Meaning;

/// Neurosynth's test of a count against the mean count of all voxels.
void add_uniformity(Result& result, const std::string& name, const FociField& field) {
  const double all = field.kernels.experiments();
  const double mean =
      std::accumulate(field.values.begin(), field.values.end(), 0.0) / static_cast<double>(field.values.size());
  const double variance = mean * (all - mean) / all;
  result.add(name, Meaning::z, [&field, mean, scale = variance > 0 ? 1 / std::sqrt(variance) : 0](std::size_t voxel) {
    return (field.values[voxel] - mean) * scale;
  });
}

void add_chi_square(Result& result, const GroupContrast& contrast, double prior, const Layout& layout) {
  const TestMaps maps{[&](std::size_t voxel) { return std::pow(contrast.table(voxel).z(), 2); },
                      [&](std::size_t voxel) { return contrast.table(voxel).z(); }, true};
  add_maps(result, maps, [&](std::size_t voxel) { return two_sided_p(contrast.table(voxel).z()); });
  add_uniformity(result, "z_desc-uniformity", contrast.fields[0]);
  add_uniformity(result, "z_desc-uniformity_b", contrast.fields[1]);
  const auto add = [&](const char* name, auto get) {
    result.add(name, Meaning::statistic,
               [&contrast, get](std::size_t voxel) { return std::invoke(get, contrast.table(voxel)); });
  };
  add("prob_desc-AgF", &TwoByTwo::active_if_chosen);
  add("prob_desc-AgU", &TwoByTwo::active_if_not);
  add("prob_desc-FgA", [](const TwoByTwo& table) { return table.chosen_if_active(table.chosen / table.all); });
  add("prob_desc-FgA_prior", [prior](const TwoByTwo& table) { return table.chosen_if_active(prior); });
  if (contrast.test.permutations > 0)
    result.add("z_desc-permutation", Meaning::z, [&](std::size_t voxel) { return contrast.test.z(voxel); });
  add_inference(result, contrast.test.inference, maps, layout);
}

}  // namespace

void add_main_effect(Result& result, const MainEffect& effect, const Layout& layout) {
  const MainEffectModel& model = effect.model;
  const TestMaps maps{[&](std::size_t voxel) { return model.statistic(voxel); },
                      [&](std::size_t voxel) { return z_of_log_p(model.log_p(voxel)); }};
  add_maps(result, maps, [&](std::size_t voxel) { return std::exp(model.log_p(voxel)); });
  result.record["thresholds"]["cluster_forming"] = model.rule.statistic(model.rule.threshold);
  add_device(result, {}, 0);
  add_inference(result, effect.inference, maps, layout);
}

void add_group_contrast(Result& result, const GroupContrast& contrast, double prior, const Layout& layout) {
  add_device(result, {}, 0);
  if (contrast.fields[0].kernels.are_spheres()) return add_chi_square(result, contrast, prior, layout);
  result.add("ale_a", Meaning::statistic, [&](std::size_t voxel) { return contrast.fields[0].statistic(voxel); });
  result.add("ale_b", Meaning::statistic, [&](std::size_t voxel) { return contrast.fields[1].statistic(voxel); });
  add_tally(result, contrast.test, {[&](std::size_t voxel) { return contrast.difference(voxel); }, {}, true}, layout);
}

void add_conjunction(Result& result, const std::vector<std::vector<float>>& z, const Conjunction& conjunction,
                     const Layout& layout) {
  result.add("z_thresholded_a", Meaning::z, [&](std::size_t voxel) { return z[0][voxel]; });
  result.add("z_thresholded_b", Meaning::z, [&](std::size_t voxel) { return z[1][voxel]; });
  const VoxelValue least = [&](std::size_t voxel) { return conjunction.values[voxel]; };
  result.add("conjunction", Meaning::z, least);
  Result own;
  add_survivors(own, conjunction.survivors, {least}, layout);
  for (auto& [name, table] : own.tables) result.tables.emplace_back("conjunction_" + name, std::move(table));
}

void add_contributions(Result& result, const std::vector<GroupContributions>& groups, const Survivors& survivors) {
  struct Row : Contribution {
    std::size_t group;
  };
  std::vector<Row> rows;
  std::vector<std::int64_t> inside(survivors.clusters.size());
  std::vector<double> largest(survivors.clusters.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const Contribution& own : groups[group].rows) {
      rows.push_back({own, group});
      if ((survivors.clusters[own.cluster].sign > 0) != (group == 0)) continue;
      inside[own.cluster] += own.foci > 0 ? 1 : 0;
      largest[own.cluster] = std::max(largest[own.cluster], own.fall);
    }
  }
  std::ranges::stable_sort(rows, {}, &Row::cluster);
  Table table{{column<std::int64_t>("cluster", rows, [](const Row& row) { return row.cluster + 1; }),
               column<std::int64_t>("experiment", rows, [](const Row& row) { return row.experiment + 1; }),
               column<std::string>("name", rows,
                                   [&](const Row& row) { return groups[row.group].experiments[row.experiment].name; }),
               column<std::int64_t>("foci", rows, &Row::foci), column<double>("contribution", rows, &Row::fall)},
              5};
  if (groups.size() > 1)
    table.columns.insert(table.columns.begin() + 1,
                         column<std::string>("group", rows, [](const Row& row) { return row.group == 0 ? "a" : "b"; }));
  result.tables.emplace_back("contributions", std::move(table));
  add_to_clusters(result, {"experiments", inside});
  add_to_clusters(result, {"max_contribution", largest});
}

void add_leave_one_out(Result& result, const LeaveOneOut& reruns, const FociSet& experiments) {
  struct Row : Remnant {
    std::size_t cluster, experiment;
  };
  std::vector<Row> rows;
  std::vector<std::int64_t> survived(reruns.remnants[0].size());
  for (std::size_t cluster = 0; cluster < survived.size(); ++cluster) {
    for (std::size_t experiment = 0; experiment < experiments.size(); ++experiment) {
      rows.push_back({reruns.remnants[experiment][cluster], cluster, experiment});
      survived[cluster] += rows.back().share > 0 ? 1 : 0;
    }
  }
  result.tables.emplace_back(
      "leave_one_out",
      Table{{column<std::int64_t>("cluster", rows, [](const Row& row) { return row.cluster + 1; }),
             column<std::int64_t>("experiment", rows, [](const Row& row) { return row.experiment + 1; }),
             column<std::string>("name", rows, [&](const Row& row) { return experiments[row.experiment].name; }),
             column<double>("share", rows, &Row::share), column<double>("p", rows, &Row::p)}});
  result.add("leave_one_out", Meaning::statistic, [&](std::size_t voxel) { return reruns.shares[voxel]; });
  add_to_clusters(result, {"leave_one_out", survived});
}

}  // namespace metavox
