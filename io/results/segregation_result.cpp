#include "io/results/segregation_result.hpp"

namespace metavox {
namespace {

struct PairRow {
  [[nodiscard]] const PaperCluster& cluster(int side) const { return region->clusters[side == 0 ? pair->a : pair->b]; }

  const Segregation* region;
  const ClusterPair* pair;
};

Table pair_table(const std::vector<PairRow>& rows) {
  Table table;
  const auto add = [&]<class T>(const std::string& name, const T&, auto get) {
    table.columns.push_back(column<T>(name, rows, get));
  };
  add("region", std::string(), [](const PairRow& row) { return row.region->name; });
  add("level", std::int64_t(), [](const PairRow& row) { return row.cluster(0).level; });
  add("t2", 0.0, [](const PairRow& row) { return row.pair->t2; });
  add("excess", 0.0, [](const PairRow& row) { return row.pair->excess; });
  add("p", 0.0, [](const PairRow& row) { return row.pair->p; });
  add("p_fwe", 0.0, [](const PairRow& row) { return row.pair->p_fwe; });
  add("distance_mm", 0.0,
      [](const PairRow& row) { return std::sqrt(squared_distance(row.cluster(0).centre, row.cluster(1).centre)); });
  for (const int side : {0, 1}) {
    const std::string prefix = side == 0 ? "a_" : "b_";
    add(prefix + "cluster", std::int64_t(), [=](const PairRow& row) { return row.cluster(side).number; });
    add(prefix + "terms", std::string(), [=](const PairRow& row) { return row.cluster(side).words; });
    add(prefix + "papers", std::int64_t(), [=](const PairRow& row) { return row.cluster(side).papers; });
    add(prefix + "foci", std::int64_t(), [=](const PairRow& row) { return row.cluster(side).foci; });
    add_places(table, prefix, rows, [=](const PairRow& row) { return row.cluster(side).centre; });
  }
  return table;
}

}  // namespace

void add_segregation(Result& result, std::span<const Segregation> tested, bool has_peeled_p) {
  std::vector<PairRow> firsts;
  std::vector<PairRow> all;
  for (const Segregation& region : tested) {
    firsts.push_back({&region, region.pairs.data()});
    for (const ClusterPair& pair : region.pairs) all.push_back({&region, &pair});
  }
  Table regions = pair_table(firsts);
  std::vector<Table::Column>& columns = regions.columns;
  columns.insert(columns.begin() + 1, {column<std::int64_t>("papers", tested, &Segregation::papers),
                                       column<std::int64_t>("foci", tested, &Segregation::foci),
                                       column<double>("p_fdr", tested, &Segregation::p_fdr)});
  columns.insert(columns.begin(), numbering("rank", tested.size()));
  add_places(regions, "a_peeled_", tested, [](const Segregation& region) { return region.peeled[0]; });
  add_places(regions, "b_peeled_", tested, [](const Segregation& region) { return region.peeled[1]; });
  if (has_peeled_p) columns.push_back(column<double>("p_peeled", tested, &Segregation::peeled_p));
  result.tables.emplace_back("regions", std::move(regions));
  result.tables.emplace_back("pairs", pair_table(all));
}

}  // namespace metavox
