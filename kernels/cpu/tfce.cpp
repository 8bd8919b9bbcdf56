#include "kernels/cpu/tfce.hpp"

#include <algorithm>
#include <utility>

#include "kernels/brick_layer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tfce.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/brick_vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

BrickLevels count_heights(BrickValues values, std::span<const float> heights) {
  const float max = keep_only(~BrickBits{0}, values.data());
  std::array<std::int32_t, brick_volume> counts{};
  for (const float height : heights) {
    if (height >= max) break;
    for (int i = 0; i < brick_volume; ++i) counts[i] += values[i] > height ? 1 : 0;
  }
  BrickLevels levels;
  for (int i = 0; i < brick_volume; ++i) levels[i] = static_cast<std::uint16_t>(counts[i]);
  return levels;
}

BrickBits raised_voxels(const BrickLevels& levels) {
  const hn::CappedTag<std::uint16_t, brick_volume / 2> d;
  BrickBits bits = 0;
  for (std::size_t i = 0; i < brick_volume; i += hn::Lanes(d)) {
    std::uint64_t own = 0;
    hn::StoreMaskBits(d, hn::Not(hn::Eq(hn::LoadU(d, &levels[i]), hn::Zero(d))), reinterpret_cast<std::uint8_t*>(&own));
    bits |= own << i;
  }
  return bits;
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(count_heights);
HWY_EXPORT(raised_voxels);

BrickLevels levels_of(const BrickValues& values, std::span<const float> heights) {
  return HWY_DYNAMIC_DISPATCH(count_heights)(values, heights);
}

TfceScan::TfceScan(const Int3& bricks, Connectivity connectivity, std::size_t levels)
    : bricks_(bricks),
      size_{brick_side * bricks[0] + 2, brick_side * bricks[1] + 2, brick_side * bricks[2] + 2},
      node_of_cell_(std::size_t{1} * size_[0] * size_[1] * size_[2]),
      cells_(levels + 1) {
  for (int i = 0; i < 27; ++i) {
    const Int3 step{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
    const auto apart = 3 - std::ranges::count(step, 0);
    if (apart > 0 && apart <= axes_apart(connectivity)) steps_.push_back(flat_index(step, size_));
  }
}

void TfceScan::add(std::uint32_t flat, const BrickLevels& levels) {
  const Int3 brick = from_flat_index(static_cast<int>(flat), bricks_);
  const int corner = cell_of({brick_side * brick[0], brick_side * brick[1], brick_side * brick[2]});
  for (BrickBits rest = HWY_DYNAMIC_DISPATCH(raised_voxels)(levels); rest != 0; rest &= rest - 1) {
    const int i = lowest_bit(rest);
    cells_[levels[i]].push_back(corner + flat_index({i & 3, i >> 2 & 3, i >> 4}, size_));
  }
}

std::uint32_t TfceScan::root(std::uint32_t node) {
  std::uint32_t top = node;
  while (up_[top] != top) top = up_[top];
  while (node != top) node = std::exchange(up_[node], top);
  return top;
}

std::uint32_t TfceScan::unite(std::uint32_t a, std::uint32_t b) {
  if (a == b || a == 0 || b == 0) return std::max(a, b);
  if (nodes_[a].size < nodes_[b].size) std::swap(a, b);
  nodes_[a].size += nodes_[b].size;
  nodes_[a].best = std::max(nodes_[a].best, nodes_[b].best);
  nodes_[b].merged_into = up_[b] = a;
  nodes_[b].at_merge = nodes_[a].sum;
  merged_.push_back(b);
  return a;
}

template <int Neighbours, class Joined>
void TfceScan::scan(Joined joined) {
  std::array<int, Neighbours> steps;
  std::copy_n(steps_.begin(), Neighbours, steps.begin());
  nodes_.assign(1, {});
  up_.assign(1, 0);
  roots_.clear();
  merged_.clear();
  for (int level = static_cast<int>(cells_.size()) - 1; level > 0; --level) {
    for (const std::uint32_t cell : cells_[level]) {
      std::uint32_t* own = &node_of_cell_[cell];
      // Most voxels have only one cluster around them, which takes no branch for each neighbour to see.
      std::uint32_t node = 0;
      std::uint32_t least = UINT32_MAX;
      for (const int step : steps) {
        const std::uint32_t other = up_[own[step]];
        node = std::max(node, other);
        least = std::min(least, other - 1);
      }
      if (node == 0) {
        node = nodes_.size();
        nodes_.emplace_back();
        up_.push_back(node);
        roots_.push_back(node);
      } else if (least + 1 != node || up_[node] != node) {
        node = 0;
        for (const int step : steps) node = unite(node, root(own[step]));
      }
      *own = node;
      ++nodes_[node].size;
      joined(cell, node);
    }
    std::erase_if(roots_, [&](std::uint32_t node) { return up_[node] != node; });
    for (const std::uint32_t node : roots_) {
      const std::uint64_t term = tfce_term(nodes_[node].size, level);
      nodes_[node].sum += term;
      nodes_[node].best += term;
    }
  }
  for (std::vector<std::uint32_t>& cells : cells_) cells.clear();
}

template <class Joined>
void TfceScan::scan_any(Joined joined) {
  steps_.size() == 6 ? scan<6>(joined) : steps_.size() == 18 ? scan<18>(joined) : scan<26>(joined);
}

std::uint64_t TfceScan::take_maximum() {
  scan_any([](std::uint32_t, std::uint32_t) {});
  std::ranges::fill(node_of_cell_, 0);
  return std::ranges::max(nodes_, {}, &Node::best).best;
}

std::vector<float> TfceScan::take_map(const Domain& domain) {
  // A voxel's total is its node's, less what the node had before the voxel joined.
  std::vector<std::uint64_t> before(node_of_cell_.size());
  scan_any([&](std::uint32_t cell, std::uint32_t node) { before[cell] = nodes_[node].sum; });
  std::ranges::reverse(merged_);
  for (const std::uint32_t node : merged_)
    nodes_[node].sum += nodes_[nodes_[node].merged_into].sum - nodes_[node].at_merge;
  std::vector<float> map(domain.voxels);
  for (const VoxelRun& run : domain.runs) {
    for (int i = 0, cell = cell_of({run.x, run.y, run.z}); i < run.length; ++i, ++cell)
      map[run.first + i] = plain_tfce(nodes_[node_of_cell_[cell]].sum - before[cell]);
  }
  std::ranges::fill(node_of_cell_, 0);
  return map;
}

std::vector<float> tfce_map(const Domain& domain, std::span<const float> values, std::span<const float> heights,
                            Connectivity connectivity) {
  const std::vector<std::uint32_t> live = domain.live_bricks();
  std::vector<BrickValues> bricks(live.size());
  for_each_live_voxel(domain,
                      [&](std::uint32_t voxel, std::uint32_t place, int i) { bricks[place][i] = values[voxel]; });
  TfceScan scan(domain.bricks, connectivity, heights.size());
  for (std::size_t place = 0; place < live.size(); ++place) scan.add(live[place], levels_of(bricks[place], heights));
  return scan.take_map(domain);
}

}  // namespace metavox
#endif
