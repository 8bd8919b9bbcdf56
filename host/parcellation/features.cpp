#include "host/parcellation/features.hpp"

#include <fmt/format.h>

#include "host/errors.hpp"
#include "host/factor/solvers.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

constexpr std::size_t names_shown = 11;  // One more than quote_some lists.

std::vector<std::uint32_t> rows_in_use(const Profiles& profiles, Findings& findings) {
  std::vector<std::uint32_t> rows;
  std::vector<std::string> empty;
  std::vector<bool> has_rows(profiles.subjects.size());
  for (std::uint32_t row = 0; row < profiles.rows(); ++row) {
    if (profiles.values.starts[row + 1] > profiles.values.starts[row]) {
      rows.push_back(row);
      has_rows[profiles.subject_of[row]] = true;
    } else if (empty.size() < names_shown) {
      empty.push_back(profiles.row_name(row));
    }
  }
  if (rows.empty()) throw InputError("every row is empty: it has only zeros");
  if (const auto lacking = std::find(has_rows.begin(), has_rows.end(), false); lacking != has_rows.end())
    throw InputError("every row of the subject {} is empty; leave it out",
                     quote(profiles.subjects[lacking - has_rows.begin()].name));
  if (!empty.empty())
    findings.remark(fmt::format("{} empty, with no connection, and labelled 0: {}",
                                count_of(profiles.rows() - rows.size(), "row is", "rows are"), quote_some(empty)));
  return rows;
}

/// The values that are modelled, in the rows that are in use.
class Entries {
 public:
  Entries(const Profiles& profiles, std::span<const std::uint32_t> used) : rows(used), profiles_(profiles) {}

  template <class Visit>
  void for_each_in(std::size_t row, Visit visit) const {
    const bool are_counts = profiles_.kind == Profiles::Values::counts;
    profiles_.values.for_each_in(row, [&](std::uint32_t target, float value) {
      if (are_counts && value < 0)
        throw InputError("{} has {:g} for the target {}, but counts cannot be negative; give --values plain",
                         printable(profiles_.row_name(row)), value, quote(profiles_.targets[target]));
      visit(target, static_cast<double>(are_counts ? std::log1p(value) : value));
    });
  }

  std::span<const std::uint32_t> rows;

 private:
  const Profiles& profiles_;
};

struct Target {
  std::uint32_t index = 0;
  std::size_t entries = 0;
  double first = 0, sum = 0, squares = 0;  ///< Of the entries, about the first.
  double mean = 0, deviation = 0;
};

/// Those that are not constant.
std::vector<Target> targets_in_use(const Profiles& profiles, const Entries& entries, Findings& findings) {
  std::vector<Target> all(profiles.targets.size());
  for (const std::uint32_t row : entries.rows) {
    entries.for_each_in(row, [&](std::uint32_t index, double value) {
      Target& own = all[index];
      if (own.entries++ == 0) own.first = value;
      own.sum += value - own.first;
      own.squares += (value - own.first) * (value - own.first);
    });
  }
  const auto count = static_cast<double>(entries.rows.size());
  std::vector<Target> varying;
  std::vector<std::string> constant;
  for (std::uint32_t index = 0; index < all.size(); ++index) {
    Target own = all[index];
    const double zeros = count - static_cast<double>(own.entries);
    const double shift = (own.sum - zeros * own.first) / count;
    own.index = index;
    own.mean = own.first + shift;
    own.deviation = std::sqrt(std::max((own.squares + zeros * own.first * own.first) / count - shift * shift, 0.0));
    if (own.deviation > 0) varying.push_back(own);
    if (own.deviation == 0 && constant.size() < names_shown) constant.push_back(profiles.targets[index]);
  }
  if (varying.empty()) throw InputError("every column is constant, so nothing tells the rows apart");
  if (!constant.empty())
    findings.remark(fmt::format("{} constant, and left out: {}",
                                count_of(all.size() - varying.size(), "column is", "columns are"),
                                quote_some(constant)));
  return varying;
}

