#include "io/results/factor_result.hpp"

#include <fmt/format.h>

#include "host/factor/related.hpp"
#include "host/indices.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

using Indices = std::vector<std::uint32_t>;

Indices greatest_positive(std::span<const float> values, std::size_t count) {
  return greatest(values, count, [&](std::size_t i) { return values[i] > 0; });
}

std::string leading_words(const Vectors& scores, std::size_t component, std::span<const Word> words) {
  constexpr std::size_t shown = 6;
  std::vector<std::string> names;
  for (const std::uint32_t word : scores.count > 0 ? greatest_positive(scores[component], shown) : Indices())
    names.push_back(words[word].name);
  return join(names, ", ");
}

void add_vectors(Table& table, const Vectors& vectors, const Indices& winners) {
  table.columns.push_back(column<std::int64_t>("component", winners, std::identity()));
  for (std::size_t i = 0; i < vectors.count; ++i)
    table.columns.push_back(column<double>(fmt::format("c{}", i + 1), vectors[i], std::identity()));
}

struct Listed {
  std::size_t component, rank, index;
  double value;
};

/// `leaders` gives a component's indices, and `value` what is shown beside one.
std::pair<Table, std::vector<Listed>> listing(std::size_t components, const auto& leaders, const auto& value) {
  std::vector<Listed> rows;
  for (std::size_t i = 0; i < components; ++i) {
    for (std::size_t rank = 0; const std::uint32_t index : leaders(i))
      rows.push_back({i + 1, ++rank, index, value(i, index)});
  }
  return {{{column<std::int64_t>("component", rows, &Listed::component),
            column<std::int64_t>("rank", rows, &Listed::rank)}},
          rows};
}

Table top_rows(const Reported& reported, const FactorNames& names) {
  const Vectors& loadings = reported.loadings();
  const std::vector<float>& distances = reported.factors.distances;
  std::vector<float> nearness(distances.size());
  std::ranges::transform(distances, nearness.begin(), std::negate());
  const auto leaders = [&](std::size_t i) {
    return greatest(distances.empty() ? loadings[i] : nearness, names.top,
                    [own = loadings[i]](std::size_t row) { return own[row] > 0; });
  };
  auto [table, rows] = listing(loadings.count, leaders, [&](std::size_t i, std::size_t row) {
    return distances.empty() ? loadings[i][row] : distances[row];
  });
  table.columns.push_back(column<std::int64_t>("row", rows, [](const Listed& own) { return own.index + 1; }));
  if (!names.rows.empty())
    table.columns.push_back(
        column<std::string>("name", rows, [&](const Listed& own) { return names.rows[own.index]; }));
  table.columns.push_back(column<double>(distances.empty() ? "loading" : "distance", rows, &Listed::value));
  if (!names.titles.empty())
    table.columns.push_back(
        column<std::string>("title", rows, [&](const Listed& own) { return names.titles[own.index]; }));
  return table;
}

Table top_terms(const Reported& reported, const FactorNames& names) {
  const Vectors& scores = reported.word_scores;
  auto [table, rows] = listing(
      scores.count, [&](std::size_t i) { return greatest_positive(scores[i], names.top); },
      [&](std::size_t i, std::size_t word) { return scores[i][word]; });
  table.columns.push_back(
      column<std::string>("term", rows, [&](const Listed& own) { return names.words[own.index].name; }));
  table.columns.push_back(
      column<double>(names.columns_are_words || reported.placed.count > 0 ? "weight" : "r", rows, &Listed::value));
  return table;
}

Table components_table(const Reported& reported, const Indices& column_winners, const FactorNames& names) {
  const Factors& factors = reported.factors;
  const Indices all = count_to(factors.strengths.size());
  const Indices row_winners = reported.loadings().winners();
  Table table{
      {numbering("component", all.size()), column<double>("strength", factors.strengths, std::identity()),
       column<std::int64_t>("rows", all, [&](std::uint32_t i) { return std::ranges::count(row_winners, i + 1); })}};
  table.columns.push_back(
      column<double>("effective_rows", all, [&](std::uint32_t i) { return factors.effective_rows(i); }));
  if (names.layout != nullptr) {
    const Mask& mask = names.layout->mask;
    std::vector<Vec3> peaks;
    for (const std::uint32_t i : all) {
      const std::span<const float> own = factors.model.components[i];
      peaks.push_back(mask.grid().centre(mask.voxel(std::ranges::max_element(own) - own.begin())));
    }
    const auto volume = [&](std::uint32_t i) {
      return std::ranges::count(column_winners, i + 1) * mask.grid().voxel_volume();
    };
    table.columns.push_back(column<double>("volume_mm3", all, volume));
    add_places(table, "", peaks, std::identity());
    table.columns.push_back(
        column<std::string>("label", peaks, [&](const Vec3& mm) { return names.layout->label_at(mm); }));
  }
  if (reported.word_scores.count > 0)
    table.columns.push_back(column<std::string>(
        "terms", all, [&](std::uint32_t i) { return leading_words(reported.word_scores, i, names.words); }));
  return table;
}

