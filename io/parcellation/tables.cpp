#include "io/parcellation/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "host/indices.hpp"

namespace metavox {
namespace {

using Integers = std::vector<std::int64_t>;

Integers sizes_of(const Labelling& parts) {
  Integers sizes(parts.stability.size());
  for (const Slot label : parts.labels) ++sizes[label];
  return sizes;
}

/// By part: the mean of value(observation).
template <class Value>
std::vector<double> means_of(const Labelling& parts, Value value) {
  std::vector<double> means(parts.stability.size());
  for (std::size_t row = 0; row < parts.labels.size(); ++row) means[parts.labels[row]] += value(row);
  std::ranges::transform(means, sizes_of(parts), means.begin(), [](double sum, double size) { return sum / size; });
  return means;
}

Table parts_table(const std::string& name, const Labelling& parts, const Parcellation& found, const Mask* mask) {
  const Observations& observations = found.features.observations;
  const Integers sizes = sizes_of(parts);
  const auto rows = static_cast<double>(parts.labels.size());
  Table table{{numbering(name, sizes.size()), {"voxels", sizes}, column<double>("share", sizes, [&](double size) {
                 return size / rows;
               })}};
  for (int axis = 0; mask != nullptr && axis < 3; ++axis) {
    std::vector<double> centres =
        means_of(parts, [&](std::size_t row) { return mask->grid().centre(observations.voxels[row])[axis]; });
    for (double& centre : centres) centre = std::round(centre * 1e3) / 1e3 + 0.0;
    table.columns.push_back({std::string(1, "xyz"[axis]), std::move(centres)});
  }
  table.columns.push_back({"confidence", means_of(parts, [&](std::size_t row) { return parts.confidence[row]; })});
  table.columns.push_back({"stability", parts.stability});
  if (&parts == &found.components) table.columns.push_back({"separation", found.separations});
  if (observations.subjects == 1) return table;
  Integers holders(sizes.size(), static_cast<std::int64_t>(observations.subjects));
  for (const std::vector<std::size_t>& own : lacking_parcels(observations, parts)) {
    for (const std::size_t parcel : own) --holders[parcel - 1];
  }
  table.columns.push_back({"subjects", std::move(holders)});
  return table;
}

Table labels_table(const Parcellation& found, const Profiles& profiles) {
  const auto by_row = [&]<class T>(std::vector<T> values, auto value) {
    values.resize(profiles.rows());
    for (std::size_t i = 0; i < found.features.rows.size(); ++i) values[found.features.rows[i]] = value(i);
    return values;
  };
  Table table{{numbering("row", profiles.rows())}};
  if (!profiles.row_names.empty()) table.columns.push_back({"name", profiles.row_names});
  if (profiles.subjects.size() > 1)
    table.columns.push_back(
        column<std::string>("subject", profiles.subject_of, [&](auto own) { return profiles.subjects[own].name; }));
  if (!profiles.voxels.empty()) {
    add_places(table, "", count_to<std::size_t>(profiles.rows()), [&](std::size_t row) {
      return profiles.subjects[profiles.subject_of[row]].grid->centre(profiles.voxels[row]);
    });
  }
  table.columns.push_back({"label", by_row(Integers(), [&](std::size_t i) { return found.parcels().labels[i] + 1; })});
  table.columns.push_back({"confidence", by_row(std::vector<double>(), [&](std::size_t i) {
                             return std::round(found.parcels().confidence[i] * 1e6) / 1e6;
                           })});
  if (found.joined)
    table.columns.push_back(
        {"component", by_row(Integers(), [&](std::size_t i) { return found.components.labels[i] + 1; })});
  return table;
}

Table profiles_table(const Parcellation& found, const Profiles& profiles) {
  const Labelling& parcels = found.parcels();
  const Integers sizes = sizes_of(parcels);
  std::vector<std::vector<double>> means(sizes.size(), std::vector<double>(profiles.targets.size()));
  for (std::size_t i = 0; i < parcels.labels.size(); ++i) {
    profiles.values.for_each_in(found.features.rows[i],
                                [&](std::uint32_t target, double value) { means[parcels.labels[i]][target] += value; });
  }
  Table table{{{"target", profiles.targets}}, 6};
  for (std::size_t parcel = 0; parcel < sizes.size(); ++parcel) {
    for (double& sum : means[parcel]) sum /= static_cast<double>(sizes[parcel]);
    table.columns.push_back({fmt::format("parcel_{}", parcel + 1), std::move(means[parcel])});
  }
  return table;
}

Table posterior_table(const Posterior& posterior, const Profiles& profiles) {
  struct Row {
    std::string subject;
    std::size_t number;
    double all, large;
  };
  std::vector<Row> rows;
  const auto add = [&](const std::string& subject, const ClusterCounts& counts) {
    for (std::size_t number = counts.large.counts.begin()->first; number <= counts.all.counts.rbegin()->first; ++number)
      rows.push_back({subject, number, counts.all.share(number), counts.large.share(number)});
  };
  add("", posterior.group);
  for (std::size_t i = 0; profiles.subjects.size() > 1 && i < profiles.subjects.size(); ++i)
    add(profiles.subjects[i].name, posterior.subjects[i]);
  Table table{{column<std::int64_t>("components", rows, &Row::number), column<double>("probability", rows, &Row::all),
               column<double>("probability_large", rows, &Row::large)}};
  if (profiles.subjects.size() > 1) table.columns.push_back(column<std::string>("subject", rows, &Row::subject));
  return table;
}

Table traces_table(const Posterior& posterior) {
  const std::size_t length = posterior.traces[0].size();
  const std::vector<std::size_t> rows = count_to<std::size_t>(posterior.traces.size() * length);
  const auto at = [&](std::size_t row) -> const TracePoint& { return posterior.traces[row / length][row % length]; };
  return {{column<std::int64_t>("chain", rows, [&](auto row) { return row / length + 1; }),
           column<std::int64_t>("sweep", rows, [&](auto row) { return row % length + 1; }),
           column<std::int64_t>("kept", rows, [&](auto row) { return row % length >= posterior.burn_in; }),
           column<std::int64_t>("components", rows, [&](auto row) { return at(row).clusters; }),
           column<std::int64_t>("large_components", rows, [&](auto row) { return at(row).large_clusters; }),
           column<double>("log_density", rows, [&](auto row) { return at(row).log_density; }),
           column<double>("concentration", rows, [&](auto row) { return at(row).concentration; })},
          10};
}

Table hierarchy_table(const Hierarchy& hierarchy) {
  using Merge = Dendrogram::Merge;
  const std::vector<Merge>& merges = hierarchy.merges;
  const std::vector<std::size_t> steps = count_to<std::size_t>(merges.size());
  return {{column<std::int64_t>("node", steps, [&](auto step) { return merges.size() + 2 + step; }),
           column<std::int64_t>("first", merges, [](const Merge& own) { return own.first + 1; }),
           column<std::int64_t>("second", merges, [](const Merge& own) { return own.second + 1; }),
           column<double>("distance", merges, &Merge::height), column<std::int64_t>("voxels", merges, &Merge::size),
           column<std::int64_t>("parcels", steps, [&](auto step) { return merges.size() - step; })}};
}

Table subjects_table(const Parcellation& found, const Profiles& profiles) {
  const auto lacking = lacking_parcels(found.features.observations, found.parcels());
  Integers sizes(lacking.size());
  for (const std::uint32_t subject : found.features.observations.subject_of) ++sizes[subject];
  return {
      {column<std::string>("subject", profiles.subjects, &Profiles::Subject::name),
       {"voxels", sizes},
       column<std::int64_t>("large_components", found.posterior.subjects, [](auto& own) { return own.large.mode(); }),
       column<std::int64_t>("parcels", lacking,
                            [&](auto& own) { return found.parcels().stability.size() - own.size(); }),
       column<std::string>("lacks", lacking, [](auto& own) { return fmt::format("{}", fmt::join(own, " ")); })}};
}

Json record_of(const Parcellation& found, const Profiles& profiles) {
  const Convergence& convergence = found.convergence;
  const ClusterCounts& counts = found.posterior.group;
  Json record{{"subjects", profiles.subjects.size()},
              {"rows", profiles.rows()},
              {"empty_rows", profiles.rows() - found.features.rows.size()},
              {"targets", found.features.targets},
              {"features", found.features.observations.features},
              {"sampler", found.posterior.sampler == Sampler::blocked ? "blocked" : "collapsed"},
              {"burn_in", found.posterior.burn_in},
              {"parcels", found.parcels().stability.size()},
              {"components", found.components.stability.size()},
              {"posterior_mode", {{"components", counts.all.mode()}, {"large_components", counts.large.mode()}}},
              {"r_hat",
               {{"components", convergence.clusters},
                {"large_components", convergence.large_clusters},
                {"log_density", convergence.log_density}}},
              {"chains_agree", convergence.chains_agree()}};
  if (found.features.explained) record["explained_variance"] = *found.features.explained;
  if (found.without_spatial) record["large_components_without_spatial"] = *found.without_spatial;
  return record;
}

}  // namespace

std::vector<std::vector<std::size_t>> lacking_parcels(const Observations& observations, const Labelling& parcels) {
  const Integers sizes = sizes_of(parcels);
  std::vector<std::vector<double>> counts(observations.subjects, std::vector<double>(sizes.size()));
  for (std::size_t row = 0; row < observations.rows(); ++row)
    ++counts[observations.subject_of[row]][parcels.labels[row]];
  std::vector<std::vector<std::size_t>> lacking;
  for (const std::vector<double>& own : counts) {
    const double rows = std::accumulate(own.begin(), own.end(), 0.0);
    lacking.emplace_back();
    for (std::size_t parcel = 0; parcel < sizes.size(); ++parcel) {
      const double usual = static_cast<double>(sizes[parcel]) / static_cast<double>(observations.rows());
      if (own[parcel] / rows < std::min(large_share, usual / 4)) lacking.back().push_back(parcel + 1);
    }
  }
  return lacking;
}

void add_parcel_tables(Result& result, const Parcellation& found, const Profiles& profiles) {
  result.tables.emplace_back("parcels", parts_table("label", found.parcels(), found, result.mask));
  if (found.joined) {
    Table& table =
        result.tables.emplace_back("components", parts_table("component", found.components, found, result.mask)).second;
    table.columns.push_back(column<std::int64_t>("label", found.hierarchy.cut(found.joined->stability.size()),
                                                 [](Slot own) { return own + 1; }));
  }
  if (profiles.subjects.size() > 1) result.tables.emplace_back("subjects", subjects_table(found, profiles));
  result.tables.emplace_back("labels", labels_table(found, profiles));
  result.tables.emplace_back("profiles", profiles_table(found, profiles));
  result.tables.emplace_back("posterior", posterior_table(found.posterior, profiles));
  result.tables.emplace_back("hierarchy", hierarchy_table(found.hierarchy));
  result.tables.emplace_back("traces", traces_table(found.posterior));
  result.record.update(record_of(found, profiles));
  result.record["seconds"]["sampling"] = found.posterior.seconds;
}

}  // namespace metavox
