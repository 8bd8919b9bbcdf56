#include "host/projection/sammon.hpp"

#include <lbfgs.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/errors.hpp"
#include "host/random.hpp"
#include "kernels/algebra.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/pair_stress.hpp"

namespace metavox::projection {
namespace {

using Place = PairStress::Place;

/// Floats lose least around zero, and the kernel's floor on distances needs a known size.
struct Units {
  explicit Units(const Matrix& rows) : centre(rows.columns) {
    for (std::size_t i = 0; i < rows.values.size(); ++i)
      centre[i % rows.columns] += rows.values[i] / static_cast<double>(rows.rows());
    for (std::size_t i = 0; i < rows.values.size(); ++i)
      size = std::max(size, std::abs(rows.values[i] - centre[i % rows.columns]));
  }

  [[nodiscard]] std::vector<float> of(const Matrix& rows) const {
    std::vector<float> values(rows.values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>((rows.values[i] - centre[i % rows.columns]) / size) + 0.0F;
    return values;
  }

  std::vector<double> centre;
  double size = 1e-300;
};

/// Keeps the first of equal rows. Returns where each row has gone.
Rows merge_duplicates(std::vector<float>& values, std::size_t columns) {
  const std::vector<float> all = std::exchange(values, {});
  std::unordered_map<std::string_view, std::uint32_t> places;
  Rows merged;
  for (std::size_t at = 0; at < all.size(); at += columns) {
    const auto [entry, is_new] =
        places.try_emplace({reinterpret_cast<const char*>(&all[at]), columns * sizeof(float)}, places.size());
    if (is_new) values.insert(values.end(), &all[at], &all[at] + columns);
    merged.push_back(entry->second);
  }
  return merged;
}

/// Rows span fewer dimensions than their number, so a wide table turns into a square one with the same distances.
std::size_t narrow(std::vector<float>& values, std::size_t columns, int threads) {
  const std::size_t count = values.size() / columns;
  if (columns < 2 * count || count > 1000) return columns;
  std::vector<double> gram(count * count);
  parallel_for(threads, count, [&](std::size_t a, int) {
    const float* own = &values[a * columns];
    for (std::size_t b = 0; b <= a; ++b)
      gram[a * count + b] = gram[b * count + a] =
          std::transform_reduce(own, own + columns, &values[b * columns], 0.0, std::plus(), std::multiplies<double>());
  });
  const Eigenpairs pairs = eigenpairs_on_host(gram, count);
  values.resize(count * count);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(pairs.vectors[i % count * count + i / count] *
                                   std::sqrt(std::max(pairs.values[i % count], 0.0)));
  return count;
}

Device device_for(RowSet rows, RowSet anchors, const Resources& resources) {
  constexpr double typical_steps = 150, terms_a_second = 1.5e10;
  return choose_device(resources, [&](const Backend& backend) {
    const RowSet few{anchors.values.first(std::min<std::size_t>(anchors.size(), 200) * anchors.columns),
                     anchors.columns};
    std::vector<Place> places;
    places.reserve(few.size());
    for (std::size_t i = 0; i < few.size(); ++i)
      places.push_back({static_cast<float>(i % 17), static_cast<float>(i) / 17});
    std::vector<PairSums> sums(few.size());
    backend.pair_stress(few, few)->add_up(places, places, sums);
    Trial trial;
    for (const PairSums& own : sums)
      trial.rounded.push_back(own.stress + own.distances + own.weight + std::hypot(own.x, own.y));
    if (backend.name() == "cpu")
      trial.seconds =
          typical_steps * rows.size() * anchors.size() * (rows.columns + 10) / terms_a_second / resources.threads;
    return trial;
  });
}

/// The stress as liblbfgs sees it. Each point is scaled by the root of its curvature, which spares most of the steps.
class Descent {
 public:
  Descent(PairStress& pairs, std::vector<Place> start, SammonFit& fit, const SammonOptions& options,
          const Resources& resources)
      : places(std::move(start)),
        pairs_(pairs),
        fit_(fit),
        options_(options),
        resources_(resources),
        sums_(places.size()) {
    const double stress = add_up();
    fit.stresses.push_back(stress);
    for (const PairSums& own : sums_) scales_.push_back(std::sqrt(4 * own.weight / total_) + 1e-30);
  }

  void run() {
    const int count = 2 * static_cast<int>(places.size());
    const std::unique_ptr<double, void (*)(double*)> values(lbfgs_malloc(count), lbfgs_free);
    if (!values) throw std::bad_alloc();
    for (int i = 0; i < count; ++i) values.get()[i] = places[i / 2][i % 2] * scales_[i / 2];
    best_ = places;
    lbfgs_parameter_t settings;
    lbfgs_parameter_init(&settings);
    settings.m = 10;
    settings.epsilon = 0;
    settings.max_linesearch = 10;
    resources_.progress("Sammon", 0, options_.iterations);
    // Any other end is a line search that rounding has left nothing to gain.
    fit_.converged = true;
    if (lbfgs(count, values.get(), nullptr, evaluate, after_step, this, &settings) == LBFGSERR_OUTOFMEMORY)
      throw std::bad_alloc();
    if (failure_) std::rethrow_exception(failure_);
    resources_.progress("Sammon", options_.iterations, options_.iterations);
    places = best_;
  }

  std::vector<Place> places;

 private:
  double add_up() {
    if (places != summed_) {
      const Stopwatch watch;
      pairs_.add_up(places, places, sums_);
      fit_.seconds_adding += watch.seconds();
      summed_ = places;
      ++fit_.evaluations;
    }
    double stress = total_ = 0;
    for (const PairSums& own : sums_) {
      stress += own.stress;
      total_ += own.distances;
    }
    return stress / total_;
  }

