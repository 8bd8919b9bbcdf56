#pragma once
// The scatter cases again, under one skewed kernel, with each experiment as a row.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "kernels/density_kernel.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {

struct DensityCase {
  explicit DensityCase(const ScatterCase::Recipe& recipe) : base(recipe) {
    // Voxels become deviations by a shear of each axis with the one before it, then a scaling.
    constexpr double shear = 0.5;
    const auto [a, b, c] = recipe.sigma;
    to_deviations = {{{1 / a, 0, 0}, {shear / a, 1 / b, 0}, {0, shear / b, 1 / c}}};
    kernel = make_density_kernel(to_deviations, {a, b * std::hypot(1, shear), c * std::hypot(1, shear, shear * shear)});
    for (const ShapedFocus& focus : base.foci) {
      const auto [x, y, z] = focus.position;
      foci.push_back({{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)},
                      1.0F / static_cast<float>(1 + foci.size() % 3)});
      row_of.push_back(focus.experiment);
    }
    observed.resize((recipe.experiments + 2) / 3);
    std::iota(observed.begin(), observed.end(), 0);
    chances.assign(recipe.experiments, static_cast<float>(observed.size()) / static_cast<float>(recipe.experiments));
  }

  [[nodiscard]] DensityGrid grid() const { return {base.domain, kernel}; }

  /// The float64 reference. With `cut`, kernels end where the back ends' do.
  [[nodiscard]] double density(const Int3& voxel, std::size_t focus, bool cut) const {
    double q = 0;
    for (const Double3& row : to_deviations) {
      double z = 0;
      for (int axis = 0; axis < 3; ++axis) z += row[axis] * (voxel[axis] - static_cast<double>(foci[focus].at[axis]));
      q += z * z;
    }
    return cut && q > 25 ? 0 : foci[focus].weight * std::exp(-q / 2);
  }

  /// Permutation i has fewer foci the greater i % 3, all shifted.
  [[nodiscard]] DensityNull maxima(bool prune = true) const {
    const auto draw = [this](std::uint64_t permutation, std::vector<DensityFocus>& out) {
      for (std::size_t i = 0; i < foci.size(); i += 1 + permutation % 3) {
        out.push_back(foci[i]);
        out.back().at[i % 3] += static_cast<float>(permutation % 5);
      }
    };
    return {grid(), draw, prune};
  }

  [[nodiscard]] DrawRows draw() const {
    return [this](std::uint64_t permutation, std::span<std::uint32_t> members) {
      std::vector<std::uint32_t> rows(chances.size());
      std::iota(rows.begin(), rows.end(), 0);
      std::ranges::shuffle(rows, std::mt19937_64(permutation));
      std::copy_n(rows.begin(), members.size(), members.begin());
    };
  }

  [[nodiscard]] TallyNull shuffles() const {
    return {base.domain,
            Shuffles{DensityRows{kernel, foci, row_of}, chances, observed, draw(), {0.5F, 0.3F}},
            {.pilots = 39, .mass_scale = 0x1p30}};
  }

  ScatterCase base;
  std::array<Double3, 3> to_deviations{};
  DensityKernel kernel{};
  std::vector<DensityFocus> foci;
  std::vector<std::uint32_t> row_of, observed;
  std::vector<float> chances;
};

struct TallyOutputs {
  TallyOutputs(const Backend& backend, const TallyNull& null, std::size_t permutations, std::size_t batch)
      : summaries(null.rule.sides * permutations) {
    const std::unique_ptr<TallyWorker> worker = backend.worker(null);
    for (std::size_t first = 0; first < permutations; first += batch)
      worker->run(first, std::span(summaries).subspan(null.rule.sides * first,
                                                      null.rule.sides * std::min(batch, permutations - first)));
    bricks = worker->take_bricks();
  }

  void expect_bits_of(const TallyOutputs& expected) const {
    EXPECT_EQ(summaries, expected.summaries);
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(bricks)), std::as_bytes(std::span(expected.bricks))));
  }

  std::vector<NullSummary> summaries;
  std::vector<TallyBrick> bricks;
};

/// All that a back end computes of a case.
struct DensityOutputs {
  DensityOutputs(const Backend& backend, const DensityCase& c, std::size_t permutations, std::size_t batch)
      : map(backend.density(c.grid(), c.foci)),
        maxima(permutations),
        shuffles(backend, c.shuffles(), permutations, batch) {
    const NullWorkers workers = backend.workers(c.maxima());
    for (std::size_t first = 0; first < permutations; first += batch)
      workers[0]->run(first, std::span(maxima).subspan(first, std::min(batch, permutations - first)));
  }

  std::vector<float> map;
  std::vector<NullSummary> maxima;
  TallyOutputs shuffles;
};

}  // namespace metavox::test
