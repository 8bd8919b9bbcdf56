#include <set>

#include "host/density/contrast.hpp"
#include "host/density/kde.hpp"
#include "host/density/leave_out.hpp"
#include "host/density/local_test.hpp"
#include "host/density/mixture.hpp"
#include "host/density/selectors.hpp"
#include "host/inference/normal.hpp"
#include "tests/support/density_data.hpp"

namespace metavox::test {
namespace {

using DensityReference = WithDensityData;

double distance(const Matrix3& found, const Matrix3& expected) { return (found - expected).norm() / expected.norm(); }
BandwidthRule given(const Matrix3& matrix) { return {BandwidthRule::Kind::given, matrix}; }

/// The rows of a table, by the values of some columns.
std::map<std::vector<std::string>, std::vector<Record>> by(const std::vector<Record>& rows,
                                                           const std::vector<std::string>& columns) {
  std::map<std::vector<std::string>, std::vector<Record>> groups;
  for (const Record& row : rows) {
    std::vector<std::string> key;
    key.reserve(columns.size());
    for (const std::string& column : columns) key.push_back(row.at(column));
    groups[key].push_back(row);
  }
  EXPECT_GT(groups.size(), 5);
  return groups;
}

TEST_F(DensityReference, BandwidthsMatchKsAndAreAtLeastAsGood) {
  for (const auto& [key, rows] : by(reference("bandwidths"), {"set", "group", "selector"})) {
    SCOPED_TRACE(key[0] + key[1] + key[2]);
    const Sample sample(group(key[0], key[1]), Weights::focus);
    if (key[2] == "Hns") {
      EXPECT_LT(distance(normal_scale(sample, sample.points.size()), rows[0].matrix()), 1e-12);
      continue;
    }
    const Selection found = key[2] == "Hpi" ? plug_in(sample, 2) : smoothed_cross_validation(sample, 2);
    EXPECT_LT(distance(found.bandwidth, rows[0].matrix()), key[2] == "Hpi" ? 1e-3 : 5e-3);
    EXPECT_LE(found.criterion, rows[0].number("criterion") * (1 + 1e-9));
  }
}

TEST_F(DensityReference, PilotsAndBandwidthsMatchAConvergedSearch) {
  for (const auto& [key, rows] : by(reference("pilots_converged"), {"set", "group", "selector"})) {
    if (key[2] == "Hpi_2017") continue;
    const Sample sample(group(key[0], key[1]), Weights::focus);
    const Selection found = key[2] == "Hpi" ? plug_in(sample, 1) : smoothed_cross_validation(sample, 1);
    EXPECT_NEAR(found.pilot / rows[0].number("g4"), 1, 1e-9);
    EXPECT_LT(distance(found.bandwidth, rows[0].matrix()), 1e-4);
  }
}

TEST_F(DensityReference, DensitiesMatchAtPointsAndOnTheGrid) {
  for (const auto& [key, rows] : by(reference("kde_values"), {"set", "group"})) {
    const FociSet foci = group(key[0], key[1]);
    const Mask mask = grid(key[0]);
    std::vector<Vec3> places;
    for (const Record& row : rows) places.push_back(row.place());
    for (const std::string column : {"Hns", "Hpi", "Hscv", "Hpi_studyweighted"}) {
      const bool weighted = column.ends_with("weighted");
      if (rows[0].at("f_" + column) == "NA") continue;
      const Sample sample(foci, weighted ? Weights::experiment : Weights::focus);
      const Matrix3 h = bandwidth(key[0], key[1], weighted ? "Hpi" : column);
      const std::vector<double> exact = density_at(sample, h, places, 1);
      const std::vector<float> map = density_map(sample, h, mask, {}).values;
      const float peak = std::ranges::max(map);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double expected = rows[i].number("f_" + column);
        ASSERT_NEAR(exact[i], expected, 1e-10 * expected + 1e-307) << key[0] << key[1] << column;
        const auto [x, y, z] = mask.grid().to_mm.inverse()(places[i]);
        ASSERT_NEAR(map[*mask.find({static_cast<int>(x), static_cast<int>(y), static_cast<int>(z)})], expected,
                    1e-3 * peak);
      }
    }
  }
}

TEST_F(DensityReference, ContourLevelsVolumesAndMassesMatch) {
  for (const auto& entry : by(reference("contour_levels"), {"set", "group"})) {
    const auto& key = entry.first;
    const auto& rows = entry.second;
    KdeOptions options{.bandwidth = given(bandwidth(key[0], key[1], "Hpi")),
                       .weights = Weights::focus,
                       .contours{},
                       .inference{.permutations = 0}};
    for (const Record& row : rows) options.contours.push_back(row.number("cont"));
    const FociSet foci = group(key[0], key[1]);
    const Mask mask = grid(key[0]);
    const std::vector<Contour> contours = kde(foci, mask, options, {}).contours;
    // ks counts voxels on a grid whose kernels are cut shorter, which loses a few. So count the uncut density.
    std::vector<Vec3> centres;
    mask.for_each([&](std::uint32_t, const Int3& voxel) { centres.push_back(mask.grid().centre(voxel)); });
    const std::vector<double> exact = density_at(Sample(foci, Weights::focus), options.bandwidth.given, centres, 2);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      EXPECT_NEAR(contours[i].level / rows[i].number("level_exact"), 1, 1e-10);
      EXPECT_NEAR(contours[i].volume_mm3,
                  std::ranges::count_if(exact, [&](double f) { return f >= rows[i].number("level_exact"); }), 2);
      EXPECT_NEAR(contours[i].mass, rows[i].number("mass"), 1e-3);
    }
  }
}

