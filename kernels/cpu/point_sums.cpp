#include "kernels/cpu/point_sums.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/point_leaves.hpp"
#include "kernels/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/point_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, 8>;
using Double = hn::Vec<Doubles>;
constexpr std::size_t double_lanes = hn::MaxLanes(Doubles());

HWY_INLINE Double all(double value) { return hn::Set(Doubles(), value); }
HWY_INLINE double total(Double sums) { return hn::GetLane(hn::SumOfLanes(Doubles(), sums)); }

/// exp(x), or zero where that is negligible beside 1 and would only make slow denormals.
HWY_INLINE Double exp_or_zero(Double x) {
  const Double least = all(-200);
  return hn::IfThenElseZero(hn::Gt(x, least), hn::Exp(Doubles(), hn::Max(x, least)));
}

struct Differences {
  HWY_INLINE Differences(const PointColumns& points, std::size_t first, const std::array<double, 3>& from) {
    for (int axis = 0; axis < 3; ++axis)
      z[axis] = hn::Sub(hn::LoadU(Doubles(), points.axis(axis) + first), all(from[axis]));
  }

  [[nodiscard]] HWY_INLINE Double squared_length() const {
    return hn::MulAdd(z[2], z[2], hn::MulAdd(z[1], z[1], hn::Mul(z[0], z[0])));
  }

  HWY_INLINE void products(Double* six) const {
    for (int a = 0; a < 3; ++a) {
      for (int b = a; b < 3; ++b) *six++ = hn::Mul(z[a], z[b]);
    }
  }

  Double z[3];
};

/// Sets each leaf's bound on its exponents, and returns the leaf with the highest.
std::size_t bound_leaves(const PointLeaves& leaves, const PointQuery& query, std::vector<double>& bounds) {
  const Doubles d;
  const std::size_t count = leaves.lows.size();
  bounds.resize(count + double_lanes);
  for (std::size_t i = 0; i < count; i += double_lanes) {
    Differences gap(leaves.lows, i, query.at);
    const Differences high(leaves.highs, i, query.at);
    for (int axis = 0; axis < 3; ++axis) gap.z[axis] = hn::Min(hn::Max(gap.z[axis], hn::Zero(d)), high.z[axis]);
    hn::StoreU(hn::MulAdd(all(-0.5), gap.squared_length(), hn::LoadU(d, leaves.lows.log_weights() + i)), d, &bounds[i]);
  }
  bounds.resize(count);
  return std::ranges::max_element(bounds) - bounds.begin();
}

void sum_gaussians(const PointLeaves& leaves, std::span<const PointQuery> queries, double* logs) {
  constexpr double negligible = 50;  // A million terms this far below the greatest add one rounding error.
  const Doubles d;
  std::vector<double> bounds;
  std::vector<double> kept(leaves.points.size());
  for (const PointQuery& query : queries) {
    const Double skip_first = all(static_cast<double>(query.skip_first));
    const Double skip_end = all(static_cast<double>(query.skip_end));
    const auto for_each_exponent = [&](std::size_t leaf, auto visit) HWY_ATTR {
      for (std::size_t i = leaf * PointLeaves::each; i < (leaf + 1) * PointLeaves::each; i += double_lanes) {
        const Double index = hn::LoadU(d, &leaves.indices[i]);
        const Double exponent = hn::MulAdd(all(-0.5), Differences(leaves.points, i, query.at).squared_length(),
                                           hn::LoadU(d, leaves.points.log_weights() + i));
        visit(hn::IfThenElse(hn::And(hn::Ge(index, skip_first), hn::Lt(index, skip_end)), all(PointLeaves::nothing),
                             exponent));
      }
    };
    Double greatest = all(PointLeaves::nothing);
    for_each_exponent(bound_leaves(leaves, query, bounds),
                      [&](Double exponent) HWY_ATTR { greatest = hn::Max(greatest, exponent); });
    const double least = hn::GetLane(hn::MaxOfLanes(d, greatest)) - negligible;
    std::size_t count = 0;
    for (std::size_t leaf = 0; leaf < bounds.size(); ++leaf) {
      if (bounds[leaf] < least) continue;
      for_each_exponent(leaf, [&](Double exponent) HWY_ATTR {
        greatest = hn::Max(greatest, exponent);
        hn::StoreU(exponent, d, &kept[count]);
        count += double_lanes;
      });
    }
    greatest = hn::MaxOfLanes(d, greatest);
    Double sum = hn::Zero(d);
    for (std::size_t i = 0; i < count; i += double_lanes)
      sum = hn::Add(sum, exp_or_zero(hn::Sub(hn::LoadU(d, &kept[i]), greatest)));
    *logs++ = hn::GetLane(greatest) + std::log(total(sum));
  }
}

