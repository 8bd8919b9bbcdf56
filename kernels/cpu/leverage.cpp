#include "kernels/cpu/leverage.hpp"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/leverage.cpp"
#include <hwy/foreach_target.h>
// It needs the target that the line above sets.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, double_lanes> doubles;
constexpr int lanes = hn::MaxLanes(doubles);
using Doubles = hn::Vec<decltype(doubles)>;

double leverage_of(double* matrix, int side, int width, const float* row) {
  double* product = matrix + side * width;
  for (int column = 0; column < side; column += lanes) {
    Doubles even = hn::Load(doubles, matrix + column);
    Doubles odd = hn::Zero(doubles);
    for (int i = 1; i < side; ++i) {
      odd = hn::MulAdd(hn::Set(doubles, row[i - 1]), hn::Load(doubles, matrix + i * width + column), odd);
      std::swap(even, odd);
    }
    hn::Store(hn::Add(even, odd), doubles, product + column);
  }
  double leverage = product[0];
  for (int i = 1; i < side; ++i) leverage += row[i - 1] * product[i];
  return leverage;
}

void add_outer_product(double* matrix, int side, int width, double scale) {
  const double* product = matrix + side * width;
  for (int column = 0; column < side; column += lanes) {
    const Doubles scaled = hn::Mul(hn::Set(doubles, scale), hn::Load(doubles, product + column));
    for (int i = 0; i < side; ++i) {
      double* entries = matrix + i * width + column;
      hn::Store(hn::MulAdd(hn::Set(doubles, product[i]), scaled, hn::Load(doubles, entries)), doubles, entries);
    }
  }
}

HWY_INLINE Doubles leverages_in(const double* entries, int features, const double* point) {
  Doubles leverage = hn::Load(doubles, entries);
  for (int i = 1; i <= features; ++i) {
    const double* row = entries + triangle(i) * double_lanes;
    Doubles sum = hn::Load(doubles, row);
    for (int j = 1; j <= i; ++j)
      sum = hn::MulAdd(hn::Set(doubles, point[j]), hn::Load(doubles, row + j * double_lanes), sum);
    leverage = hn::MulAdd(hn::Set(doubles, point[i]), sum, leverage);
  }
  return leverage;
}

/// From any start but a constant, hn::Iota goes through the stack.
HWY_INLINE Doubles slots_from(std::size_t first) {
  return hn::Add(hn::Iota(doubles, 0), hn::Set(doubles, static_cast<double>(first)));
}

/// The logarithm of the row's weight, but for its prior, in the clusters from `first` on.
HWY_INLINE Doubles log_weights(Doubles leverage, const double* terms, std::size_t first,
                               const ClusterBank::Query& query) {
  const Doubles slots = slots_from(first);
  const auto is_own = hn::Eq(slots, hn::Set(doubles, query.own));
  Doubles base = hn::IfThenElse(is_own, hn::Set(doubles, query.without.base), hn::Load(doubles, terms));
  const Doubles power =
      hn::IfThenElse(is_own, hn::Set(doubles, query.without.power), hn::Load(doubles, terms + double_lanes));
  for (int face = 0; query.neighbours != nullptr && face < face_count; ++face) {
    const auto is_shared = hn::Eq(slots, hn::Set(doubles, (*query.neighbours)[face]));
    base = hn::Add(base, hn::IfThenElseZero(is_shared, hn::Set(doubles, query.spatial)));
  }
  const Doubles factor = hn::Add(hn::Set(doubles, 1), hn::IfThenElse(is_own, hn::Neg(leverage), leverage));
  return hn::MulAdd(power, hn::Log(doubles, hn::Max(factor, hn::Set(doubles, 1e-300))), base);
}

