#pragma once
// The methods. Each refers to its views and to `grams`, which must outlive it, and lists its parameters in the order
// that it walks through them.

#include "host/learning/method.hpp"
#include "host/learning/subgraphs.hpp"

namespace metavox::learning {

using Views = std::span<const View>;
using Values = std::vector<double>;

enum class Kernel { linear, gaussian };

/// On all views side by side. With `counts`, on only so many features, by their F.
Method linear_svm(Views views, const Grams& grams, const Values& costs, Scale scale, const Values& counts = {});

/// The support tensor machine: linear, with a weight tensor of rank one.
Method tensor_machine(const View& view, const Grams& grams, const Values& costs);

/// The CP components of each subject, each with its columns end to end, and all of one length within a component.
View subject_components(const View& view, std::size_t rank, int threads);

/// The sum of those components, as a tensor again.
View reconstructions(const View& components, std::span<const std::size_t> shape);

/// DuSK, on a view for each rank: of components for the Gaussian kernel, and of reconstructions for the linear one.
/// Sigmas are in units of one over the median squared distance.
Method dusk(Views by_rank, const Grams& grams, const Values& ranks, Kernel kernel, const Values& sigmas,
            const Values& costs);

/// A linear kernel for each view, of the features whose t-test passes, and a mixture of those kernels.
Method multi_kernel_svm(Views views, const Grams& grams, const Values& p_values, const Values& costs);

struct SubgraphGrid {
  SubgraphOptions options;
  Values supports, phis, counts;
};
Method subgraph_svm(const View& probabilities, const Grams& grams, const SubgraphGrid& grid, const Values& costs);

struct KernelWeights {
  Values weights;
  Values direction;   ///< u = (I + K / lambda)^-1 h
  Values objectives;  ///< h'u in each round.
};

/// By the kernel discriminant criterion, on the kernels' first rows, whose labels are 0 and 1.
KernelWeights learn_kernel_weights(std::span<const Small> kernels, std::span<const int> labels, double lambda);

struct FusionGrid {
  std::vector<Kernel> kernels;  ///< For each view. Only numbers may have a Gaussian one.
  Values sigmas, lambdas;       ///< Without lambdas, the kernels are averaged.
};
Method fusion(Views views, const Grams& grams, const FusionGrid& grid, const Values& costs);

enum class Elimination { rank_one, vector, tensor };
enum class FinalRule { linear, product };

struct MultiviewGrid {
  Values shares;  ///< Of each view's features that are kept.
  std::vector<FinalRule> rules;
  bool has_constant = true;
  int passes = 50;
};

/// With `rank_one` it is DUAL-TMFS, and with the others its baselines.
Method multiview(Views views, const Grams& grams, Elimination how, const MultiviewGrid& grid, const Values& costs);

}  // namespace metavox::learning