/// The targets in use, scaled if asked. Those that are mostly filled lose their mean, so that nothing large cancels.
SparseRows scaled_rows(const Entries& entries, std::span<const Target> targets, std::size_t all_targets, bool scales) {
  std::vector<std::size_t> column_of(all_targets, targets.size());
  std::vector<std::uint32_t> filled;
  for (std::size_t column = 0; column < targets.size(); ++column) {
    column_of[targets[column].index] = column;
    if (2 * targets[column].entries > entries.rows.size()) filled.push_back(column);
  }
  SparseRows matrix{targets.size()};
  std::vector<double> held(targets.size());
  const auto add = [&](std::size_t column, double value) {
    matrix.add(column, scales ? value / targets[column].deviation : value);
  };
  for (const std::uint32_t row : entries.rows) {
    entries.for_each_in(row, [&](std::uint32_t index, double value) {
      const std::size_t column = column_of[index];
      if (column == targets.size()) return;
      2 * targets[column].entries > entries.rows.size() ? void(held[column] = value) : add(column, value);
    });
    for (const std::uint32_t column : filled) add(column, std::exchange(held[column], 0) - targets[column].mean);
    matrix.end_row();
  }
  return matrix;
}

/// Rows that are standardized together.
struct Groups {
  /// By group and column: the mean of value(entry).
  template <class Value>
  [[nodiscard]] Small means(const Block& block, Value value) const {
    Small sums = Small::Zero(std::ssize(sizes), static_cast<Eigen::Index>(block.columns));
    for (std::size_t row = 0; row < block.rows; ++row) {
      for (std::size_t i = 0; i < block.columns; ++i) sums(of[row], i) += value(block.row(row)[i]) / sizes[of[row]];
    }
    return sums;
  }

  void centre(const Block& block) const {
    const Small mean = means(block, [](double x) { return x; });
    for (std::size_t row = 0; row < block.rows; ++row) {
      for (std::size_t i = 0; i < block.columns; ++i) block.row(row)[i] -= static_cast<float>(mean(of[row], i));
    }
  }

  std::vector<std::uint32_t> of;
  std::vector<double> sizes;
};

/// The scores of the leading components, and their share of the variance.
std::pair<Block, double> principal_components(const SparseRows& rows, const Groups& groups, std::size_t count,
                                              const Resources& resources) {
  // On the CPU, so that the features do not depend on the device.
  const Workspace space({.threads = resources.threads, .progress = resources.progress}, 0);
  const Operator plain = sparse_operator(space, rows);
  const auto apply = [&](Side side, const Block& in, const Block& out) {
    const Block centred = side == Side::plain ? out : space.zeros(in.rows, in.columns);
    side == Side::plain ? plain.apply(side, in, out) : space.copy(in, centred);
    groups.centre(centred);
    if (side == Side::transposed) plain.apply(side, centred, out);
  };
  Operator matrix{plain.rows, plain.columns, apply, plain.work};
  Small sums = Small::Zero(std::ssize(groups.sizes), static_cast<Eigen::Index>(rows.columns));
  for (std::size_t row = 0; row < rows.rows(); ++row)
    rows.for_each_in(row, [&](std::uint32_t column, double value) { sums(groups.of[row], column) += value; });
  for (Eigen::Index group = 0; group < sums.rows(); ++group)
    matrix.removed += sums.row(group).squaredNorm() / groups.sizes[group];
  matrix.total = std::max(plain.total - matrix.removed, 1e-30);
  const Block scores = svd_up_to_rank(space, matrix, {std::min({count, matrix.rows, matrix.columns})}).left;
  return {scores, std::min(space.dots(scores, scores).sum() / matrix.total, 1.0)};
}