TEST_F(DensityReference, TheLocalStatisticMatches) {
  for (const auto& [key, rows] : by(reference("local_test"), {"set", "group1", "group2"})) {
    const std::array groups{group(key[0], key[1]), group(key[0], key[2])};
    const std::array h{bandwidth(key[0], key[1], "Hpi"), bandwidth(key[0], key[2], "Hpi")};
    const LocalTestResult result = local_test(groups[0], groups[1], grid(key[0], 5), {{given(h[0]), given(h[1])}}, {});
    for (const Record& row : rows) {
      const auto at = [&](int i) {
        return density_at(Sample(groups.at(i), Weights::focus), h.at(i), std::vector<Vec3>{row.place()}, 1)[0];
      };
      const double z = result.z(at(0), at(1));
      ASSERT_NEAR(z * z, row.number("X2_exact"), 1e-8 * std::max(1.0, z * z));
      ASSERT_NEAR(two_sided_p(z), row.number("p_exact"), 1e-8);
    }
  }
}

TEST_F(DensityReference, HochbergsStepCountsAndRejectsWhatKsDoes) {
  for (const auto& [key, rows] : by(reference("volumes"), {"set", "selector", "denser", "than"})) {
    SCOPED_TRACE(key[0] + key[1] + key[2] + key[3]);
    const LocalTestResult result =
        local_test(group(key[0], key[2]), group(key[0], key[3]), grid(key[0]),
                   {{given(bandwidth(key[0], key[2], key[1])), given(bandwidth(key[0], key[3], key[1]))}}, {});
    EXPECT_EQ(result.tests, rows[0].number("voxels") - rows[0].number("empty_voxels"));
    double volume = 0;
    for (const Cluster& cluster : result.survivors.clusters) volume += cluster.sign > 0 ? cluster.voxels : 0;
    EXPECT_NEAR(volume, rows[0].number("hochberg_mm3"), 2);
  }
}

TEST_F(DensityReference, LeaveOutWidthsMatch) {
  for (const Record& row : reference("loo_width")) {
    for (const auto& [name, unit] :
         {std::pair<std::string, LeaveOut>("focus", LeaveOut::focus), {"study", LeaveOut::study}}) {
      const LeaveOutWidth found = leave_out_width(Sample(group("real", row.at("group")), Weights::experiment), unit, 2);
      EXPECT_NEAR(found.width, row.number("sigma_" + name), 1e-5);
      EXPECT_NEAR(found.cost, row.number("cost_" + name), 1e-6);
    }
  }
}

TEST_F(DensityReference, TheMixtureMatchesMclustFromItsStartAndIsNoWorseFromOurs) {
  FociSet all;
  std::vector<Gaussian> start;
  for (const char* name : {"op", "tri", "orb"}) {
    const FociSet own = group("separated", name);
    start.push_back(fit_mixture(Sample(own, Weights::focus), {.components = 1}, 1).mixture.gaussians()[0]);
    all.insert(all.end(), own.begin(), own.end());
  }
  for (Gaussian& gaussian : start) gaussian.weight = 1.0 / 3;
  const Sample sample(all, Weights::focus);
  Mixture mixture(start);
  const double score = mixture.improve(sample.columns(Matrix3::Identity()), 1e-12, 10000);
  EXPECT_GE(fit_mixture(sample, {.components = 3}, 2).score, score - 1e-9);
  for (const Record& row : reference("gmm")) {
    EXPECT_NEAR(150 * score, row.number("loglik"), 1e-4);
    const Gaussian nearest = std::ranges::min(
        mixture.gaussians(), {}, [&](const Gaussian& g) { return (g.mean - as_vector(row.place())).norm(); });
    EXPECT_NEAR(nearest.weight, row.number("weight"), 1e-4);
    EXPECT_LT((nearest.mean - as_vector(row.place())).norm(), 1e-4);
    EXPECT_LT(distance(nearest.covariance, row.matrix("s")), 1e-4);
  }
}

TEST_F(DensityReference, TheDefaultContrastFindsAllSixSeparatedDirectionsAndNoNullOne) {
  for (const auto& [a, b] : {std::pair("op", "tri"), std::pair("op", "orb"), std::pair("tri", "orb")}) {
    const auto signs = [&, first = a, second = b](const std::string& set) {
      std::set<int> found;
      const ContrastResult result =
          density_contrast(group(set, first), group(set, second), grid(set, 2),
                           {.shuffles{{.permutations = 999, .cluster_forming_p = 0.01}}}, {.threads = 2});
      for (const Cluster& cluster : result.test.inference.survivors->clusters) found.insert(cluster.sign);
      return found;
    };
    EXPECT_THAT(signs("separated"), ElementsAre(-1, 1)) << a << b;
    EXPECT_THAT(signs("same"), ElementsAre()) << a << b;
  }
}

}  // namespace
}  // namespace metavox::test
