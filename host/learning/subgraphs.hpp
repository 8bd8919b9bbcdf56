#pragma once
// The search for discriminative subgraphs.

#include "host/learning/subgraph_scores.hpp"
#include "host/learning/view.hpp"

namespace metavox::learning {

inline constexpr std::size_t max_subgraph_edges = 8;

struct SubgraphOptions {
  SubgraphScore score = SubgraphScore::gap;
  SubgraphMeasure measure = SubgraphMeasure::expectation;
  double phi = 0;
  double support = 0.2;  ///< The least mean probability of a subgraph.
  std::size_t count = 100, max_edges = 4;
  bool prunes = true;  ///< By the scores' bound. It changes only the time.
  std::size_t max_scored = 50'000'000;
};

struct Subgraph {
  Rows edges;  ///< Connected, and in rising order.
  double value;
};

struct SubgraphSearch {
  std::vector<Subgraph> best;  ///< The best first. By confidence, the two classes take turns.
  std::size_t scored = 0;
};

/// On the training rows, which have two classes. Refuses a search that would score more than `max_scored` subgraphs.
SubgraphSearch find_subgraphs(const View& probabilities, const Split& split, const SubgraphOptions& options);

}  // namespace metavox::learning
