#include "io/parcellation/unplaced.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/errors.hpp"
#include "host/parcellation/model.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

using Places = Unplaced::Places;

std::vector<Int3> voxels_in(const Mask& mask, RowOrder order) {
  const Grid& grid = mask.grid();
  const Int3 size = grid.file_size();
  const bool turns = order == RowOrder::fsl && grid.file_to_mm().determinant() > 0;
  std::vector<Int3> voxels;
  mask.for_each([&](std::uint32_t, const Int3& at) { voxels.push_back(at); });
  std::ranges::sort(voxels, {}, [&, layout = grid.file_layout()](const Int3& at) {
    const auto [i, j, k] = from_flat_index(static_cast<int>(layout(at[0], at[1], at[2])), size);
    return order == RowOrder::numpy ? Int3{i, j, k} : Int3{k, j, turns ? -i : i};
  });
  return voxels;
}

/// How much neighbours differ in a few sums of their targets.
double roughness(const SparseRows& values, std::span<const Int3> voxels) {
  constexpr std::size_t width = 8;
  std::vector<double> sums(voxels.size() * width);
  for (std::size_t row = 0; row < voxels.size(); ++row)
    values.for_each_in(
        row, [&](std::size_t target, float value) { sums[row * width + target % width] += std::asinh(value); });
  const std::vector<Neighbours> neighbours = neighbours_of(voxels, std::vector<std::uint32_t>(voxels.size()));
  double total = 0;
  for (std::size_t row = 0; row < voxels.size(); ++row) {
    for (const std::size_t other : neighbours[row]) {
      for (std::size_t i = 0; other < row && i < width; ++i)
        total += std::abs(sums[row * width + i] - sums[other * width + i]);
    }
  }
  return total;
}

RowOrder likely_order(const Mask& mask, const Unplaced& input, Findings& findings) {
  constexpr double clearly = 0.9;
  constexpr std::array<std::string_view, 3> words{"with its first axis fastest",
                                                  "with its first axis fastest and reversed, as FSL reads it",
                                                  "in NumPy's order, as nilearn's apply_mask gives them"};
  std::array<double, 3> rough{};
  for (std::size_t i = 0; i < rough.size(); ++i)
    rough[i] = roughness(input.profiles.values, voxels_in(mask, static_cast<RowOrder>(i)));
  auto best = static_cast<std::size_t>(input.usual);
  for (std::size_t i = 0; i < rough.size(); ++i) best = rough[i] < clearly * rough[best] ? i : best;
  if (best == 0 && clearly * rough[1] <= rough[0] && voxels_in(mask, RowOrder::x) != voxels_in(mask, RowOrder::fsl))
    throw InputError(
        "{}: has no coordinates, and its rows fit the mask as well with left and right exchanged. FSL reverses the "
        "first axis of a mask that is stored like this one; give --row-order fsl if probtrackx wrote the file, and "
        "else x",
        input.file);
  findings.remark(
      fmt::format("{}: has no coordinates, so its rows are taken as the mask's voxels {}; --row-order states the order",
                  input.file, words.at(best)));
  return static_cast<RowOrder>(best);
}

void refuse_repeats(const Unplaced& input) {
  const Profiles& profiles = input.profiles;
  std::vector<std::tuple<std::uint32_t, Int3, std::size_t>> keys;
  keys.reserve(profiles.rows());
  for (std::size_t row = 0; row < profiles.rows(); ++row)
    keys.emplace_back(profiles.subject_of[row], profiles.voxels[row], row);
  std::ranges::sort(keys);
  const auto repeat =
      std::ranges::adjacent_find(keys, {}, [](auto& key) { return std::pair(get<0>(key), get<1>(key)); });
  if (repeat == keys.end()) return;
  throw InputError("{}: rows {} and {} are of one voxel, ({:g}); several subjects need a column named subject",
                   input.file, get<2>(repeat[0]) + 1, get<2>(repeat[1]) + 1,
                   fmt::join(input.places[get<2>(*repeat)], ", "));
}

void put_on(const Grid& grid, std::vector<Int3> voxels, Profiles& profiles) {
  profiles.voxels = std::move(voxels);
  for (Profiles::Subject& subject : profiles.subjects) subject.grid = grid;
}