/// The columns, of a centred block, that add something to those before them. One that does not would make every
/// cluster flat, and favour large ones.
std::vector<std::size_t> independent_columns(const Block& block) {
  constexpr double least_share = 1e-5;
  const auto width = static_cast<Eigen::Index>(block.columns);
  Small rest = Small::Zero(width, width);
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (Eigen::Index i = 0; i < width; ++i) {
      for (Eigen::Index j = 0; j < width; ++j) rest(i, j) += 1.0 * block.row(row)[i] * block.row(row)[j];
    }
  }
  const Vector squares = rest.diagonal();
  std::vector<std::size_t> kept;
  for (Eigen::Index i = 0; i < width; ++i) {
    if (!(rest(i, i) > least_share * squares[i]) || squares[i] < 1e-10 * squares.maxCoeff()) continue;
    kept.push_back(i);
    const Vector column = rest.col(i) / std::sqrt(rest(i, i));
    rest -= column * column.transpose();
  }
  if (kept.empty()) throw InputError("no column varies within a subject, so nothing tells its rows apart");
  return kept;
}

void standardize(const Block& block, std::span<const std::size_t> columns, const Groups& groups,
                 ProfileFeatures& features) {
  const Small deviations = groups.means(block, [](double x) { return x * x; }).cwiseSqrt();
  features.observations.features = static_cast<int>(columns.size());
  for (const std::size_t i : columns) features.lengths.push_back(deviations.col(i).mean());
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (const std::size_t i : columns) {
      const double deviation = deviations(groups.of[row], i);
      features.observations.values.push_back(deviation > 0 ? static_cast<float>(block.row(row)[i] / deviation) : 0);
    }
  }
}

}  // namespace

ProfileFeatures features_of(const Profiles& profiles, const FeatureOptions& options, const Resources& resources,
                            Findings& findings) {
  ProfileFeatures features;
  features.rows = rows_in_use(profiles, findings);
  Observations& observations = features.observations;
  observations.subjects = profiles.subjects.size();
  Groups groups{{}, std::vector<double>(options.by_subject ? profiles.subjects.size() : 1)};
  for (const std::uint32_t row : features.rows) {
    observations.subject_of.push_back(profiles.subject_of[row]);
    if (!profiles.voxels.empty()) observations.voxels.push_back(profiles.voxels[row]);
    ++groups.sizes[groups.of.emplace_back(options.by_subject ? profiles.subject_of[row] : 0)];
  }
  const Entries entries(profiles, features.rows);
  const std::vector<Target> targets = targets_in_use(profiles, entries, findings);
  const bool reduces = options.components > 0 || targets.size() > FeatureOptions::most_targets;
  // Logarithms of counts share a unit, in which a target that a few streamlines reach should stay small.
  const SparseRows rows =
      scaled_rows(entries, targets, profiles.targets.size(), !reduces || profiles.kind != Profiles::Values::counts);
  Block block;
  if (reduces) {
    std::tie(block, features.explained) = principal_components(
        rows, groups, options.components > 0 ? options.components : FeatureOptions::default_components, resources);
  } else {
    block = Block::zeros(rows.rows(), rows.columns);
    for (std::size_t row = 0; row < rows.rows(); ++row)
      rows.for_each_in(row, [&](std::uint32_t column, float value) { block.row(row)[column] = value; });
    groups.centre(block);
  }
  const std::vector<std::size_t> columns = independent_columns(block);
  std::vector<std::string> dependent;
  for (std::size_t i = 0; !reduces && i < targets.size(); ++i) {
    if (!std::ranges::binary_search(columns, i)) dependent.push_back(profiles.targets[targets[i].index]);
  }
  if (!dependent.empty())
    findings.remark(fmt::format("{} from those before, as when rows sum to 1, and left out: {}",
                                count_of(dependent.size(), "column follows", "columns follow"), quote_some(dependent)));
  features.targets = targets.size() - dependent.size();
  standardize(block, columns, groups, features);
  return features;
}

}  // namespace metavox