/// Pairs each of points [first, end) with up to `partners` that follow it.
template <PairMoments::Kind Kind>
PairMoments sum_pairs(const PointColumns& points, std::size_t first, std::size_t end, std::size_t partners) {
  const Doubles d;
  Double zeroth = hn::Zero(d);
  Double lower[6];  // The second moments, or the radial ones.
  Double fourth[6][6];
  for (int a = 0; a < 6; ++a) {
    lower[a] = hn::Zero(d);
    for (int b = a; b < 6; ++b) fourth[a][b] = hn::Zero(d);
  }
  for (std::size_t i = first; i < end; ++i) {
    const std::array<double, 3> own{points.axis(0)[i], points.axis(1)[i], points.axis(2)[i]};
    for (std::size_t j = i + 1, last = std::min(points.size(), j + partners); j < last; j += double_lanes) {
      const Differences z(points, j, own);
      const Double q = z.squared_length();
      Double weight =
          hn::IfThenElseZero(hn::FirstN(d, std::min(double_lanes, last - j)), exp_or_zero(hn::Mul(all(-0.5), q)));
      zeroth = hn::Add(zeroth, weight);
      if constexpr (Kind == PairMoments::Kind::radial) {
        for (int power = 0; power < 3; ++power) lower[power] = hn::Add(lower[power], weight = hn::Mul(weight, q));
      } else {
        Double products[6];
        z.products(products);
#pragma GCC unroll 6
        for (int a = 0; a < 6; ++a) {
          const Double weighted = hn::Mul(weight, products[a]);
          lower[a] = hn::Add(lower[a], weighted);
#pragma GCC unroll 6
          for (int b = a; b < (Kind == PairMoments::Kind::fourth ? 6 : 0); ++b)
            fourth[a][b] = hn::MulAdd(weighted, products[b], fourth[a][b]);
        }
      }
    }
  }
  PairMoments moments{total(zeroth)};
  for (int a = 0; a < 6; ++a) {
    (Kind == PairMoments::Kind::radial && a < 3 ? moments.radial[a] : moments.second[a]) = total(lower[a]);
    for (int b = a; b < 6; ++b) moments.fourth[a][b] = moments.fourth[b][a] = total(fourth[a][b]);
  }
  return moments;
}

PairMoments sum_pairs_of_kind(const PointColumns& points, PairMoments::Kind kind, std::size_t first, std::size_t end,
                              std::size_t partners) {
  using Kind = PairMoments::Kind;
  constexpr std::array sums{sum_pairs<Kind::second>, sum_pairs<Kind::fourth>, sum_pairs<Kind::radial>};
  return sums.at(static_cast<std::size_t>(kind))(points, first, end, partners);
}