/// The coarsest upright grid that has all places as centres.
std::optional<Grid> lattice_of(std::span<const Unplaced> inputs, Space space) {
  constexpr double most_voxels = 1 << 25;
  constexpr double slack = 0.05;  // Coordinates are rounded.
  const bool are_indices = inputs[0].kind == Places::indices;
  Grid grid{.space = are_indices ? Space::unknown : space};
  std::array<std::vector<double>, 3> values;
  Vec3 steps{INFINITY, INFINITY, INFINITY};
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double>& own = values[axis];
    if (are_indices) own = {0, 1};
    for (const Unplaced& input : inputs) {
      for (const Vec3& place : input.places) own.push_back(place[axis]);
    }
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end(), [](double a, double b) { return b - a < 1e-3; }), own.end());
    for (std::size_t i = 1; i < own.size(); ++i) steps[axis] = std::min(steps[axis], own[i] - own[i - 1]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& own = values[axis];
    const double span = own.back() - own[0];
    const double gaps = std::round(span / steps[axis]);
    const double step = gaps > 0 ? span / gaps : std::min(std::ranges::min(steps), 10.0);
    const auto is_off = [&](double value) { return std::abs(std::remainder((value - own[0]) / step, 1)) > slack; };
    if (!(gaps < Grid::max_side) || (are_indices && own[0] < 0) || std::ranges::any_of(own, is_off))
      return std::nullopt;
    grid.size[axis] = static_cast<int>(gaps) + 1;
    grid.to_mm.rows[axis][axis] = step;
    grid.to_mm.rows[axis][3] = own[0];
  }
  return 1.0 * grid.size[0] * grid.size[1] * grid.size[2] > most_voxels ? std::nullopt : std::optional(grid);
}

}  // namespace

std::string describe(const Grid& grid) {
  return fmt::format("{} voxels of {:.4g} mm from ({:.6g})", fmt::join(grid.size, " x "),
                     fmt::join(grid.spacing(), " x "), fmt::join(grid.centre({}), ", "));
}

void place_on(const Mask& mask, const std::string& mask_name, std::optional<RowOrder> order, Unplaced& input,
              Findings& findings) {
  Profiles& profiles = input.profiles;
  const Grid& grid = mask.grid();
  if (input.kind == Places::none) {
    if (profiles.subjects.size() > 1)
      throw InputError("{}: has several subjects, so --mask needs columns named i, j, k or x, y, z", input.file);
    if (profiles.rows() != mask.size())
      throw InputError("{}: has {}, but the mask {} has {}", input.file, count_of(profiles.rows(), "row"), mask_name,
                       count_of(mask.size(), "voxel"));
    return put_on(grid, voxels_in(mask, order ? *order : likely_order(mask, input, findings)), profiles);
  }
  const Affine to_mm = input.kind == Places::indices ? grid.file_to_mm() : Affine();
  std::vector<Int3> voxels;
  for (const Vec3& place : input.places) {
    const std::optional<std::uint32_t> number = mask.find_nearest(to_mm(place));
    if (!number)
      throw InputError("{}: row {} is at ({:g}), which is outside the mask {}{}", input.file, voxels.size() + 1,
                       fmt::join(place, ", "), mask_name, input.kind == Places::mm ? "" : "; indices count from 0");
    voxels.push_back(mask.voxel(*number));
  }
  put_on(grid, std::move(voxels), profiles);
  refuse_repeats(input);
}

void place_on_own_grid(std::span<Unplaced> inputs, Space space, Findings& findings) {
  const Places kind = inputs[0].kind;
  if (std::ranges::all_of(inputs, [](const Unplaced& own) { return own.kind == Places::none; })) return;
  const bool are_alike = std::ranges::all_of(inputs, [&](const Unplaced& own) { return own.kind == kind; });
  const std::optional<Grid> grid = are_alike ? lattice_of(inputs, space) : std::nullopt;
  if (!grid) return findings.remark("the rows' coordinates lie on no one grid, so there are no volumes");
  if (kind == Places::indices)
    findings.remark("without --mask, the volumes are on a grid of voxel indices, which has no place in the brain");
  const Affine to_voxel = grid->to_mm.inverse();
  for (Unplaced& input : inputs) {
    std::vector<Int3> voxels;
    voxels.reserve(input.places.size());
    for (const Vec3& place : input.places) voxels.push_back(grid->nearest(to_voxel(place)).value());
    put_on(*grid, std::move(voxels), input.profiles);
    refuse_repeats(input);
  }
}

}  // namespace metavox
