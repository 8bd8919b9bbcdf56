#pragma once

#include "cli/methods.hpp"
#include "cli/row_options.hpp"
#include "io/inputs/matrix_file.hpp"

namespace metavox {

/// The rows that a command's inputs give: experiments over voxels or words, a user's matrix, or images.
class RowInput {
 public:
  /// With `saved`, the columns are its own. `with_words` reads any words of experiments over voxels too.
  RowInput(Job& job, RowRecipe how, bool with_words, const SavedFactors* saved = nullptr);

  [[nodiscard]] std::size_t rows() const { return user_ ? user_->rows() : experiments_.size(); }
  [[nodiscard]] std::size_t columns() const {
    return mask ? mask->size() : user_ ? user_->columns() : bag.words.size();
  }

  /// Roughly the multiplications in a product with one vector.
  [[nodiscard]] double work() const;

  /// Notes its empty rows.
  [[nodiscard]] Loaded open(const Workspace& space, bool non_negative, Centring centring = Centring::none) const;

  /// By row, counted from 0.
  [[nodiscard]] std::vector<std::uint32_t> studies() const;

  /// "1,000 experiments with 33,000 foci on 228,483 voxels of 2 x 2 x 2 mm"
  [[nodiscard]] std::string description() const;

  /// With the sentences that say what the rows are.
  [[nodiscard]] Methods methods() const;

  [[nodiscard]] Result result(const Workspace& space) const;

  RowRecipe recipe;
  std::vector<std::string> names;   ///< Empty if the rows have none.
  std::vector<std::string> titles;  ///< Likewise.
  std::optional<Mask> mask;         ///< If the columns are voxels.
  Bag bag;

 private:
  void open_foci(bool with_words, const SavedFactors* saved);
  void open_own(const std::vector<Path>& paths, const SavedFactors* saved);
  void note_empty_rows(const std::vector<double>& squares) const;

  Job& job_;
  FociSet experiments_;
  Census census_;
  Json counts_ = Json::object();
  std::optional<MatrixSource> user_;
  bool in_numpy_order_ = false;
};

}  // namespace metavox
