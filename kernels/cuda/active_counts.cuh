#pragma once
// Counts of active rows. In a brick a row is one word, and a warp counts one list of rows in one brick.

#include <numeric>

#include "kernels/brick_layer.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/cuda/device_foci.cuh"
#include "kernels/cuda/experiment_rows.cuh"

namespace metavox::cuda {

struct WordsView {
  BrickList bricks;
  BrickBits* words;  ///< By brick of the list, then row.
  std::uint32_t rows;
  const BrickBits* brick_masks;
};

static __global__ void __launch_bounds__(brick_threads) row_words(NullView null, BatchView batch, WordsView view) {
  const std::uint32_t place = own_warp();
  if (place >= view.bricks.count || null.brick_masks[view.bricks.flat[place]] == 0) return;
  gather_experiments<SphereProfile>(null, batch, view.bricks.flat[place],
                                    [&](std::uint32_t row, const LanePair& values) {
                                      const BrickBits word = vote_brick(values[0] > 0, values[1] > 0);
                                      if (lane_id() == 0) view.words[std::size_t{place} * view.rows + row] = word;
                                    });
}

using LaneCounts = std::array<std::uint32_t, 2>;

/// Lanes fetch 32 members' words side by side. The warp calls seen(members so far, counts) after each.
template <class Seen>
__device__ LaneCounts count_members(const BrickBits* words, const std::uint32_t* members, std::uint32_t count,
                                    Seen seen) {
  LaneCounts counts{};
  for (std::uint32_t first = 0; first < count; first += warp_size) {
    const Atomic64 fetched = first + lane_id() < count ? words[members[first + lane_id()]] : 0;
    for (std::uint32_t i = 0; i < min(count - first, warp_size); ++i) {
      const Atomic64 own = __shfl_sync(whole_warp, fetched, i) >> lane_id();
      counts[0] += static_cast<std::uint32_t>(own & 1);
      counts[1] += static_cast<std::uint32_t>(own >> warp_size & 1);
      seen(first + i + 1, counts);
    }
  }
  return counts;
}

/// Writes counts[group][brick of the list]. Neighbouring warps share a brick, and so its words.
static __global__ void __launch_bounds__(brick_threads)
    count_groups(WordsView view, const std::uint32_t* members, const std::size_t* starts, std::uint32_t groups,
                 BrickCounts* counts) {
  const std::uint32_t place = own_warp() / groups;
  const std::uint32_t group = own_warp() % groups;
  if (place >= view.bricks.count || view.brick_masks[view.bricks.flat[place]] == 0) return;
  const LaneCounts own = count_members(view.words + std::size_t{place} * view.rows, members + starts[group],
                                       static_cast<std::uint32_t>(starts[group + 1] - starts[group]),
                                       [](std::uint32_t, const LaneCounts&) {});
  BrickCounts& out = counts[std::size_t{group} * view.bricks.count + place];
  out[lane_id()] = own[0];
  out[lane_id() + warp_size] = own[1];
}

struct OrdersView {
  const std::uint32_t* orders;  ///< By permutation, `longest` rows each.
  const std::uint32_t* sizes;
  std::uint32_t permutations, size_count, longest;
  NullSummary* summaries;
};

static __global__ void __launch_bounds__(brick_threads) running_maxima(WordsView view, OrdersView batch) {
  const std::uint32_t place = own_warp() / batch.permutations;
  const std::size_t permutation = own_warp() % batch.permutations;
  if (place >= view.bricks.count) return;
  std::uint32_t next = 0;
  count_members(view.words + std::size_t{place} * view.rows, batch.orders + permutation * batch.longest, batch.longest,
                [&](std::uint32_t done, const LaneCounts& counts) {
                  if (done != batch.sizes[next]) return;
                  raise_maximum(&batch.summaries[permutation * batch.size_count + next++].max_value,
                                static_cast<float>(max(counts[0], counts[1])));
                });
}

class DeviceWords {
 public:
  explicit DeviceWords(const ActiveRows& rows) : foci_(rows.domain, rows.kernels), rows_(rows.kernels.experiments()) {
    foci_.stay_at(rows.kernels.home);
  }

  [[nodiscard]] std::size_t bytes_each() const { return rows_ * sizeof(BrickBits); }

  WordsView of(std::span<const std::uint32_t> bricks) {
    listed_.upload(bricks);
    words_.fill_bytes(0, bricks.size() * rows_);
    const WordsView view{
        {listed_.data(), static_cast<std::uint32_t>(bricks.size())}, words_.data(), rows_, foci_.view().brick_masks};
    launch_warps(row_words, bricks.size(), foci_.view(), foci_.batch(), view);
    return view;
  }

