#pragma once
// The part of a factorization's result.h5 from which new rows get their loadings.

#include "host/factor/factorize.hpp"
#include "host/factor/foci_matrix.hpp"
#include "host/text/words.hpp"
#include "io/formats/hdf5_writer.hpp"

namespace metavox {

/// What a matrix's columns were made from. `both` is words by voxels, and `matrix` a user's own.
enum class Subject { voxels, words, both, matrix };

// In the order of their enums, as options take them and files store them.
inline const std::vector<std::string> subject_names{"voxels", "words", "both", "matrix"};
inline const std::vector<std::string> method_names{"svd", "nmf", "ica", "kmeans"};
inline const std::vector<std::string> loss_names{"squares", "kl"};
inline const std::vector<std::string> word_weights_names{"tfidf", "sqrt", "counts"};

inline constexpr std::array reading_options{"sign", "pool", "transform", "keep-repeats"};

/// How inputs become rows.
struct RowRecipe {
  Subject subject = Subject::voxels;
  Blur blur{};
  bool unit_rows = false;
  WordChoice words{};
  std::map<std::string, std::string> reading{};  ///< Of reading_options, as typed; "yes" for a flag.
};

struct SavedFactors {
  FactorModel model;
  RowRecipe recipe;
  std::optional<Mask> mask;
  std::vector<Word> words;  ///< If they are its columns.
};

void write_factors(hdf5::Writer& file, const FactorModel& model, const RowRecipe& recipe,
                   const std::optional<Mask>& mask, const std::vector<Word>& words);

SavedFactors read_factors(const Path& path);

}  // namespace metavox
