#include "host/text/segregation.hpp"

#include <mutex>

#include "host/errors.hpp"
#include "host/factor/factorize.hpp"
#include "host/factor/related.hpp"
#include "host/indices.hpp"
#include "host/inference/blocks.hpp"
#include "host/inference/fdr.hpp"
#include "host/strings.hpp"
#include "host/text/separation.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

using Indices = std::vector<std::uint32_t>;

/// The papers with a focus in a region, and those foci.
struct Reports {
  Indices papers;
  std::vector<std::vector<Vec3>> foci;
};

Reports reports_in(const Term& region, const FociSet& papers, bool mirror) {
  Reports reports;
  std::size_t first = 0;
  for (std::uint32_t paper = 0; const std::uint32_t number : region.members) {
    while (number >= first + papers[paper].foci.size()) first += papers[paper++].foci.size();
    if (reports.papers.empty() || reports.papers.back() != paper) {
      reports.papers.push_back(paper);
      reports.foci.emplace_back();
    }
    Vec3& mm = reports.foci.back().emplace_back(papers[paper].foci[number - first]);
    if (mirror) mm[0] = std::abs(mm[0]);
  }
  return reports;
}

/// Adds the clusters of every level, and their pairs. Returns each cluster's members.
std::vector<Indices> cluster_by_words(Segregation& region, const Bag& bag, const SegregationOptions& options,
                                      int threads) {
  constexpr std::size_t words_shown = 5;
  const Workspace space({.threads = threads}, 0);
  const Operator matrix = sparse_operator(space, bag.values);
  std::vector<Indices> members;
  for (std::size_t level = 2; level <= std::min(options.components, matrix.rows / options.min_cluster); ++level) {
    std::optional<Factors> factors;
    try {
      factors = factorize(space, matrix, {FactorMethod::nmf, {.components = level, .seed = options.seed}});
    } catch (const InputError&) {
      break;  // The words have no higher rank.
    }
    region.converged &= factors->converged;
    const Indices winners = factors->loadings.winners();
    const std::size_t first = members.size();
    for (std::size_t number = 1; number <= level; ++number) {
      Indices own;
      for (std::uint32_t paper = 0; paper < winners.size(); ++paper) {
        if (winners[paper] == number) own.push_back(paper);
      }
      if (own.size() < options.min_cluster) continue;
      const std::span<const float> weights = factors->model.components[number - 1];
      std::vector<std::string> words;
      for (const std::uint32_t word : greatest(weights, words_shown, [&](std::size_t i) { return weights[i] > 0; }))
        words.push_back(bag.words[word].name);
      for (std::size_t other = first; other < members.size(); ++other)
        region.pairs.push_back({other, members.size(), 0, 0, 1, 1});
      region.clusters.push_back({level, number, own.size(), 0, {}, join(words, ", ")});
      members.push_back(std::move(own));
    }
  }
  return members;
}

double share_at_least(double observed, std::size_t count, const std::function<double(std::size_t)>& value) {
  std::size_t as_large = 0;
  // A shuffle that only reorders a sum is a tie.
  for (std::size_t i = 0; i < count; ++i) as_large += value(i) >= observed * (1 - 1e-6) ? 1 : 0;
  return static_cast<double>(as_large) / static_cast<double>(count);
}

/// Whole papers trade their foci, within blocks that report about as many.
class PlaceShuffles {
 public:
  PlaceShuffles(const Reports& reports, std::vector<Indices> members, const SegregationOptions& options, int threads)
      : reports_(reports),
        members_(std::move(members)),
        options_(options),
        threads_(threads),
        blocks_(sizes_of(reports), {}, options.block_size) {
    for (const std::vector<Vec3>& foci : reports.foci) moments_.emplace_back(foci);
    std::vector<Indices> clusters_of(reports.papers.size());
    for (std::uint32_t cluster = 0; cluster < members_.size(); ++cluster) {
      for (const std::uint32_t paper : members_[cluster]) clusters_of[paper].push_back(cluster);
    }
    for (std::uint32_t paper = 0; paper < clusters_of.size(); ++paper) cells_[clusters_of[paper]].push_back(paper);
  }

  void test_means(Segregation& region) const {
    const std::vector<Moments> observed = sums_in(0);
    for (std::size_t i = 0; i < observed.size(); ++i) {
      region.clusters[i].foci = static_cast<std::size_t>(observed[i].count());
      region.clusters[i].centre = as_array(observed[i].mean());
    }
    const std::size_t draws = 1 + options_.permutations;
    Eigen::MatrixXf t2(region.pairs.size(), draws);
    Team(threads_).for_parts(draws, 64, [&](std::size_t first, std::size_t count, int) {
      for (std::size_t draw = first; draw < first + count; ++draw) {
        const std::vector<Moments> sums = sums_in(draw);
        for (std::size_t i = 0; const ClusterPair& pair : region.pairs)
          t2(i++, draw) = static_cast<float>(hotelling_t2(sums[pair.a], sums[pair.b]));
      }
    });
    // Pairs whose papers have more foci have a larger T² by chance, so each is measured against its own mean.
    const Eigen::VectorXf scales = inverses(t2.cast<double>().rowwise().mean()).cast<float>();
    const Eigen::VectorXf maxima = (scales.asDiagonal() * t2).colwise().maxCoeff();
    for (std::size_t i = 0; i < region.pairs.size(); ++i) {
      ClusterPair& pair = region.pairs[i];
      pair.t2 = hotelling_t2(observed[pair.a], observed[pair.b]);
      pair.excess = scales[i] * t2(i, 0);
      pair.p = share_at_least(t2(i, 0), draws, [&](std::size_t draw) { return t2(i, draw); });
      pair.p_fwe = share_at_least(pair.excess, draws, [&](std::size_t draw) { return maxima[draw]; });
    }
    std::ranges::stable_sort(region.pairs, std::greater(), &ClusterPair::excess);
  }

