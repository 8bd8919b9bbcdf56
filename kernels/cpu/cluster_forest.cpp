#include "kernels/cpu/cluster_forest.hpp"

#include <algorithm>

namespace metavox {

ClusterForest::ClusterForest(const Int3& bricks, const ClusterRule& rule)
    : bricks_(bricks), rule_(rule), first_piece_(std::size_t{1} * bricks[0] * bricks[1] * bricks[2], no_piece) {}

void ClusterForest::clear() {
  for (const Piece& piece : pieces_) first_piece_[piece.brick] = no_piece;
  pieces_.clear();
}

void append_pieces(const ClusterRule& rule, std::uint32_t brick, const float* values, BrickBits above,
                   std::vector<Piece>& pieces) {
  const auto first = static_cast<std::uint32_t>(pieces.size());
  const std::uint32_t count = count_pieces(above, rule.connectivity);
  pieces.resize(first + count);
  write_pieces(rule, brick, values, above, first, count, pieces.data());
}

void ClusterForest::add(std::uint32_t brick, const BrickValues& values, BrickBits above) {
  if (above == 0) return;
  first_piece_[brick] = pieces_.size();
  append_pieces(rule_, brick, values.data(), above, pieces_);
}

void ClusterForest::add(std::span<const Piece> pieces) {
  for (Piece piece : pieces) {
    piece.parent = pieces_.size();
    first_piece_[piece.brick] = std::min(first_piece_[piece.brick], piece.parent);
    pieces_.push_back(piece);
  }
}

void ClusterForest::summarize(NullSummary& summary) {
  for (const Piece& piece : join()) {
    summary.max_size = std::max(summary.max_size, piece.size);
    summary.max_mass = std::max(summary.max_mass, piece.mass);
  }
}

std::uint32_t ClusterForest::root(std::uint32_t index) {
  while (pieces_[index].parent != index) index = pieces_[index].parent = pieces_[pieces_[index].parent].parent;
  return index;
}

std::span<const Piece> ClusterForest::join() {
  for (std::uint32_t index = 0; index < pieces_.size(); ++index) {
    for_each_lower_neighbour(pieces_.data(), first_piece_.data(), bricks_, rule_.connectivity, index,
                             [&](std::uint32_t other) {
                               const std::uint32_t a = root(index);
                               const std::uint32_t b = root(other);
                               pieces_[std::max(a, b)].parent = std::min(a, b);
                             });
  }
  for (std::uint32_t index = 0; index < pieces_.size(); ++index) {
    Piece& piece = pieces_[index];
    piece.parent = root(index);
    if (piece.parent == index) continue;
    pieces_[piece.parent].size += piece.size;
    pieces_[piece.parent].mass += piece.mass;
  }
  return pieces_;
}

}  // namespace metavox
