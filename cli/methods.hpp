#pragma once

#include <set>

#include "cli/job.hpp"
#include "host/density/sample.hpp"
#include "host/meta/field.hpp"
#include "io/results/cluster_tables.hpp"

namespace metavox {

/// Without its folders, which mean nothing to a paper's readers.
std::string file_name(const Path& path);

/// A paragraph for a paper's methods, with the run's numbers, and its references.
class Methods {
 public:
  enum class Work {
    acar_2018,
    benjamini_1995,
    benjamini_2001,
    desikan_2006,
    eickhoff_2009,
    eickhoff_2012,
    frahm_2023,
    jbabdi_2009,
    laird_2005,
    laird_2009,
    lancaster_2007,
    langner_2014,
    nichols_2005,
    nielsen_2004,
    nielsen_2005,
    smith_2009,
    turkeltaub_2012,
    wager_2004,
    wager_2007,
    yarkoni_2011,
  };

  /// `mask` is null for an analysis without voxels.
  Methods(const Job& job, const Census& census, const Mask* mask);

  /// For one without foci or a space.
  explicit Methods(const Job& job);

  void add(const std::string& sentence) { paragraph_ += " " + sentence; }

  /// "(Laird et al., 2005)"
  std::string cite(std::initializer_list<Work> works);

  /// `what` names the experiments, as a sentence's subject.
  void kernel(const std::string& what, const KernelChoice& choice, std::span<const FociSet* const> groups);

  void density(const FociSet& experiments, const Matrix3& bandwidth, Weights weights);
  void density_null(const InferenceOptions& options, const FociSet* background);
  void relocation_null(const KernelChoice& choice, const InferenceOptions& options);
  void shuffles(const InferenceOptions& options, std::size_t block_size);

  /// Says what the thresholds of each voxel do, beyond forming clusters.
  void voxel_thresholds(const InferenceOptions& options, bool standardized);

  void main_effects(const InferenceOptions& options);

  /// Says how the clusters were corrected and labelled.
  void correction(const Inference& inference, const Layout& layout);
  void labels();

  [[nodiscard]] std::string text() const;

 private:
  void control(const InferenceOptions& options, bool two_sided);

  const Job& job_;
  std::string paragraph_;
  std::set<Work> cited_;
};

}  // namespace metavox
