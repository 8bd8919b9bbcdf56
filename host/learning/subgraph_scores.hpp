#pragma once
// How well a subgraph of uncertain graphs tells two classes apart (Kong et al. 2013).

#include <cstdint>
#include <span>
#include <vector>

namespace metavox::learning {

/// A function of the numbers of subjects of each class that contain a subgraph.
enum class SubgraphScore { gap, confidence, ratio, g_test };

/// What is taken of that score's distribution.
enum class SubgraphMeasure { expectation, median, mode, phi };

/// The probability that 0, 1, 2, ... of some independent events happen.
std::vector<double> count_distribution(std::span<const float> chances);

/// One thread may use it at a time.
class SubgraphScorer {
 public:
  /// Subjects come with the positives first. The confidence is theirs, or with `for_negatives` the others'.
  SubgraphScorer(std::size_t positives, std::size_t negatives, SubgraphScore score, SubgraphMeasure measure, double phi,
                 bool for_negatives = false);

  /// From each subject's probability of containing the subgraph. If the value is certainly under `least`, anything
  /// under that may be returned.
  double value(std::span<const float> chances, double least = 0);

  /// Whether a subgraph that contains the last one may reach `least`.
  bool may_extend(double least);

 private:
  /// The distinct scores, rising, and which each pair of counts has.
  struct Levels {
    explicit Levels(const std::vector<double>& table = {});

    std::vector<double> scores;
    std::vector<std::uint32_t> of_cell;
  };

  struct Moments {
    double mean = 0, variance = 0;  ///< Of the share of a class that contains it.
  };

  [[nodiscard]] double expected_gap() const;
  double measured(const Levels& levels);

  std::size_t positives_, negatives_;
  SubgraphScore score_;
  SubgraphMeasure measure_;
  double phi_;
  Levels levels_, bounds_;
  std::span<const float> chances_;
  Moments positive_, negative_;
  std::vector<double> of_positives_, of_negatives_;  ///< Empty until they are needed.
  std::vector<double> masses_;
};

}  // namespace metavox::learning