Slot draw_slot(const double* bank, std::size_t group_size, int features, const ClusterBank::Query& query,
               double* weights) {
  std::array<double, max_features + 1> point;
  for (int i = 0; i < features; ++i) point[i + 1] = query.row[i];
  const auto priors = [&](std::size_t first) HWY_ATTR {
    const auto is_own = hn::Eq(slots_from(first), hn::Set(doubles, query.own));
    return hn::Sub(hn::LoadU(doubles, query.priors + first), hn::IfThenElseZero(is_own, hn::Set(doubles, 1)));
  };
  const auto entries = [&](std::size_t first) {
    return bank + first / double_lanes * group_size + first % double_lanes;
  };
  // In a loop of their own, the logarithms of several vectors overlap.
  for (std::size_t first = 0; first < query.slots; first += lanes)
    hn::Store(leverages_in(entries(first), features, point.data()), doubles, weights + first);
  const Doubles least = hn::Set(doubles, -1e300);
  Doubles most = least;
  for (std::size_t first = 0; first < query.slots; first += lanes) {
    const double* terms = entries(first) + triangle(features + 1) * double_lanes;
    const Doubles own = hn::IfThenElse(hn::Gt(priors(first), hn::Zero(doubles)),
                                       log_weights(hn::Load(doubles, weights + first), terms, first, query), least);
    hn::Store(own, doubles, weights + first);
    most = hn::Max(most, own);
  }
  most = hn::MaxOfLanes(doubles, most);
  Doubles total = hn::Zero(doubles);
  for (std::size_t first = 0; first < query.slots; first += lanes) {
    // The floor keeps the products clear of subnormal numbers, which are slow.
    const Doubles gap = hn::Max(hn::Sub(hn::Load(doubles, weights + first), most), hn::Set(doubles, -200));
    const Doubles own = hn::Mul(priors(first), hn::Exp(doubles, gap));
    hn::Store(own, doubles, weights + first);
    total = hn::Add(total, own);
  }
  // The uniform number is at most 1 - 2^-33, so rounding never carries the sum past the last weight.
  const double target = query.uniform * hn::GetLane(hn::SumOfLanes(doubles, total));
  double sum = 0;
  unsigned slot = 0;
  for (std::size_t k = 0; k + 1 < query.slots; ++k) slot += (sum += weights[k]) < target ? 1 : 0;
  return static_cast<Slot>(slot);
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(leverage_of);
HWY_EXPORT(add_outer_product);
HWY_EXPORT(draw_slot);

InverseMoments::InverseMoments(int features)
    : side_(features + 1),
      width_(divide_up(side_, double_lanes) * double_lanes),
      values_(aligned_zeros<double>(std::size_t{1} * (side_ + 1) * width_)) {}

void InverseMoments::set(const double* inverse) {
  for (int i = 0; i < side_; ++i) {
    for (int j = 0; j <= i; ++j) values_[i * width_ + j] = values_[j * width_ + i] = *inverse++;
  }
}

double InverseMoments::leverage(const float* row) {
  return leverage_ = HWY_DYNAMIC_DISPATCH(leverage_of)(values_.get(), side_, width_, row);
}

void InverseMoments::change(double sign) {
  HWY_DYNAMIC_DISPATCH(add_outer_product)(values_.get(), side_, width_, -sign / (1 + sign * leverage_));
}

ClusterBank::ClusterBank(int features)
    : features_(features),
      group_size_(std::size_t{double_lanes} * (triangle(features + 1) + 2)),
      values_(aligned_zeros<double>((max_slots + 1) / double_lanes * group_size_)),
      weights_(aligned_zeros<double>(max_slots + 1)) {}

void ClusterBank::set(Slot slot, const InverseMoments& inverse, const Predictive& terms) {
  double* entry = &values_[slot / double_lanes * group_size_ + slot % double_lanes];
  const auto put = [&](double value) { *std::exchange(entry, entry + double_lanes) = value; };
  for (int i = 0; i <= features_; ++i) {
    for (int j = 0; j < i; ++j) put(2 * inverse.row(i)[j]);
    put(inverse.row(i)[i]);
  }
  put(terms.base);
  *entry = terms.power;
}

Slot ClusterBank::draw(const Query& query) {
  return HWY_DYNAMIC_DISPATCH(draw_slot)(values_.get(), group_size_, features_, query, weights_.get());
}

}  // namespace metavox
#endif