  void release() { release_all(listed_, words_); }

 private:
  DeviceFoci foci_;
  std::uint32_t rows_;
  DeviceArray<std::uint32_t> listed_;
  DeviceArray<BrickBits> words_;
};

inline void count_in_layers(const ActiveRows& rows, std::span<const std::span<const std::uint32_t>> groups,
                            std::span<std::uint32_t> counts) {
  const Domain& domain = rows.domain;
  DeviceWords words(rows);
  std::vector<std::uint32_t> joined;
  std::vector<std::size_t> offsets{0};
  for (const auto group : groups) {
    joined.insert(joined.end(), group.begin(), group.end());
    offsets.push_back(joined.size());
  }
  const DeviceArray<std::uint32_t> members(joined);
  const DeviceArray<std::size_t> starts(offsets);
  DeviceArray<BrickCounts> computed;
  std::vector<BrickCounts> fetched;
  const std::size_t layer = BrickLayer(domain, 0).size();
  const auto run_slab = [&](std::size_t first, std::size_t layers) {
    std::vector<std::uint32_t> bricks(layers * layer);
    std::iota(bricks.begin(), bricks.end(), first * layer);
    computed.fill_bytes(0, groups.size() * bricks.size());
    launch_warps(count_groups, groups.size() * bricks.size(), words.of(bricks), members.data(), starts.data(),
                 static_cast<std::uint32_t>(groups.size()), computed.data());
    fetched.resize(groups.size() * bricks.size());
    computed.download(fetched);
    parallel_for(rows.threads, groups.size(), [&](std::size_t group, int) {
      for (std::size_t z = 0; z < layers; ++z) {
        BrickLayer(domain, static_cast<int>(first + z))
            .copy(&fetched[group * bricks.size() + z * layer], counts.subspan(group * domain.voxels, domain.voxels));
      }
    });
    return true;
  };
  // The host holds a slab's counts too.
  std::size_t most = memory_budget() / 4 / (layer * (words.bytes_each() + groups.size() * sizeof(BrickCounts)));
  in_parts(domain.bricks[2], most, run_slab, [&] { release_all(words, computed); });
}

class ResampleWorker final : public NullWorker {
 public:
  ResampleWorker(const ResampleNull& null, const Device& device)
      : null_(null),
        device_(device),
        words_(null.rows),
        live_(null.rows.domain.live_bricks()),
        sizes_(null.sizes),
        max_chunk_(std::min<std::size_t>(memory_budget() / 2 / words_.bytes_each(), 1 << 20)),
        max_batch_(std::clamp<std::size_t>((1 << 22) / null.sizes.back(), 16, 1024)) {}

  [[nodiscard]] std::size_t min_batch() const override { return max_batch_; }
  [[nodiscard]] std::size_t summaries_each() const override { return null_.sizes.size(); }

  void run(std::uint64_t first, std::span<NullSummary> summaries) override {
    device_.select();
    const std::size_t each = summaries_each();
    const std::uint32_t longest = null_.sizes.back();
    const auto run_batch = [&](std::size_t start, std::size_t count) {
      std::vector<std::uint32_t> orders(count * longest);
      for (std::size_t i = 0; i < count; ++i)
        null_.draw(first + start + i, std::span(orders).subspan(i * longest, longest));
      orders_.upload(orders);
      summaries_.fill_bytes(0, count * each);
      const OrdersView batch{
          orders_.data(), sizes_.data(),    static_cast<std::uint32_t>(count), static_cast<std::uint32_t>(each),
          longest,        summaries_.data()};
      const auto run_chunk = [&](std::size_t place, std::size_t bricks) {
        launch_warps(running_maxima, bricks * count, words_.of(std::span(live_).subspan(place, bricks)), batch);
        return true;
      };
      in_parts(live_.size(), max_chunk_, run_chunk, [&] { words_.release(); });
      summaries_.download(summaries.subspan(start * each, count * each));
      return true;
    };
    in_parts(summaries.size() / each, max_batch_, run_batch, [&] { release_all(words_, orders_, summaries_); });
  }

 private:
  ResampleNull null_;
  Device device_;
  DeviceWords words_;
  std::vector<std::uint32_t> live_;
  DeviceArray<std::uint32_t> sizes_, orders_;
  DeviceArray<NullSummary> summaries_;
  std::size_t max_chunk_, max_batch_;
};

}  // namespace metavox::cuda
