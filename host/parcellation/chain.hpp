#pragma once

#include "host/parcellation/partition.hpp"
#include "kernels/backend.hpp"

namespace metavox {

/// Which steps a sweep takes. A step that comes every 0 sweeps never does.
struct Schedule {
  /// All steps of the collapsed sampler, in every sweep.
  static Schedule collapsed(std::size_t split_merges) { return {1, 1, split_merges}; }

  /// Serial steps come so seldom that they take less time than a GPU's sweeps between them.
  static Schedule blocked(std::size_t rows, std::size_t split_merges);

  std::size_t gibbs_every = 1;
  std::size_t clusters_every = 1;  ///< The steps that move whole clusters: splits, merges and relabelling.
  std::size_t split_merges = 5;
};

/// One Markov chain. It is a pure function of the model, the start, the schedule, the seed and its number.
class Chain {
 public:
  /// With a back end, each sweep begins with a blocked draw of all rows there.
  Chain(const MixtureModel& model, std::vector<Slot> start, const Schedule& schedule, std::uint64_t seed,
        std::uint32_t number, const Backend* backend = nullptr);

  void sweep();

  /// Its labels may be stale, unlike these.
  [[nodiscard]] const Partition& state() const { return state_; }
  [[nodiscard]] std::span<const Slot> labels();

 private:
  Partition state_;
  Schedule schedule_;
  std::uint64_t seed_;
  std::uint32_t number_, sweeps_ = 0;
  ClusterBank bank_;
  std::unique_ptr<BlockedSampler> sampler_;
  std::vector<float> components_;
};

/// The uses of random numbers, which each have their own for every chain and sweep.
enum class ChainStream : std::uint64_t { steps, rows, start };

inline SweepKey key_of(std::uint64_t seed, ChainStream use, std::uint32_t chain, std::uint32_t sweep = 0) {
  return {seed, static_cast<std::uint64_t>(use) << 60 | std::uint64_t{chain} << 32 | sweep,
          static_cast<std::uint32_t>(Stream::parcels)};
}

inline Random random_of(const SweepKey& key) { return {key.seed, Stream::parcels, key.index}; }

}  // namespace metavox
