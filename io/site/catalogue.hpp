#pragma once
// A literature, indexed in all the ways that a site's pages link it.

#include "host/factor/likeness.hpp"
#include "host/model/experiment.hpp"
#include "host/text/graphs.hpp"

namespace metavox {

struct Catalogue {
  using Indices = std::vector<std::uint32_t>;

  struct Entry {
    std::string name, page;
    Indices members{};  ///< A paper's, term's or region's experiments; an author's papers.
  };

  /// The experiments have their details. The members of terms are experiments, and those of regions foci.
  Catalogue(FociSet all, std::vector<Term> own_terms, const std::vector<Term>& own_regions);

  [[nodiscard]] const Paper& paper(std::uint32_t index) const {
    return *experiments[papers[index].members[0]].details->paper;
  }

  /// Each once, the newest first.
  [[nodiscard]] Indices papers_of(const Indices& some_experiments) const;

  /// One for each experiment, which changes with its foci.
  [[nodiscard]] std::vector<std::int64_t> digests() const;

  FociSet experiments;
  std::vector<Entry> papers, authors, terms, regions;
  Indices paper_of;                         ///< By experiment.
  std::vector<Indices> authors_of;          ///< By paper, in its own order.
  std::vector<Indices> terms_of;            ///< By experiment, the rarest first.
  std::vector<std::vector<int>> region_of;  ///< By experiment and focus; -1 for none.
};

}  // namespace metavox