  /// No exception may pass through the library.
  template <class Work>
  double guarded(Work work) {
    try {
      if (!failure_) return work();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return 1;
  }

  static double evaluate(void* self, const double* values, double* gradient, int count, double /*step*/) {
    Descent& own = *static_cast<Descent*>(self);
    return own.guarded([&] {
      for (int i = 0; i < count; ++i) own.places[i / 2][i % 2] = static_cast<float>(values[i] / own.scales_[i / 2]);
      const double stress = own.add_up();
      // Each pair is in the total twice.
      for (int i = 0; i < count; ++i)
        gradient[i] = 4 * (i % 2 == 0 ? own.sums_[i / 2].x : own.sums_[i / 2].y) / own.total_ / own.scales_[i / 2];
      return stress;
    });
  }

  static int after_step(void* self, const double*, const double*, double stress, double, double, double, int, int step,
                        int) {
    constexpr int window = 5;
    Descent& own = *static_cast<Descent*>(self);
    return static_cast<int>(own.guarded([&] {
      own.best_ = own.places;
      std::vector<double>& stresses = own.fit_.stresses;
      stresses.push_back(stress);
      own.resources_.progress("Sammon", step, own.options_.iterations);
      if (step >= window && stresses[step - window] - stress <= window * own.options_.tolerance * stress) return 1.0;
      own.fit_.converged = stresses.size() <= own.options_.iterations;
      return own.fit_.converged ? 0.0 : 1.0;
    }));
  }

  PairStress& pairs_;
  SammonFit& fit_;
  const SammonOptions& options_;
  const Resources& resources_;
  std::vector<PairSums> sums_;
  std::vector<double> scales_;
  std::vector<Place> summed_, best_;
  double total_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

SammonFit sammon(const Matrix& rows, std::span<const Point> start, const SammonOptions& options,
                 const Resources& resources) {
  const Units units(rows);
  std::vector<float> values = units.of(rows);
  const Rows merged = merge_duplicates(values, rows.columns);
  std::vector<Place> places(values.size() / rows.columns);
  if (places.size() < 3) throw InputError("a Sammon map needs three different rows");
  // Different rows that start in one place would feel no push apart.
  Random random(1, Stream::factor);
  for (std::size_t i = 0; i < 2 * merged.size(); ++i)
    places[merged[i / 2]][i % 2] = static_cast<float>(start[i / 2][i % 2] / units.size + 1e-6 * random.uniform());
  const std::size_t columns = narrow(values, rows.columns, resources.threads);
  const RowSet set{values, columns};
  const Device device = device_for(set, set, resources);
  SammonFit fit{.duplicates = merged.size() - places.size(), .device = device.choice};
  const std::unique_ptr<PairStress> pairs = device.backend->pair_stress(set, set);
  Descent descent(*pairs, std::move(places), fit, options, resources);
  descent.run();
  for (const std::uint32_t own : merged)
    fit.points.push_back({descent.places[own][0] * units.size, descent.places[own][1] * units.size});
  return fit;
}

std::vector<Point> place_among(const Matrix& rows, const Matrix& anchors, std::span<const Point> places,
                               const Resources& resources) {
  constexpr std::size_t most_steps = 500;
  const Units units(anchors);
  std::vector<float> fixed = units.of(anchors);
  const std::vector<float> values = units.of(rows);
  const Rows merged = merge_duplicates(fixed, rows.columns);
  const RowSet own{values, rows.columns};
  const RowSet others{fixed, rows.columns};
  std::vector<Place> fixed_places(others.size());
  for (std::size_t i = 0; i < 2 * merged.size(); ++i)
    fixed_places[merged[i / 2]][i % 2] = static_cast<float>(places[i / 2][i % 2] / units.size);
  std::vector<Place> moving(own.size());
  std::vector<char> is_anchor(own.size());
  parallel_for(resources.threads, own.size(), [&](std::size_t i, int) {
    std::pair<float, std::size_t> nearest{INFINITY, 0};
    const float* row = &values[i * own.columns];
    for (std::size_t k = 0; k < others.size(); ++k) {
      const auto square = [](float a, float b) { return (a - b) * (a - b); };
      nearest = std::min(
          nearest,
          {std::transform_reduce(row, row + own.columns, &fixed[k * own.columns], 0.0F, std::plus(), square), k});
    }
    moving[i] = fixed_places[nearest.second];
    is_anchor[i] = nearest.first == 0 ? 1 : 0;
  });
  const Device device = device_for(own, others, resources);
  const std::unique_ptr<PairStress> pairs = device.backend->pair_stress(own, others);
  std::vector<PairSums> sums(own.size());
  // Majorization: a step to the least of a bowl that lies above the stress, so that it never rises.
  double longest = 1;
  for (std::size_t step = 0; step < most_steps && longest > 1e-6; ++step) {
    resources.progress("Placing", step, most_steps);
    pairs->add_up(moving, fixed_places, sums);
    longest = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (is_anchor[i] != 0) continue;
      moving[i] = {static_cast<float>(moving[i][0] - sums[i].x / sums[i].weight),
                   static_cast<float>(moving[i][1] - sums[i].y / sums[i].weight)};
      longest = std::max(longest, std::hypot(sums[i].x, sums[i].y) / sums[i].weight);
    }
  }
  resources.progress("Placing", most_steps, most_steps);
  std::vector<Point> points;
  points.reserve(moving.size());
  for (const Place& place : moving) points.push_back({place[0] * units.size, place[1] * units.size});
  return points;
}

}  // namespace metavox::projection
