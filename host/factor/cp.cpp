#include "host/factor/cp.hpp"

#include <numbers>

#include "host/errors.hpp"
#include "host/factor/saved_loop.hpp"
#include "host/indices.hpp"

namespace metavox {
namespace {

void make_canonical(CpModel& model) {
  std::vector<Eigen::Index> order = count_to<Eigen::Index>(model.weights.size());
  std::ranges::stable_sort(order, std::greater(), [&](Eigen::Index r) { return model.weights[r]; });
  const CpModel unsorted = model;
  for (Eigen::Index r = 0; r < model.weights.size(); ++r) {
    model.weights[r] = unsorted.weights[order[r]];
    double left_over = 1;
    for (std::size_t mode = 0; mode < model.factors.size(); ++mode) {
      const auto column = unsorted.factors[mode].col(order[r]);
      const double own = column.maxCoeff() < -column.minCoeff() ? -1 : 1;
      model.factors[mode].col(r) = column * (mode + 1 < model.factors.size() ? own : left_over);
      left_over *= own;
    }
  }
}

WorkRecord record_of(const CpModel& model) {
  WorkRecord record = WorkRecord::of({model.converged ? 1.0 : 0.0, model.seconds_per_sweep});
  record.put<double>("errors", model.errors);
  record.put<double>("weights", {model.weights.data(), static_cast<std::size_t>(model.weights.size())});
  for (std::size_t mode = 0; mode < model.factors.size(); ++mode)
    record.put<double>(std::to_string(mode), values_of(model.factors[mode]));
  return record;
}

CpModel model_of(const WorkRecord& record, const TensorShape& shape) {
  const std::vector<double> weights = record.get<double>("weights");
  const std::vector<double> values = record.get<double>("values");
  CpModel model{{},
                Eigen::Map<const Vector>(weights.data(), std::ssize(weights)),
                record.get<double>("errors"),
                values.at(0) != 0,
                values.at(1)};
  for (std::size_t mode = 0; mode < shape.size(); ++mode) {
    const std::vector<double> own = record.get<double>(std::to_string(mode));
    WorkRecord::require(own.size() == shape[mode] * weights.size());
    model.factors.emplace_back(Eigen::Map<const Small>(own.data(), shape[mode], std::ssize(weights)));
  }
  return model;
}

}  // namespace

Small CpModel::congruences() const {
  Small all = Small::Ones(weights.size(), weights.size());
  for (const Small& factor : factors) all.array() *= narrow_gram(factor).array();
  return all;
}

Small fixed_start(std::size_t side, std::size_t components) {
  Small start(side, components);
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t r = 0; r < components; ++r)
      start(i, r) = std::cos(std::numbers::pi * (i + 0.5) * r / side) + 0.1 * std::sin((i + 1.0) * (r + 1.0));
  }
  return start;
}

Vector normalize_columns(Small& factor, const Small& otherwise) {
  Vector lengths = factor.colwise().norm();
  for (Eigen::Index r = 0; r < lengths.size(); ++r) {
    if (lengths[r] > 0) {
      factor.col(r) *= 1 / lengths[r];
    } else {
      factor.col(r) = otherwise.col(r);
    }
  }
  return lengths;
}

void run_sweeps(CpModel& model, const CpOptions& options, const std::function<double()>& sweep) {
  const Stopwatch watch;
  while (model.errors.size() < options.sweeps && !model.converged) {
    const double error = sweep();
    // Where a model explains under 2%, as in a whole scan, all its gains are small, and a start would pass for a fit.
    const double least_gain = options.tolerance * std::clamp(100 * (1 - error), 0.0, 1.0);
    model.converged = options.tolerance > 0 && !model.errors.empty() && model.errors.back() - error < least_gain;
    model.errors.push_back(error);
  }
  model.seconds_per_sweep = watch.seconds() / static_cast<double>(model.errors.size());
}

CpModel cp_from(TensorProducts& tensor, std::vector<Small> start, const CpOptions& options,
                const std::function<void()>& after_sweep) {
  for (std::size_t mode = 0; mode < start.size(); ++mode) {
    normalize_columns(start[mode], start[mode]);
    tensor.set(mode, std::move(start[mode]));
  }
  CpModel model;
  run_sweeps(model, options, [&] {
    Small product;
    for (std::size_t mode = 0; mode < start.size(); ++mode) {
      product = tensor.product(mode);
      Small factor = tensor.solve(mode, product);
      model.weights = normalize_columns(factor, tensor.factors()[mode]);
      tensor.set(mode, std::move(factor));
    }
    after_sweep();
    return tensor.squares() > 0
               ? std::sqrt(tensor.residual(start.size() - 1, product, model.weights) / tensor.squares())
               : 0;
  });
  model.factors = tensor.factors();
  make_canonical(model);
  return model;
}

CpModel cp(const Workspace& space, const Tensor& tensor, const CpOptions& options) {
  TensorProducts products(space.algebra(), tensor, options.components, space.resources.threads);
  if (products.squares() == 0) throw InputError("every value of the tensor is zero");
  const std::size_t most = options.starts * options.sweeps;
  CpModel best;
  space.resources.progress("Sweeps", 0, most);
  for (std::size_t attempt = 0; attempt < options.starts; ++attempt) {
    const WorkRecord record = remembered(space, "cp-" + std::to_string(attempt), [&] {
      Random random(options.seed, Stream::factor, attempt);
      std::vector<Small> start;
      for (const std::size_t side : tensor.shape) {
        Small& own = start.emplace_back(fixed_start(side, options.components));
        if (attempt > 0) std::generate_n(own.data(), own.size(), [&] { return random.normal(); });
      }
      std::size_t done = attempt * options.sweeps;
      return record_of(cp_from(products, std::move(start), options, [&] {
        if (++done < most) space.resources.progress("Sweeps", done, most);
      }));
    });
    CpModel model = model_of(record, tensor.shape);
    if (attempt == 0 || model.errors.back() < best.errors.back()) best = std::move(model);
  }
  space.resources.progress("Sweeps", most, most);
  return best;
}

}  // namespace metavox
