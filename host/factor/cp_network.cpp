#include "host/factor/cp_network.hpp"

#include "host/errors.hpp"
#include "host/factor/saved_loop.hpp"
#include "host/inference/fdr.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr std::size_t voxels_per_task = 1024;

/// For each spatial mode, the masks' marginals with unit length. Columns past the masks are zero.
std::vector<Small> templates_of(std::span<const NodeMask> masks, const TensorShape& shape, std::size_t components) {
  std::vector<Small> templates;
  for (std::size_t mode = 0, step = 1; mode + 1 < shape.size(); step *= shape[mode++]) {
    Small& own = templates.emplace_back(Small::Zero(shape[mode], components));
    for (std::size_t r = 0; r < masks.size(); ++r) {
      for (const std::uint32_t voxel : masks[r]) ++own(voxel / step % shape[mode], r);
    }
    normalize_columns(own, own);
  }
  return templates;
}

/// Sets the least-squares time courses, and returns the squares that are left.
double fit_time(TensorProducts& scan) {
  const std::size_t time = scan.shape().size() - 1;
  const Small product = scan.product(time);
  scan.set(time, scan.solve(time, product));
  return scan.residual(time, product, Vector::Ones(product.cols()));
}

struct Guidance {
  std::vector<Small> templates, start;
  Vector pulls;
};

void fit_space(TensorProducts& scan, std::size_t mode, const Guidance& guidance) {
  const Small product = scan.product(mode);
  const Small gram = scan.other_grams(mode);
  Small factor = scan.factors()[mode];
  Vector column(factor.rows());
  for (Eigen::Index r = 0; r < factor.cols(); ++r) {
    for (Eigen::Index i = 0; i < factor.rows(); ++i) {
      const double others = factor.row(i).dot(gram.row(r)) - factor(i, r) * gram(r, r);
      column[i] = std::max(0.0, product(i, r) - others + guidance.pulls[r] * guidance.templates[mode](i, r));
    }
    if (const double length = column.norm(); length > 0) factor.col(r) = column / length;
  }
  scan.set(mode, std::move(factor));
}

/// Returns the relative error without the penalty too.
std::pair<CpModel, double> guided_fit(TensorProducts& scan, const Guidance& guidance, const CpOptions& options) {
  const std::size_t time = guidance.start.size();
  for (std::size_t mode = 0; mode < time; ++mode) scan.set(mode, guidance.start[mode]);
  double left = fit_time(scan);
  CpModel model;
  run_sweeps(model, options, [&] {
    double penalty = 0;
    for (std::size_t mode = 0; mode < time; ++mode) {
      fit_space(scan, mode, guidance);
      penalty += (scan.factors()[mode] - guidance.templates[mode]).colwise().squaredNorm().dot(guidance.pulls);
    }
    left = fit_time(scan);
    return std::sqrt((left + penalty) / scan.squares());
  });
  model.factors = scan.factors();
  model.weights = normalize_columns(model.factors[time], model.factors[time]);
  return {std::move(model), std::sqrt(left / scan.squares())};
}

/// Turns each voxel's series by its own amount, which keeps its spectrum and breaks its ties to the others.
void shift_series(const Tensor& from, const Tensor& to, Random random, int threads) {
  const std::size_t length = from.shape.back();
  std::vector<std::uint32_t> shifts(from.values().size() / length);
  for (std::uint32_t& shift : shifts) shift = random.below(length);
  Team(threads).for_parts(shifts.size(), voxels_per_task / 8, [&](std::size_t first, std::size_t count, int) {
    for (std::size_t t = 0; t < length; ++t) {
      for (std::size_t voxel = first; voxel < first + count; ++voxel) {
        const std::size_t source = t + shifts[voxel] - (t + shifts[voxel] < length ? 0 : length);
        to.data.get()[t * shifts.size() + voxel] = from.data.get()[source * shifts.size() + voxel];
      }
    }
  });
}

double p_value(std::span<const double> null, double observed) {
  const auto as_good = std::ranges::count_if(null, [&](double value) { return value >= observed; });
  return null.empty() ? NAN : (1.0 + as_good) / (1.0 + null.size());
}

void test_nodes(Network& network, const Workspace& space, const Tensor& scan, const Guidance& guidance,
                const NetworkOptions& options) {
  if (options.shifts == 0) return;
  const Tensor shifted = Tensor::zeros(scan.shape, scan.order);
  std::vector<std::vector<double>> nulls(network.nodes.size());
  for (std::size_t i = 0; i < options.shifts; ++i) {
    space.resources.progress("Shifts", i, options.shifts);
    const WorkRecord record = remembered(space, "shift-" + std::to_string(i), [&] {
      shift_series(scan, shifted, Random(options.fit.seed, Stream::noise, i), space.resources.threads);
      TensorProducts products(space.algebra(), shifted, nulls.size(), space.resources.threads);
      const Vector strengths = guided_fit(products, guidance, options.fit).first.weights;
      return WorkRecord::of({strengths.begin(), strengths.end()});
    });
    const std::vector<double> strengths = record.get<double>("values");
    for (std::size_t r = 0; r < nulls.size(); ++r) nulls[r].push_back(strengths.at(r));
  }
  space.resources.progress("Shifts", options.shifts, options.shifts);
  for (std::size_t r = 0; r < nulls.size(); ++r) {
    Network::Node& node = network.nodes[r];
    std::ranges::sort(nulls[r], std::greater());
    node.critical = nulls[r][std::max<std::size_t>((options.shifts + 1) / 20, 1) - 1];
    node.p = p_value(nulls[r], network.model.weights[r]);
    node.is_kept = network.model.weights[r] > node.critical;
  }
}

