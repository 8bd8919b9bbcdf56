#pragma once

#include "cli/command.hpp"
#include "host/inference/tally_test.hpp"
#include "host/literature/gather.hpp"
#include "io/formats/input_files.hpp"
#include "io/formats/nifti.hpp"
#include "io/results/result.hpp"

namespace metavox {

/// Turns the shared options of one invocation into what its method needs, and publishes what it made.
class Job {
 public:
  explicit Job(const Invocation& invocation, Findings log = Findings());
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// False for a shard, and for all ranks but the first.
  [[nodiscard]] bool writes_result() const { return !resources.shard && resources.rank().index == 0; }

  [[nodiscard]] Destination destination(Destination::Kind kind) const;
  [[nodiscard]] Choice choice() const;

  /// From --mask or the built-in brain, and --voxel-size.
  [[nodiscard]] Mask mask();

  /// The same from any file, of which only some values may count.
  [[nodiscard]] Mask mask_from(const std::string& path, std::span<const double> labels = {});

  /// A mask that chooses foci, left on its own grid and in its own space.
  [[nodiscard]] Mask region(const Path& path, std::span<const double> labels = {});

  /// A NIfTI volume. `space_option` names the option that overrides its header's space.
  [[nodiscard]] Image image(const std::string& path, const std::string& space_option);

  /// Such a volume's nearest value at each voxel of a mask; NaN outside it.
  [[nodiscard]] std::vector<float> map_on(const Mask& mask, const std::string& path);

  /// From --atlas and --atlas-labels, or the built-in one.
  [[nodiscard]] Atlas atlas();

  /// A result with the part of run.json that every method shares. Call it after the last note.
  [[nodiscard]] Result result(const Json& counts) const;

  /// The same for one with a grid. The mask must outlive it.
  [[nodiscard]] Result result(const Json& counts, const Mask& mask) const;

  /// Writes the result, and prints `headline`, the notes, `details` and where the result is.
  void publish(const Destination& folder, Result result, const std::string& headline, const std::string& details) const;

  /// The same for a result that is made while it is written. `details` may change meanwhile.
  void publish(const Destination& folder, const MakeResult& make, const std::string& headline,
               const std::string& details) const;

  /// Writes a file that holds a literature, and says so.
  void publish(const Destination& file, std::string_view bytes, const Literature& literature) const;

  void note_if_too_few(const Inference& inference, const InferenceOptions& options);
  void note_if_too_few(const TallyResult& test, const InferenceOptions& options);
  void print_notes() const;

  const Arguments& arguments;
  Session& session;
  Resources resources;
  SpaceConversion conversion;
  InputFiles files;
  Findings findings;

 private:
  void rehearse();
  Mask labelled(const Path& path, MaskReading how);

  const Invocation& invocation_;
  std::shared_ptr<class CheckpointFolder> checkpoints_;
  mutable bool is_done_ = false;  ///< Whether it is a later rank that has finished, and so must save no more.
  mutable std::optional<Destination> claimed_;  ///< It outlives the last save.
};

/// The counts that a run records and `check` prints.
Json input_counts(const Gathered& gathered, const Findings& findings);

}  // namespace metavox