void add_columns(Result& result, const Vectors& components, const Indices& winners, const FactorNames& names) {
  constexpr std::size_t most_in_text = 50'000;
  if (names.layout != nullptr) {
    std::vector<Volume>& volumes = result.volumes.emplace_back("components", std::vector<Volume>()).second;
    for (std::size_t i = 0; i < components.count; ++i)
      volumes.push_back(
          Volume::of(Volume::Meaning::statistic, [own = components[i]](std::size_t voxel) { return own[voxel]; }));
    return result.add("labels", Volume::Meaning::label, [winners](std::size_t voxel) { return winners[voxel]; });
  }
  if (!names.columns_are_words && components.length() > most_in_text) return;
  Table table{{names.columns_are_words ? column<std::string>("term", names.words, &Word::name)
                                       : numbering("column", components.length())}};
  add_vectors(table, components, winners);
  result.tables.emplace_back("columns", std::move(table));
}

}  // namespace

Table loadings_table(const Vectors& loadings, std::span<const std::string> names) {
  Table table{{numbering("row", loadings.length())}};
  if (!names.empty()) table.columns.push_back(column<std::string>("name", names, std::identity()));
  add_vectors(table, loadings, loadings.winners());
  return table;
}

void add_factors(Result& result, const Reported& reported, const FactorNames& names) {
  const Factors& factors = reported.factors;
  const Indices winners = factors.column_winners();
  result.tables.emplace_back("components", components_table(reported, winners, names));
  add_columns(result, factors.model.components, winners, names);
  Table& loadings = result.tables.emplace_back("loadings", loadings_table(reported.loadings(), names.rows)).second;
  if (!factors.distances.empty())
    loadings.columns.push_back(column<double>("distance", factors.distances, std::identity()));
  if (!factors.row_means.empty())
    loadings.columns.push_back(column<double>("mean", factors.row_means, std::identity()));
  result.tables.emplace_back("top_rows", top_rows(reported, names));
  if (reported.word_scores.count > 0) result.tables.emplace_back("top_terms", top_terms(reported, names));
  if (reported.placed.count > 0) {
    Table words{{column<std::string>("term", names.words, &Word::name)}};
    add_vectors(words, factors.loadings, factors.loadings.winners());
    result.tables.emplace_back("words", std::move(words));
  }
  result.tables.emplace_back("iterations", Table{{numbering("iteration", factors.errors.size()),
                                                  column<double>("error", factors.errors, std::identity())}});

  Json& record = result.record;
  record["components"] = factors.strengths.size();
  if (factors.model.method == FactorMethod::svd) record["singular_values"] = factors.strengths;
  record[factors.model.loss == Loss::kl ? "divergence" : "relative_error"] = factors.errors.back();
  if (!factors.distances.empty()) {
    record["inertia"] = std::accumulate(factors.distances.begin(), factors.distances.end(), 0.0,
                                        [](double sum, double own) { return sum + own * own; });
  }
  record.update({{"converged", factors.converged},
                 {"iterations", factors.errors.size()},
                 {"starts", factors.starts},
                 {"start_iterations", factors.start_iterations}});
}

Table ranks_table(const std::vector<RankQuality>& survey, bool has_stability) {
  Table table{{column<std::int64_t>("components", survey, &RankQuality::components),
               column<double>("error", survey, &RankQuality::error)}};
  if (has_stability) {
    table.columns.push_back(column<double>("stability", survey, &RankQuality::stability));
    table.columns.push_back(column<double>("least_stability", survey, &RankQuality::least_stability));
  }
  table.columns.push_back(column<std::int64_t>("converged", survey, &RankQuality::converged));
  return table;
}

void add_hierarchy(Result& result, std::span<const Vectors> loadings, std::span<const Vectors> word_scores,
                   std::span<const Word> words) {
  using Node = Bush::Node;
  using Link = Bush::Link;
  const auto [nodes, links] = bush_of(loadings);
  const auto terms = [&](const Node& node) {
    return leading_words(word_scores[node.level - 1], node.component - 1, words);
  };
  result.tables.emplace_back(
      "bush_nodes",
      Table{{column<std::int64_t>("level", nodes, &Node::level),
             column<std::int64_t>("component", nodes, &Node::component),
             column<std::int64_t>("position", nodes, &Node::position), column<std::int64_t>("rows", nodes, &Node::rows),
             column<double>("load", nodes, &Node::load), column<std::string>("terms", nodes, terms)}});
  result.tables.emplace_back("bush_links", Table{{column<std::int64_t>("level", links, &Link::level),
                                                  column<std::int64_t>("component", links, &Link::component),
                                                  column<std::int64_t>("parent", links, &Link::parent),
                                                  column<double>("similarity", links, &Link::similarity)}});
  Table members{{numbering("row", loadings[0].length())}};
  for (const Vectors& level : loadings)
    members.columns.push_back(
        column<std::int64_t>(fmt::format("level{}", level.count), level.winners(), std::identity()));
  result.tables.emplace_back("bush_rows", std::move(members));
}

}  // namespace metavox
