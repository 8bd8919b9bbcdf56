#pragma once

#include <functional>
#include <span>

#include "host/indices.hpp"
#include "host/model/experiment.hpp"

namespace metavox {

/// The experiments in which a term has a weight other than zero.
struct TermColumn {
  /// Puts the rows in order, and merges the weights of a row that is there twice.
  void sort(const std::function<double(double earlier, double later)>& merge);

  Rows rows;
  std::vector<double> weights;

  friend bool operator==(const TermColumn&, const TermColumn&) = default;
};

struct Vocabulary {
  std::string name;
  std::vector<std::string> terms;

  friend bool operator==(const Vocabulary&, const Vocabulary&) = default;
};

/// A sparse matrix of experiments by terms, such as word counts or topic weights.
struct Features {
  Vocabulary vocabulary;
  std::vector<TermColumn> columns;

  friend bool operator==(const Features&, const Features&) = default;
};

/// A literature in memory.
struct Literature {
  std::vector<Experiment> experiments;
  std::vector<Features> features;
};

/// What a reader needs of each experiment, beside its number of subjects. A source may give more.
struct Parts {
  bool foci = false;
  bool identity = false;  ///< The name, and the paper's id and year.
  bool tags = false;
  bool text = false;  ///< The rest of the paper, and the foci's labels and statistics.

  static constexpr Parts all() { return {true, true, true, true}; }
};

/// Experiments that are read on demand, so that a corpus need not fit in memory.
class Source {
 public:
  using Visit = std::function<void(std::uint32_t row, const Experiment&)>;

  virtual ~Source() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;

  /// Calls visit for each of these rows, in order. An experiment is valid only during its call.
  virtual void for_each(std::span<const std::uint32_t> rows, Parts parts, const Visit& visit) const = 0;

  [[nodiscard]] virtual std::vector<Vocabulary> vocabularies() const = 0;
  [[nodiscard]] virtual TermColumn column(std::size_t vocabulary, std::size_t term) const = 0;

  [[nodiscard]] Rows all_rows() const;
};

using Sources = std::vector<std::unique_ptr<Source>>;

std::unique_ptr<Source> source_in_memory(Literature literature);

}  // namespace metavox