MixtureSums sum_mixture(const PointColumns& points, std::span<const MixtureComponent> components) {
  const Doubles d;
  constexpr std::size_t moments = 10;
  std::vector<double> shares(components.size() * double_lanes);
  std::vector<double> sums(components.size() * moments * double_lanes);
  Double log_likelihood = hn::Zero(d);
  for (std::size_t i = 0; i < points.size(); i += double_lanes) {
    const auto share = [&](std::size_t k) HWY_ATTR { return hn::LoadU(d, &shares[k * double_lanes]); };
    Double greatest = all(-1e300);
    for (std::size_t k = 0; k < components.size(); ++k) {
      const Differences x(points, i, components[k].mean);
      Double exponent = all(components[k].log_scale);
      for (const std::array<double, 3>& row : components[k].whitening) {
        const Double z = hn::MulAdd(all(row[2]), x.z[2], hn::MulAdd(all(row[1]), x.z[1], hn::Mul(all(row[0]), x.z[0])));
        exponent = hn::MulAdd(hn::Mul(all(-0.5), z), z, exponent);
      }
      hn::StoreU(exponent, d, &shares[k * double_lanes]);
      greatest = hn::Max(greatest, exponent);
    }
    Double density = hn::Zero(d);
    for (std::size_t k = 0; k < components.size(); ++k) {
      hn::StoreU(exp_or_zero(hn::Sub(share(k), greatest)), d, &shares[k * double_lanes]);
      density = hn::Add(density, share(k));
    }
    const Double weight = hn::IfThenElseZero(hn::FirstN(d, std::min(double_lanes, points.size() - i)),
                                             exp_or_zero(hn::LoadU(d, points.log_weights() + i)));
    log_likelihood = hn::MulAdd(weight, hn::Add(greatest, hn::Log(d, density)), log_likelihood);
    const Double scale = hn::Div(weight, density);
    for (std::size_t k = 0; k < components.size(); ++k) {
      const Differences x(points, i, components[k].mean);
      Double terms[moments] = {all(1), x.z[0], x.z[1], x.z[2]};
      x.products(terms + 4);
      const Double responsibility = hn::Mul(share(k), scale);
      for (std::size_t m = 0; m < moments; ++m) {
        double* sum = &sums[(k * moments + m) * double_lanes];
        hn::StoreU(hn::MulAdd(responsibility, terms[m], hn::LoadU(d, sum)), d, sum);
      }
    }
  }
  MixtureSums result{total(log_likelihood), {}};
  for (std::size_t k = 0; k < components.size(); ++k) {
    const auto sum = [&](std::size_t m)
                         HWY_ATTR { return total(hn::LoadU(d, &sums[(k * moments + m) * double_lanes])); };
    result.components.push_back({sum(0), {sum(1), sum(2), sum(3)}, {sum(4), sum(5), sum(6), sum(7), sum(8), sum(9)}});
  }
  return result;
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(sum_gaussians);
HWY_EXPORT(sum_pairs_of_kind);
HWY_EXPORT(sum_mixture);

namespace {

constexpr std::size_t points_per_task = 128;

}  // namespace

std::vector<double> log_gaussian_sums(const PointColumns& points, std::span<const PointQuery> queries, int threads) {
  if (points.size() == 0) return std::vector(queries.size(), PointLeaves::nothing);
  const PointLeaves leaves(points);
  std::vector<double> sums(queries.size());
  parallel_for(threads, (queries.size() + points_per_task - 1) / points_per_task, [&](std::size_t task, int) {
    const std::size_t first = task * points_per_task;
    HWY_DYNAMIC_DISPATCH(sum_gaussians)
    (leaves, queries.subspan(first, std::min(points_per_task, queries.size() - first)), &sums[first]);
  });
  return sums;
}

PairMoments pair_moments(const PointColumns& points, PairMoments::Kind kind, double max_pairs, int threads) {
  const auto n = static_cast<double>(points.size());
  const double partners = n * (n - 1) / 2 <= max_pairs ? n - 1 : std::ceil(max_pairs / n);
  std::vector<PairMoments> parts((points.size() + points_per_task - 1) / points_per_task);
  parallel_for(threads, parts.size(), [&](std::size_t task, int) {
    parts[task] = HWY_DYNAMIC_DISPATCH(sum_pairs_of_kind)(points, kind, task * points_per_task,
                                                          std::min(points.size(), (task + 1) * points_per_task),
                                                          static_cast<std::size_t>(partners));
  });
  const double scale = n * (n - 1) / std::max(1.0, partners * (n - (partners + 1) / 2));
  PairMoments sum{n};
  for (const PairMoments& part : parts) {
    sum.zeroth += scale * part.zeroth;
    for (int a = 0; a < 6; ++a) {
      sum.second[a] += scale * part.second[a];
      if (a < 3) sum.radial[a] += scale * part.radial[a];
      for (int b = 0; b < 6; ++b) sum.fourth[a][b] += scale * part.fourth[a][b];
    }
  }
  return sum;
}

MixtureSums mixture_sums(const PointColumns& points, std::span<const MixtureComponent> components) {
  return HWY_DYNAMIC_DISPATCH(sum_mixture)(points, components);
}

}  // namespace metavox
#endif
