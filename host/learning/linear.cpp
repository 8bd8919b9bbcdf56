// SVMs on features that are chosen one by one.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/learning/methods.hpp"

namespace metavox::learning {
namespace {

/// The best so many features of all views together.
std::vector<Scaling> best_of(const std::vector<Scaling>& scalings, const Values& all_f, std::size_t count) {
  std::vector<std::size_t> widths;
  widths.reserve(scalings.size());
  for (const Scaling& scaling : scalings) widths.push_back(scaling.columns.size());
  std::vector<Scaling> chosen;
  for (const Rows& own : in_ranges(highest(all_f, count), widths)) chosen.push_back(scalings[chosen.size()].with(own));
  return chosen;
}

void add_concatenated(KernelFits& fits, const std::vector<Scaling>& scalings) {
  const Rows rows = fits.split.both();
  Small kernel = fits.grams.of(fits.views[0], scalings[0], rows);
  for (std::size_t v = 1; v < scalings.size(); ++v) kernel += fits.grams.of(fits.views[v], scalings[v], rows);
  fits.add(kernel, [&](std::span<const double> coefficients) {
    std::vector<Term> terms;
    terms.reserve(scalings.size());
    for (std::size_t v = 0; v < scalings.size(); ++v)
      terms.push_back(linear_term(fits.views[v], v, scalings[v], fits.split.train, coefficients));
    return terms;
  });
}

/// In steps of 0.1, the most even first.
std::vector<Values> mixtures_of(std::size_t kernels) {
  if (kernels == 1) return {{1}};
  std::vector<Values> all;
  for (int a = 10; a >= 0; --a) {
    if (kernels == 2) all.push_back({a / 10.0, (10 - a) / 10.0});
    for (int b = 10 - a; b >= 0 && kernels == 3; --b) all.push_back({a / 10.0, b / 10.0, (10 - a - b) / 10.0});
  }
  std::ranges::stable_sort(all, {}, [](const Values& own) {
    return std::lround(100 * std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
  });
  return all;
}

/// The kernels of the features that pass a t-test.
struct TestedKernels {
  TestedKernels(const KernelFits& fits, double p_value) {
    for (const View& view : fits.views) {
      const Scaling all = scaling_of(view, fits.split.train, Scale::standardize);
      const Anova anova(view, fits.split, all);
      Rows passed = count_to(all.columns.size());
      std::erase_if(passed, [&](std::uint32_t feature) { return anova.p(feature) >= p_value; });
      scalings.push_back(all.with(passed.empty() ? anova.best(1) : passed));
      kernels.push_back(fits.grams.of(view, scalings.back(), fits.split.both()));
      factors.push_back(normalize_kernel(kernels.back(), fits.split.train.size()));
    }
  }

  void add_to(KernelFits& fits, const Values& weights) const {
    Small mixed = weights[0] * kernels[0];
    for (std::size_t v = 1; v < kernels.size(); ++v) mixed += weights[v] * kernels[v];
    fits.add(mixed, [&](std::span<const double> coefficients) {
      std::vector<Term> terms;
      for (std::size_t v = 0; v < kernels.size(); ++v) {
        if (weights[v] == 0) continue;
        terms.push_back(
            linear_term(fits.views[v], v, scalings[v], fits.split.train, coefficients, weights[v] * factors[v]));
        terms.back().share = weights[v];
      }
      return terms;
    });
  }

  std::vector<Scaling> scalings;
  std::vector<Small> kernels;
  Values factors;
};

}  // namespace

Method linear_svm(Views views, const Grams& grams, const Values& costs, Scale scale, const Values& counts) {
  Search search{{{"cost", costs}}};
  if (!counts.empty()) search.parameters.insert(search.parameters.begin(), {"features", counts});
  const auto fit = [views, &grams, scale, selects = !counts.empty()](const Split& split, const Search& grid,
                                                                     Wanted wanted) {
    KernelFits fits{split, grid["cost"], wanted, views, grams};
    std::vector<Scaling> scalings;
    Values all_f;
    for (const View& view : views) {
      scalings.push_back(scaling_of(view, split.train, scale));
      if (selects) std::ranges::copy(Anova(view, split, scalings.back()).f, std::back_inserter(all_f));
    }
    if (!selects) add_concatenated(fits, scalings);
    for (const double count : selects ? grid["features"] : Values())
      add_concatenated(fits, best_of(scalings, all_f, static_cast<std::size_t>(count)));
    return std::move(fits.all);
  };
  return {"svm", search, fit};
}

Method multi_kernel_svm(Views views, const Grams& grams, const Values& p_values, const Values& costs) {
  const bool learns = views.size() > 3;
  const std::vector<Values> mixtures = learns ? std::vector<Values>(1) : mixtures_of(views.size());
  Parameter weights{"weights", {}};
  for (const Values& mixture : mixtures) {
    weights.values.push_back(static_cast<double>(weights.values.size()));
    weights.texts.push_back(learns ? "learned" : fmt::format("{:g}", fmt::join(mixture, "/")));
  }
  const auto fit = [=, &grams](const Split& split, const Search& grid, Wanted wanted) {
    KernelFits fits{split, grid["cost"], wanted, views, grams};
    for (const double p_value : grid["p"]) {
      const TestedKernels tested(fits, p_value);
      for (const double index : grid["weights"])
        tested.add_to(fits, learns ? learn_kernel_weights(tested.kernels, split.labels, 1).weights
                                   : mixtures[static_cast<std::size_t>(index)]);
    }
    return std::move(fits.all);
  };
  return {"clustering", {{{"p", p_values}, weights, {"cost", costs}}}, pair_by_pair(fit)};
}

Method subgraph_svm(const View& probabilities, const Grams& grams, const SubgraphGrid& grid, const Values& costs) {
  const bool has_phi = grid.options.measure == SubgraphMeasure::phi;
  Search search{{{"support", grid.supports}, {"patterns", grid.counts}, {"cost", costs}}};
  if (has_phi) search.parameters.insert(search.parameters.begin(), {"phi", grid.phis});
  const auto fit = [&probabilities, &grams, base = grid.options, has_phi](const Split& split, const Search& own,
                                                                          Wanted wanted) {
    KernelFits fits{split, own["cost"], wanted, {&probabilities, 1}, grams};
    SubgraphOptions options = base;
    options.count = static_cast<std::size_t>(std::ranges::max(own["patterns"]));
    for (const double phi : has_phi ? own["phi"] : Values{0}) {
      for (const double support : own["support"]) {
        options.phi = phi;
        options.support = support;
        const std::vector<Subgraph> found = find_subgraphs(probabilities, split, options).best;
        for (const double count : own["patterns"]) {
          std::vector<Rows> patterns;
          for (std::size_t i = 0; i < found.size() && i < count; ++i) patterns.push_back(found[i].edges);
          const View products = pattern_products(probabilities, patterns);
          const Scaling scaling = scaling_of(products, split.train, Scale::standardize);
          fits.add(grams.of(products, scaling, split.both()), [&](std::span<const double> coefficients) {
            Term term = linear_term(products, 0, scaling, split.train, coefficients);
            term.patterns = patterns;
            for (const std::uint32_t column : scaling.columns) term.importance.push_back(found[column].value);
            return std::vector{term};
          });
        }
      }
    }
    return std::move(fits.all);
  };
  return {"subgraphs", search, pair_by_pair(fit)};
}

}  // namespace metavox::learning
