#include "io/results/class_result.hpp"

#include <algorithm>

#include "host/model/experiment.hpp"

namespace metavox {
namespace {

Table ellipsoid_table(const std::vector<FociClass>& classes, const std::vector<MixtureFit>& fits) {
  struct Row {
    const std::string& name;
    std::size_t number;
    const Gaussian& gaussian;
    Spectrum spectrum;
  };
  std::vector<Row> rows;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    for (std::size_t number = 0; const Gaussian& gaussian : fits[i].mixture.gaussians()) {
      rows.push_back({classes[i].name, ++number, gaussian, Spectrum(gaussian.covariance)});
    }
  }
  Table table{{column<std::string>("class", rows, [](const Row& row) { return row.name; }),
               column<std::int64_t>("component", rows, &Row::number)}};
  const auto add = [&](const std::string& name, auto get) { table.columns.push_back(column<double>(name, rows, get)); };
  add("weight", [](const Row& row) { return row.gaussian.weight; });
  for (int axis = 0; axis < 3; ++axis)
    add(std::string(1, "xyz"[axis]), [&](const Row& row) { return row.gaussian.mean[axis]; });
  for (int entry = 0; const char* name : {"sxx", "sxy", "sxz", "syy", "syz", "szz"}) {
    add(name, [&](const Row& row) { return upper_of(row.gaussian.covariance)[entry]; });
    ++entry;
  }
  for (int rank = 1; rank <= 3; ++rank) {
    add_places(table, "axis" + std::to_string(rank) + "_", rows, [&](const Row& row) {
      const Vector3 axis = row.spectrum.axes.col(3 - rank) * std::sqrt(row.spectrum.values[3 - rank]);
      return as_array(axis.maxCoeff() >= -axis.minCoeff() ? axis : Vector3(-axis));
    });
  }
  return table;
}

}  // namespace

void add_mixtures(Result& result, const std::vector<FociClass>& classes, const std::vector<MixtureFit>& fits,
                  const std::vector<double>& priors, const Mask& mask) {
  const auto at = [&mask](std::size_t voxel) { return mask.grid().centre(mask.voxel(voxel)); };
  std::vector<Volume> densities;
  std::vector<Volume> shares;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    densities.push_back(Volume::of(Volume::Meaning::statistic, [&fits, at, i](std::size_t voxel) {
      return std::exp(fits[i].mixture.log_density(at(voxel)));
    }));
    shares.push_back(Volume::of(Volume::Meaning::statistic,
                                [&, at, i](std::size_t voxel) { return posteriors(fits, priors, at(voxel))[i]; }));
  }
  result.volumes.emplace_back("stat", std::move(densities));
  result.volumes.emplace_back("posterior", std::move(shares));
  result.add("labels", Volume::Meaning::label, [&, at](std::size_t voxel) {
    const std::vector<double> own = posteriors(fits, priors, at(voxel));
    return std::ranges::max_element(own) - own.begin() + 1;
  });

  result.tables.emplace_back("ellipsoids", ellipsoid_table(classes, fits));
  result.tables.emplace_back(
      "classes",
      Table{{numbering("label", classes.size()),
             column<std::string>("class", classes, &FociClass::name),
             column<std::int64_t>("foci", classes, [](const FociClass& c) { return count_foci(c.experiments); }),
             {"prior", priors},
             column<std::int64_t>("components", fits,
                                  [](const MixtureFit& fit) { return fit.mixture.gaussians().size(); }),
             column<double>("mean_log_density", fits, &MixtureFit::score)}});
  for (std::size_t i = 0; i < fits.size(); ++i)
    result.record["held_out_log_density"][classes[i].name] = fits[i].held_out_scores;
}

void add_outliers(Result& result, const Outliers& outliers) {
  const std::vector<Outlier>& rows = outliers.foci;
  const auto label = [](const Outlier& o) {
    return o.experiment->details->labels.empty() ? "" : o.experiment->details->labels[o.experiment->rows[o.focus]];
  };
  Table table{{column<std::string>("class", rows, [](const Outlier& o) { return o.of_class->name; }),
               column<std::string>("experiment", rows, [](const Outlier& o) { return o.experiment->name; }),
               column<std::string>("label", rows, label)}};
  add_places(table, "", rows, [](const Outlier& o) { return o.experiment->foci[o.focus]; });
  table.columns.insert(
      table.columns.end(),
      {column<double>("novelty", rows, &Outlier::novelty), column<double>("p", rows, &Outlier::p),
       column<double>("mirror_gain", rows, &Outlier::mirror_gain),
       column<std::int64_t>("left_right_slip", rows, &Outlier::suggests_slip),
       column<std::string>("file", rows, [](const Outlier& o) { return *o.experiment->details->file; }),
       column<std::int64_t>("line", rows, [](const Outlier& o) {
         return o.experiment->details->foci[o.experiment->rows[o.focus]].line;
       })});
  result.tables.emplace_back("outliers", std::move(table));
  result.tables.emplace_back(
      "classes",
      Table{{column<std::string>("class", outliers.models, [](const ClassModel& m) { return m.members->name; }),
             column<std::int64_t>("foci", outliers.models,
                                  [](const ClassModel& m) { return count_foci(m.members->experiments); }),
             column<double>("width_mm", outliers.models, &ClassModel::width)}});
}

}  // namespace metavox