/// Tests each correlation against those of all circular shifts.
std::vector<Network::Edge> edges_of(const Network& network, int threads) {
  const Small& time = network.model.factors.back();
  const Eigen::Index length = time.rows();
  std::vector<Vector> courses;
  std::vector<Network::Edge> edges;
  for (std::size_t b = 0; b < network.nodes.size(); ++b) {
    courses.emplace_back(time.col(b).array() - time.col(b).mean()).normalize();
    for (std::size_t a = 0; a < b; ++a) {
      if (network.nodes[a].is_kept && network.nodes[b].is_kept) edges.push_back({a, b, 0, 0, 0});
    }
  }
  std::vector<float> log_p(edges.size());
  parallel_for(threads, edges.size(), [&](std::size_t i, int) {
    Network::Edge& edge = edges[i];
    const Vector& a = courses[edge.a];
    const Vector& b = courses[edge.b];
    std::vector<double> null;
    for (Eigen::Index shift = 1; shift < length; ++shift)
      null.push_back(std::abs(a.head(length - shift).dot(b.tail(length - shift)) + a.tail(shift).dot(b.head(shift))));
    edge.r = a.dot(b);
    edge.p = p_value(null, std::abs(edge.r));
    log_p[i] = static_cast<float>(std::log(edge.p));
  });
  if (!edges.empty()) adjust_for_fdr(log_p, log_p.size(), false);
  // They come back in single precision, and one of exactly 0.05 must pass.
  for (std::size_t i = 0; i < edges.size(); ++i)
    edges[i].p_fdr = std::max(std::round(1e6 * std::exp(double{log_p[i]})) / 1e6, edges[i].p);
  std::ranges::stable_sort(edges, std::greater(), [](const Network::Edge& edge) { return std::abs(edge.r); });
  return edges;
}

/// The mask at a random place of the grid. Places outside the brain would explain nothing, and so flatter the mask.
NodeMask moved(const NodeMask& mask, const TensorShape& shape, std::span<const std::uint8_t> in_brain, Random& random) {
  constexpr int tries = 1000;
  std::vector<std::array<std::size_t, 3>> room;  // For each mode: its step, the mask's start and the possible starts.
  for (std::size_t mode = 0, step = 1; mode + 1 < shape.size(); step *= shape[mode++]) {
    const auto index = [&](std::uint32_t voxel) { return voxel / step % shape[mode]; };
    const auto [low, high] = std::ranges::minmax(mask, {}, index);
    room.push_back({step, index(low), shape[mode] - (index(high) - index(low))});
  }
  NodeMask best;
  for (int i = 0; i < tries && 10 * best.size() < 9 * mask.size(); ++i) {
    std::int64_t offset = 0;
    for (const auto& [step, start, starts] : room)
      offset +=
          (std::int64_t{random.below(starts)} - static_cast<std::int64_t>(start)) * static_cast<std::int64_t>(step);
    NodeMask inside;
    for (const std::uint32_t voxel : mask) {
      if (in_brain[voxel + offset] != 0) inside.push_back(static_cast<std::uint32_t>(voxel + offset));
    }
    if (inside.size() > best.size()) best = std::move(inside);
  }
  return best.empty() ? mask : best;
}

double explained_by(TensorProducts& scan, std::span<const NodeMask> masks) {
  std::vector<Small> templates = templates_of(masks, scan.shape(), scan.factors()[0].cols());
  for (std::size_t mode = 0; mode < templates.size(); ++mode) scan.set(mode, std::move(templates[mode]));
  return 1 - fit_time(scan) / scan.squares();
}

Guidance guidance_for(const TensorProducts& scan, std::span<const NodeMask> masks, std::size_t brain_voxels,
                      const NetworkOptions& options) {
  const std::size_t count = options.fit.components;
  Guidance guidance{templates_of(masks, scan.shape(), count), {}, Vector::Zero(count)};
  for (std::size_t r = 0; r < masks.size(); ++r)
    guidance.pulls[r] = options.guidance * scan.squares() * masks[r].size() / brain_voxels;
  Random random(options.fit.seed, Stream::factor);
  guidance.start = guidance.templates;
  for (Small& start : guidance.start) {
    for (std::size_t r = masks.size(); r < count; ++r) {
      for (Eigen::Index i = 0; i < start.rows(); ++i) start(i, r) = random.uniform();
    }
    normalize_columns(start, start);
  }
  return guidance;
}

}  // namespace

