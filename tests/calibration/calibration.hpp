#pragma once
// Measures how often each correction rejects at 5% when the null is true.

#include <functional>
#include <string>
#include <vector>

#include "host/inference/tally_test.hpp"
#include "host/meta/field.hpp"
#include "host/random.hpp"

namespace metavox::test {

struct Statistic {
  std::string name;
  bool exact;           ///< Others, such as those with ties, may reject too rarely without fault.
  bool claimed = true;  ///< Another program's convention is measured, but not held to a rate.
};

/// A Markdown table with a row for each design.
class Calibration {
 public:
  /// Only designs whose name holds `wanted` are run.
  explicit Calibration(std::string wanted) : wanted_(std::move(wanted)) {}

  void start_table(const std::vector<Statistic>& statistics);

  /// `test` makes data set number `seed`, and gives each statistic's smallest corrected p. A design is
  /// calibrated if at most 73 of 1,000 reject and, for an exact statistic, at least 29. With `guarded`
  /// the test is known to be conservative, which is reported but is no failure.
  void add(const std::string& design, const std::function<std::vector<double>(unsigned seed)>& test,
           bool guarded = false);

  [[nodiscard]] bool all_calibrated() const { return all_calibrated_; }

 private:
  std::string wanted_;
  std::vector<Statistic> statistics_;
  unsigned designs_ = 0;
  bool all_calibrated_ = true;
};

/// 20 experiments of 10 to 40 subjects and 1 to 25 foci, uniform over the mask. Coordinates are multiples
/// of `lattice` mm, unless that is 0.
FociSet random_foci(const Mask& mask, double lattice, unsigned seed);

/// Nothing if the public data are not at hand.
FociSet real_studies(const char* name);

FociSet drawn_from(FociSet all, std::size_t count, Random& random);

struct Split {
  [[nodiscard]] std::string name() const;

  /// From a + b experiments in random order.
  [[nodiscard]] std::array<FociSet, 2> groups(FociSet all, Random& random) const;

  std::size_t a, b;
  bool thinned = false;  ///< Each experiment of the first group keeps a random third of its foci, and at least one.
};

/// Every correction, in the order of Correction but for the voxel level, which comes first.
extern const std::vector<Statistic> all_corrections;

/// Their smallest p-values, from the nulls of a test that was run with TFCE, and its voxels' uncorrected p.
std::vector<double> smallest_p(const Inference& inference, const std::function<double(std::size_t)>& log_p);

/// The same from two runs of a test, since FDR needs more permutations than TFCE has time for.
std::vector<double> smallest_p(unsigned seed, double cluster_forming_p,
                               const std::function<TallyResult(const InferenceOptions&)>& test);

void calibrate_main_effect(Calibration& calibration, Method method);
void calibrate_scale(Calibration& calibration);
void calibrate_group_contrast(Calibration& calibration, Method method);
void calibrate_conventions(Calibration& calibration);
void calibrate_terms(Calibration& calibration);
void calibrate_kde(Calibration& calibration);
void calibrate_contrast(Calibration& calibration);

}  // namespace metavox::test
