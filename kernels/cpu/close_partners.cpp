#include "kernels/cpu/close_partners.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/close_partners.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Each lane is a focus, and keeps the least of 128 * distance + lag.
void find_lags(const std::int16_t* x, const std::int16_t* y, const std::int16_t* z,
               std::span<const std::int16_t> earlier, std::int16_t* lags) {
  const hn::CappedTag<std::int16_t, 32> d;
  constexpr int shift = 7;
  static_assert(ClosePartners::max_lag == (1 << shift) - 1);
  const auto too_far = hn::Set(d, ClosePartners::max_distance + 1);
  for (std::size_t i = 0; i < earlier.size(); i += hn::Lanes(d)) {
    const auto allowed = hn::LoadU(d, &earlier[i]);
    const auto own_x = hn::LoadU(d, x + i);
    const auto own_y = hn::LoadU(d, y + i);
    const auto own_z = hn::LoadU(d, z + i);
    auto best = hn::ShiftLeft<shift>(too_far);
    auto lag = hn::Zero(d);
    for (int back = 1; !hn::AllFalse(d, hn::Gt(allowed, lag)); ++back) {
      const auto apart = [&](auto own, const std::int16_t* all)
                             HWY_ATTR { return hn::Abs(hn::Sub(own, hn::LoadU(d, all + i - back))); };
      const auto distance = hn::SaturatedAdd(hn::SaturatedAdd(apart(own_x, x), apart(own_y, y)), apart(own_z, z));
      const auto limited = hn::IfThenElse(hn::Gt(allowed, lag), hn::Min(distance, too_far), too_far);
      lag = hn::Add(lag, hn::Set(d, 1));
      best = hn::Min(best, hn::Or(hn::ShiftLeft<shift>(limited), lag));
    }
    hn::StoreU(hn::And(best, hn::Set(d, ClosePartners::max_lag)), d, lags + i);
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(find_lags);

ClosePartners::ClosePartners(std::span<const FocusKernel> foci)
    : earlier_(32 * divide_up<std::size_t>(foci.size(), 32)), lags_(earlier_.size()) {
  for (std::size_t i = 1; i < foci.size(); ++i) {
    if (foci[i].experiment == foci[i - 1].experiment)
      earlier_[i] = static_cast<std::int16_t>(std::min(earlier_[i - 1] + 1, max_lag));
  }
  for (std::vector<std::int16_t>& axis : cells_) axis.resize(max_lag + earlier_.size());
}

std::span<const std::int16_t> ClosePartners::find() {
  HWY_DYNAMIC_DISPATCH(find_lags)(cells(0), cells(1), cells(2), earlier_, lags_.data());
  return lags_;
}

}  // namespace metavox
#endif