void standardize_series(const Tensor& scan, int threads) {
  const std::size_t length = scan.shape.back();
  const std::size_t voxels = scan.values().size() / length;
  const auto times = static_cast<double>(length);
  Team(threads).for_parts(voxels, voxels_per_task, [&](std::size_t first, std::size_t count, int) {
    const auto each = [&](auto visit) {
      for (std::size_t t = 0; t < length; ++t) {
        for (std::size_t i = 0; i < count; ++i) visit(i, t - (times - 1) / 2, scan.data.get()[t * voxels + first + i]);
      }
    };
    std::vector<double> means(count), slopes(count), scales(count);
    const double per_spread = 12 / (times * (times * times - 1));
    each([&](std::size_t i, double t, double value) {
      means[i] += value / times;
      slopes[i] += value * t * per_spread;
    });
    const auto rest = [&](std::size_t i, double t, double value) { return value - means[i] - slopes[i] * t; };
    each([&](std::size_t i, double t, double value) { scales[i] += rest(i, t, value) * rest(i, t, value); });
    for (std::size_t i = 0; i < count; ++i) {
      const double deviation = std::sqrt(scales[i] / times);
      scales[i] = deviation > 1e-7 * (std::abs(means[i]) + std::abs(slopes[i]) * times) ? 1 / deviation : 0;
    }
    each([&](std::size_t i, double t, float& value) { value = static_cast<float>(rest(i, t, value) * scales[i]); });
  });
}

std::vector<std::uint8_t> brain_of(const Tensor& scan) {
  std::vector<std::uint8_t> inside(scan.values().size() / scan.shape.back());
  for (std::size_t t = 0; t < scan.shape.back(); ++t) {
    const float* volume = scan.data.get() + t * inside.size();
    for (std::size_t voxel = 0; voxel < inside.size(); ++voxel) inside[voxel] |= volume[voxel] != 0 ? 1 : 0;
  }
  return inside;
}

double Network::map(std::size_t component, std::size_t voxel) const {
  double value = in_brain[voxel];
  for (const Small& factor : std::span(model.factors).first(model.factors.size() - 1)) {
    value *= factor(voxel % factor.rows(), component);
    voxel /= factor.rows();
  }
  return value;
}

double Network::peak(std::size_t component) const {
  double greatest = 0;
  for (std::size_t voxel = 0; voxel < in_brain.size(); ++voxel) greatest = std::max(greatest, map(component, voxel));
  return greatest;
}

Network discover_network(const Workspace& space, const Tensor& scan, std::vector<NodeMask> masks,
                         const NetworkOptions& options) {
  Network network{.in_brain = brain_of(scan)};
  const std::vector<std::uint8_t>& in_brain = network.in_brain;
  for (NodeMask& mask : masks) std::erase_if(mask, [&](std::uint32_t voxel) { return in_brain[voxel] == 0; });
  const Tensor fitted = options.irregular ? Tensor{{in_brain.size(), scan.shape.back()}, scan.order, scan.data} : scan;
  Guidance guidance;
  {
    TensorProducts products(space.algebra(), fitted, options.fit.components, space.resources.threads);
    guidance = guidance_for(products, masks, std::ranges::count(in_brain, 1), options);
    std::tie(network.model, network.relative_error) = guided_fit(products, guidance, options.fit);
    Network::Verification& check = network.verification;
    check.given = explained_by(products, masks);
    for (std::size_t i = 0; i < options.shifts; ++i) {
      space.resources.progress("Moved masks", i, options.shifts);
      Random random(options.fit.seed, Stream::relocation, i);
      std::vector<NodeMask> others = masks;
      for (NodeMask& mask : others) mask = moved(mask, scan.shape, in_brain, random);
      check.moved.push_back(explained_by(products, others));
    }
    if (options.shifts > 0) space.resources.progress("Moved masks", options.shifts, options.shifts);
    check.p = p_value(check.moved, check.given);
  }
  for (std::size_t r = 0; r < options.fit.components; ++r) {
    Network::Node node{0, r < masks.size() ? 1.0 : NAN, NAN, NAN, network.model.weights[r] > 0};
    for (std::size_t mode = 0; mode < guidance.templates.size(); ++mode)
      node.cosine *= network.model.factors[mode].col(r).dot(guidance.templates[mode].col(r));
    const double half = network.peak(r) / 2;
    for (std::size_t voxel = 0; voxel < in_brain.size() && half > 0; ++voxel)
      node.voxels += network.map(r, voxel) >= half ? 1 : 0;
    network.nodes.push_back(node);
  }
  test_nodes(network, space, fitted, guidance, options);
  network.edges = edges_of(network, space.resources.threads);
  return network;
}

}  // namespace metavox
