#include "kernels/cpu/pruned_search.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace metavox {

PrunedSearch::PrunedSearch(const RelocationNull& null, const SplinePlan& plan)
    : domain_(null.domain),
      rule_(null.rule),
      unweighed_{.connectivity = null.rule.connectivity},
      index_(null.domain, null.kernels),
      bound_(plan, null.domain, null.kernels),
      forest_(null.domain.bricks, null.rule) {}

template <class Visit>
void PrunedSearch::for_each_above(float cut, Visit visit) {
  alignas(64) BrickValues bound;
  for (const Int3& brick : bound_.screen(cut)) {
    const auto flat = static_cast<std::uint32_t>(flat_index(brick, domain_.bricks));
    const float peak = bound_.evaluate(brick, domain_.brick_masks[flat], bound);
    if (peak > cut) visit(flat, bound, voxels_above(bound, cut), peak);
  }
}

NullSummary PrunedSearch::summarize(std::span<const Int3> voxels) {
  best_ = {};
  index_.place(0, voxels);
  bound_.place(voxels);
  cluster_the_bound();
  for (const Cluster& cluster : clusters_) measure(cluster);
  raise_maximum();

  // When nothing passes the threshold, the maximum lies lower down.
  constexpr int max_searches = 16;
  float cut = rule_.threshold;
  for (int search = 1; best_.max_value < cut; ++search) {
    cut = std::max(best_.max_value, search < max_searches ? 0.8F * cut : 0);
    candidates_.clear();
    for_each_above(cut, [&](std::uint32_t brick, const BrickValues&, BrickBits above, float peak) {
      candidates_.push_back({brick, above, peak});
    });
    raise_maximum();
  }
  return best_;
}

void PrunedSearch::cluster_the_bound() {
  pieces_.clear();
  candidates_.clear();
  for_each_above(rule_.threshold, [&](std::uint32_t brick, const BrickValues& bound, BrickBits above, float peak) {
    append_pieces(unweighed_, brick, bound.data(), above, pieces_);
    for (const Piece& piece : std::span(pieces_).subspan(candidates_.size())) {
      // No statistic exceeds its value.
      double excess = 0;
      for (BrickBits rest = piece.voxels; rest != 0; rest &= rest - 1)
        excess += static_cast<double>(bound[lowest_bit(rest)]) - rule_.threshold;
      candidates_.push_back({brick, piece.voxels, peak, excess * rule_.mass_scale});
    }
  });

  forest_.clear();
  forest_.add(pieces_);
  clusters_.assign(pieces_.size(), {});
  for (std::uint32_t i = 0; const Piece& piece : forest_.join()) {
    Cluster& cluster = clusters_[piece.parent];
    Candidate& own = candidates_[i];
    cluster.extent.size += count_bits(own.voxels);
    cluster.extent.mass += own.mass;
    if (cluster.first != no_piece && candidates_[cluster.first].brick == own.brick) {
      // A forest takes each brick once.
      candidates_[cluster.first].voxels |= own.voxels;
      candidates_[cluster.first].mass += own.mass;
      own.peak = 0;
    } else {
      own.next = std::exchange(cluster.first, i);
    }
    ++i;
  }
  std::erase_if(clusters_, [](const Cluster& cluster) { return cluster.first == no_piece; });
  std::ranges::sort(clusters_, std::greater(),
                    [](const Cluster& cluster) { return std::pair(cluster.extent.mass, cluster.extent.size); });
}

bool PrunedSearch::may_win(const Extent& extent) const {
  return extent.size > best_.max_size || extent.mass > static_cast<double>(best_.max_mass);
}

void PrunedSearch::measure(const Cluster& cluster) {
  Extent left = cluster.extent;
  if (!may_win(left)) return;
  order_.clear();
  for (std::uint32_t i = cluster.first; i != no_piece; i = candidates_[i].next) order_.push_back(i);
  std::ranges::sort(order_, std::greater(), [&](std::uint32_t i) { return candidates_[i].mass; });
  forest_.clear();
  for (const std::uint32_t i : order_) {
    Candidate& candidate = candidates_[i];
    pieces_.clear();
    if (evaluate(candidate.brick, candidate.voxels))
      append_pieces(rule_, candidate.brick, field_.values().data(), voxels_above(field_.values(), rule_.threshold),
                    pieces_);
    forest_.add(pieces_);
    candidate.peak = 0;
    left.size -= count_bits(candidate.voxels);
    left.mass -= candidate.mass;
    for (const Piece& piece : pieces_) {
      left.size += piece.size;
      left.mass += static_cast<double>(piece.mass);
    }
    if (i != order_.back() && !may_win(left)) return;
  }
  forest_.summarize(best_);
}

void PrunedSearch::raise_maximum() {
  std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.peak <= best_.max_value; });
  std::ranges::sort(candidates_, std::greater(), &Candidate::peak);
  alignas(64) BrickValues bound;
  for (const Candidate& candidate : candidates_) {
    if (candidate.peak <= best_.max_value) break;
    bound_.evaluate(from_flat_index(static_cast<int>(candidate.brick), domain_.bricks), candidate.voxels, bound);
    evaluate(candidate.brick, voxels_above(bound, best_.max_value));
  }
}

bool PrunedSearch::evaluate(std::uint32_t brick, BrickBits voxels) {
  if (!field_.evaluate(index_, from_flat_index(static_cast<int>(brick), domain_.bricks), voxels)) return false;
  best_.max_value = std::max(best_.max_value, field_.max());
  return true;
}

}  // namespace metavox
