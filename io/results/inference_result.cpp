#include "io/results/inference_result.hpp"

#include <cmath>
#include <numbers>

#include "kernels/common/tfce.hpp"

namespace metavox {
namespace {

using Meaning = Volume::Meaning;

void add_null(Result& result, const FweResult& fwe, const std::string& suffix, double alpha, double voxel_volume) {
  const auto critical = [&](const auto& max_null, auto convert) {
    const auto value = max_null.critical(alpha);
    return value ? Json(convert(*value)) : Json();
  };
  Json& thresholds = result.record["thresholds" + suffix];
  thresholds["voxel_fwe"] = critical(fwe.max_value, [&](float value) { return fwe.rule.statistic(value); });
  Table null{
      {column<double>("max_stat", fwe.null, [&](const NullSummary& s) { return fwe.rule.statistic(s.max_value); })}};
  if (!fwe.formed.labels.empty()) {
    thresholds["cluster_size_mm3"] = critical(fwe.max_size, [&](std::uint32_t size) { return size * voxel_volume; });
    thresholds["cluster_mass"] = critical(fwe.max_mass, [&](std::uint64_t mass) { return fwe.rule.plain_mass(mass); });
    null.columns.push_back(column<std::int64_t>("max_size", fwe.null, &NullSummary::max_size));
    null.columns.push_back(
        column<double>("max_mass", fwe.null, [&](const NullSummary& s) { return fwe.rule.plain_mass(s.max_mass); }));
  }
  if (!fwe.tfce.empty()) {
    thresholds["tfce"] = critical(fwe.max_tfce, std::identity());
    null.columns.push_back(
        column<double>("max_tfce", fwe.null, [](const NullSummary& s) { return plain_tfce(s.max_tfce); }));
  }
  result.arrays.emplace_back("null" + suffix, std::move(null));

  const std::vector<ClusterMeasures>& formed = fwe.formed.clusters;
  Table observed{
      {{"stat", std::vector{fwe.rule.statistic(std::ranges::max(fwe.values))}},
       column<std::int64_t>("size", formed, &ClusterMeasures::size),
       column<double>("mass", formed, [&](const ClusterMeasures& own) { return fwe.rule.plain_mass(own.mass); })}};
  if (!fwe.tfce.empty()) observed.columns.push_back({"tfce", std::vector<double>{std::ranges::max(fwe.tfce)}});
  result.arrays.emplace_back("observed" + suffix, std::move(observed));
}

void add_fwe(Result& result, const std::vector<FweResult>& sides, const Layout& layout) {
  const auto add = [&](const char* name, auto p_of) {
    result.add(name, Meaning::log10_p, [&sides, p_of](std::size_t voxel) {
      double p = 1;
      for (const FweResult& side : sides) p = std::min(p, p_of(side, voxel));
      return p == 1 ? 0 : -std::log10(p);
    });
  };
  add("logp_level-voxel_corr-FWE",
      [](const FweResult& side, std::size_t voxel) { return side.max_value.p(side.values[voxel]); });
  if (!sides[0].formed.labels.empty()) {
    add("logp_desc-size_level-cluster_corr-FWE", std::mem_fn(&FweResult::size_p));
    add("logp_desc-mass_level-cluster_corr-FWE", std::mem_fn(&FweResult::mass_p));
  }
  if (!sides[0].tfce.empty()) {
    add("logp_desc-tfce_level-voxel_corr-FWE",
        [](const FweResult& side, std::size_t voxel) { return side.max_tfce.p(side.tfce[voxel]); });
    result.add("tfce", Meaning::statistic, [&sides](std::size_t voxel) {
      return sides[0].tfce[voxel] - (sides.size() > 1 ? sides[1].tfce[voxel] : 0);
    });
  }
  for (const FweResult& side : sides)
    add_null(result, side, &side == sides.data() ? "" : "_b_over_a", layout.options.alpha,
             layout.mask.grid().voxel_volume());
}

}  // namespace

void add_maps(Result& result, const TestMaps& maps, const VoxelValue& p) {
  result.add("stat", Meaning::statistic, maps.stat);
  if (!maps.z) return;
  // A p of zero would be a lie, and would break the logarithms of whoever reads it.
  result.add("p", Meaning::p,
             [p](std::size_t voxel) { return std::max<double>(p(voxel), std::numeric_limits<float>::min()); });
  result.add("z", Meaning::z, maps.z);
}

void add_inference(Result& result, const Inference& inference, const TestMaps& maps, const Layout& layout) {
  if (inference.run.seconds > 0) add_device(result, inference.run.device, inference.run.seconds);
  if (!inference.sides.empty()) add_fwe(result, inference.sides, layout);
  if (!inference.fdr_log_p.empty()) {
    result.add(
        layout.options.correction == Correction::fdr ? "logp_corr-FDR_method-indep" : "logp_corr-FDR_method-negcorr",
        Meaning::log10_p, [&](std::size_t voxel) { return 0 - inference.fdr_log_p[voxel] / std::numbers::ln10; });
  }
  if (!inference.survivors) return;
  const bool from_maxima = inference.survivors->control == Survivors::Control::fwe;
  add_survivors(result, *inference.survivors, maps, layout, from_maxima ? static_cast<int>(inference.sides.size()) : 0);
}

void add_tally(Result& result, const TallyResult& test, TestMaps maps, const Layout& layout) {
  if (test.permutations > 0) maps.z = [&](std::size_t voxel) { return test.z(voxel); };
  add_maps(result, maps, [&](std::size_t voxel) { return test.p(voxel); });
  add_inference(result, test.inference, maps, layout);
}

void add_device(Result& result, const DeviceChoice& device) {
  result.record["device"] = device.name;
  if (!device.reason.empty())
    result.record.update({{"device_description", device.description}, {"device_reason", device.reason}});
}

void add_device(Result& result, const DeviceChoice& device, double permutation_seconds) {
  add_device(result, device);
  result.record["seconds"]["permutations"] = permutation_seconds;
}

}  // namespace metavox