  void test_peeled_centres(Segregation& region) const {
    std::vector<double> distances(1 + options_.peelings);
    parallel_for(threads_, distances.size(), [&](std::size_t draw, int) {
      const Indices partners = partners_in(draw);
      const auto centre_of = [&](std::size_t cluster) {
        std::vector<Vec3> foci;
        for (const std::uint32_t paper : members_[cluster])
          std::ranges::copy(reports_.foci[partners[paper]], std::back_inserter(foci));
        return peeled_centre(std::move(foci));
      };
      const std::array centres{centre_of(region.pairs[0].a), centre_of(region.pairs[0].b)};
      distances[draw] = squared_distance(centres[0], centres[1]);
      if (draw == 0) region.peeled = centres;
    });
    region.peeled_p = share_at_least(distances[0], distances.size(), [&](std::size_t draw) { return distances[draw]; });
  }

 private:
  static std::vector<double> sizes_of(const Reports& reports) {
    std::vector<double> sizes;
    sizes.reserve(reports.foci.size());
    for (const std::vector<Vec3>& foci : reports.foci) sizes.push_back(static_cast<double>(foci.size()));
    return sizes;
  }

  /// Draw 0 is the data.
  [[nodiscard]] Indices partners_in(std::size_t draw) const {
    if (draw > 0) return blocks_.partners(options_.seed, draw - 1);
    return count_to(moments_.size());
  }

  [[nodiscard]] std::vector<Moments> sums_in(std::size_t draw) const {
    const Indices partners = partners_in(draw);
    std::vector<Moments> sums(members_.size());
    for (const auto& [clusters, papers] : cells_) {
      Moments cell;
      for (const std::uint32_t paper : papers) cell += moments_[partners[paper]];
      for (const std::uint32_t cluster : clusters) sums[cluster] += cell;
    }
    return sums;
  }

  const Reports& reports_;
  std::vector<Indices> members_;
  const SegregationOptions& options_;
  int threads_;
  LabelBlocks blocks_;
  std::vector<Moments> moments_;
  std::map<Indices, Indices> cells_;  ///< Papers by their clusters at all levels, so that one pass serves every level.
};

Segregation segregation_in(const Term& own, const FociSet& papers, const Bag& counts, const SegregationOptions& options,
                           int threads) {
  const Reports reports = reports_in(own, papers, options.mirror);
  Segregation region{own.name, reports.papers.size(), own.members.size()};
  if (region.papers < 2 * options.min_cluster) return region;
  std::vector<Indices> members =
      cluster_by_words(region, weighted(counts, options.words, reports.papers), options, threads);
  if (region.pairs.empty()) return region;
  const PlaceShuffles shuffles(reports, std::move(members), options, threads);
  shuffles.test_means(region);
  shuffles.test_peeled_centres(region);
  return region;
}

}  // namespace

std::vector<Segregation> segregate(const FociSet& papers, const Bag& counts, std::span<const Term> regions,
                                   const SegregationOptions& options, const Resources& resources) {
  std::vector<Segregation> results(regions.size());
  const int threads_each = std::max<int>(1, resources.threads / regions.size());
  std::mutex mutex;
  std::size_t done = 0;
  resources.progress("Regions", 0, regions.size());
  parallel_for(resources.threads, regions.size(), [&](std::size_t i, int) {
    results[i] = segregation_in(regions[i], papers, counts, options, threads_each);
    const std::scoped_lock lock(mutex);
    resources.progress("Regions", ++done, regions.size());
  });
  std::ranges::stable_sort(results, {}, [](const Segregation& region) {
    return region.pairs.empty() ? std::pair(2.0, 0.0) : std::pair(region.pairs[0].p_fwe, -region.pairs[0].excess);
  });
  std::vector<float> log_p;
  for (const Segregation& region : results) {
    if (!region.pairs.empty()) log_p.push_back(static_cast<float>(std::log(region.pairs[0].p_fwe)));
  }
  adjust_for_fdr(log_p, log_p.size(), false);
  for (std::size_t i = 0; i < log_p.size(); ++i) results[i].p_fdr = std::exp(log_p[i]);
  return results;
}

}  // namespace metavox
