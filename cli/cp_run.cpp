#include "cli/cp_run.hpp"

#include <fmt/format.h>

#include "cli/inference_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/inputs/name_tables.hpp"
#include "io/inputs/tensor_file.hpp"
#include "io/results/cp_result.hpp"

namespace metavox {
namespace {

constexpr auto first_fastest = Tensor::Order::first_fastest;

/// Volumes that say something of the input's voxels, one after another.
Tensor volumes_on(Job& job, const std::string& path, const StoredTensor& input) {
  const StoredTensor read = read_tensor(path, job.files, job.resources);
  TensorShape shape = input.tensor.shape;
  shape.pop_back();
  if (read.grid && input.grid && !read.grid->is_like(*input.grid))
    throw InputError("{}: is on another grid than the scan; resample it to that", path);
  TensorShape own = read.tensor.shape;
  if (own.size() == shape.size()) own.push_back(1);
  if (read.grid.has_value() != input.grid.has_value() || own.size() != shape.size() + 1 ||
      !std::equal(shape.begin(), shape.end(), own.begin()))
    throw InputError("{}: should be {} of {}, like the scan's volumes", path, input.grid ? "an image" : "an array",
                     shape_text(shape));
  return {own, first_fastest, read.tensor.in_order(first_fastest).data};
}

bool is_marked(float value) { return value > 0 || value < 0; }

/// One file, with its mask applied and its series standardized.
StoredTensor read_part(Job& job, const std::string& path) {
  const Arguments& arguments = job.arguments;
  StoredTensor part = read_tensor(path, job.files, job.resources);
  if (!part.grid) std::erase(part.tensor.shape, 1);
  if (part.tensor.shape.size() < 3 || part.tensor.shape.size() > 4)
    throw InputError("{}: has {}, but cp takes 3 or 4; for a matrix use svd or nmf", path,
                     count_of(part.tensor.shape.size(), "mode"));
  const bool standardizes = arguments.flag("standardize") || arguments.is_set("nodes");
  if (standardizes || arguments.is_set("mask")) part.tensor = part.tensor.in_order(first_fastest);
  if (const auto mask = arguments.find<std::string>("mask")) {
    const Tensor inside = volumes_on(job, *mask, part);
    if (inside.shape.back() > 1) throw InputError("{}: holds several volumes, where one is needed", *mask);
    for (std::size_t i = 0; i < part.tensor.shape.back(); ++i) {
      const std::span<float> volume = part.tensor.slice(i).values();
      std::ranges::transform(volume, inside.values(), volume.begin(),
                             [](float value, float in) { return is_marked(in) ? value : 0; });
    }
  }
  part.zero_background(path, job.findings);
  part.require_finite(path);
  if (standardizes && part.tensor.shape.back() < 3)
    throw InputError("{}: has {}, which is too few for a time series", path,
                     count_of(part.tensor.shape.back(), "volume"));
  if (standardizes) standardize_series(part.tensor, job.resources.threads);
  return part;
}

/// Several images are joined along their volumes.
StoredTensor read_input(Job& job) {
  const auto& paths = job.arguments.get<std::vector<std::string>>("inputs");
  StoredTensor all = read_part(job, paths[0]);
  std::vector parts{all.tensor};
  for (const std::string& path : std::span(paths).subspan(1)) {
    const StoredTensor part = read_part(job, path);
    if (!part.grid || !all.grid) throw InputError("give one array, or any number of NIfTI images");
    if (!part.grid->is_like(*all.grid)) throw InputError("{}: is on another grid than {}", path, paths[0]);
    parts.push_back(part.tensor);
    all.tensor.shape.back() += part.tensor.shape.back();
    job.resources.require_memory(2.0 * sizeof(float) * size_of(all.tensor.shape), "joining the images",
                                 "use a smaller tensor or --mask");
  }
  if (parts.size() > 1) {
    all.tensor = Tensor::zeros(all.tensor.shape, first_fastest);
    float* end = all.tensor.data.get();
    for (const Tensor& part : parts) end = std::ranges::copy(part.values(), end).out;
  }
  if (all.tensor.shape.size() - std::ranges::count(all.tensor.shape, 1) < 3)
    throw InputError("{}: is {}, but cp needs 3 modes that are longer than 1", paths[0], shape_text(all.tensor.shape));
  if (all.tensor.shape.back() == 1) all.tensor.shape.pop_back();
  return all;
}

struct Nodes {
  std::vector<NodeMask> masks;
  std::vector<std::string> names;
};

/// From one volume of labels, or a mask in each of several.
Nodes read_nodes(Job& job, const StoredTensor& scan) {
  const auto& path = job.arguments.get<std::string>("nodes");
  const Tensor volumes = volumes_on(job, path, scan);
  const std::vector<std::uint8_t> in_brain = brain_of(scan.tensor);
  std::map<std::int64_t, NodeMask> found;
  for (std::size_t i = 0; i < volumes.shape.back(); ++i) {
    const std::span<const float> values = volumes.slice(i).values();
    const float half =
        std::accumulate(values.begin(), values.end(), 0.0F, [](float a, float b) { return b > a ? b : a; }) / 2;
    if (volumes.shape.back() > 1) found[static_cast<std::int64_t>(i) + 1];
    for (std::uint32_t voxel = 0; voxel < values.size(); ++voxel) {
      const float value = values[voxel];
      if (!is_marked(value) || (volumes.shape.back() > 1 && value < half)) continue;
      if (volumes.shape.back() == 1 && !(std::abs(value - std::round(value)) < 0.01 && std::abs(value) < 0x1p24F))
        throw InputError("{}: holds {:g}, but labels are whole numbers", path, value);
      NodeMask& mask = found[volumes.shape.back() > 1 ? static_cast<std::int64_t>(i) + 1 : std::llround(value)];
      if (in_brain[voxel] != 0) mask.push_back(voxel);
    }
  }
  const auto table = job.arguments.find<std::string>("node-names");
  auto names = table ? parse_atlas_names(job.files.read_text(*table), *table) : std::map<std::int64_t, std::string>();
  Nodes nodes;
  for (auto& [label, mask] : found) {
    const std::string name = names.try_emplace(label, fmt::format("node {}", label)).first->second;
    if (mask.empty()) throw InputError("{}: {} has no voxel where the scan varies", path, quote(name));
    nodes.masks.push_back(std::move(mask));
    nodes.names.push_back(name);
  }
  const std::size_t count = job.arguments.count("components");
  if (found.empty() || count < found.size())
    throw InputError("{}: has {}; --components must be as many, or more for free nodes", path,
                     count_of(found.size(), "node"));
  while (nodes.names.size() < count)
    nodes.names.push_back(fmt::format("free {}", nodes.names.size() + 1 - found.size()));
  return nodes;
}

NetworkOptions options_of(const Arguments& arguments) {
  refuse_options(arguments,
                 {"on",       "unit-rows", "center", "loss",       "independent", "hierarchy",    "ranks",
                  "splits",   "top",       "memory", "fwhm",       "weights",     "voxel-size",   "select",
                  "subjects", "pool",      "sign",   "vocabulary", "space",       "output-space", "mask-space"},
                 "svd, nmf, ica and kmeans");
  arguments.is_set("nodes") ? refuse_options(arguments, {"restarts"}, "fits without --nodes")
                            : refuse_options(arguments, {"node-names", "guidance", "irregular", "shifts"}, "--nodes");
  const CpOptions defaults;
  const auto count = [&](const char* name, std::size_t otherwise) {
    return arguments.is_set(name) ? arguments.count(name) : otherwise;
  };
  if (arguments.count("shifts") > 0 && arguments.count("shifts") < 19)
    throw InputError("--shifts is 0 for no tests, or at least 19, since fewer cannot reach p = 0.05");
  return {{arguments.count("components"), count("iterations", defaults.sweeps),
           arguments.find<double>("tolerance").value_or(defaults.tolerance), count("restarts", defaults.starts),
           arguments.count("seed")},
          arguments.get<double>("guidance"),
          arguments.flag("irregular"),
          arguments.count("shifts")};
}

Workspace workspace_for(Job& job, double work, double bytes) {
  Workspace space(job.resources, work);
  const auto room = static_cast<double>(space.algebra().own_memory());
  if (room == 0 || bytes < room) return space;
  const std::string reason =
      fmt::format("the tensor needs {:.1f} GB, and the GPU has {:.1f} GB free", bytes / 1e9, room / 1e9);
  if (job.resources.device.kind == DeviceRequest::Kind::cuda) throw InputError("{}; use --device cpu", reason);
  job.resources.device = {};
  Workspace on_cpu(job.resources, work);
  on_cpu.choice.reason = reason;
  return on_cpu;
}

void note_faults(Job& job, const Network& network, const CpOptions& options) {
  const CpModel& model = network.model;
  if (!model.converged && options.tolerance > 0)
    job.findings.remark(
        fmt::format("it did not converge in {}; raise --iterations", count_of(model.errors.size(), "sweep")));
  Eigen::Index a = 0;
  Eigen::Index b = 0;
  if (const double least = model.congruences().minCoeff(&a, &b); least < -0.9)
    job.findings.remark(
        fmt::format("components {} and {} nearly cancel (congruence {:.2f}), so neither means much; lower --components",
                    std::min(a, b) + 1, std::max(a, b) + 1, least));
  const auto length = static_cast<std::size_t>(model.factors.back().rows());
  if (20 * network.edges.size() > length)
    job.findings.remark(fmt::format("with {}, FDR finds no edge unless at least {} of the {} are strong",
                                    count_of(length, "volume"), divide_up(20 * network.edges.size(), length),
                                    network.edges.size()));
}

std::string methods_of(const Job& job, const Tensor& tensor, const CpModel& model, const NetworkOptions& options) {
  const bool is_guided = job.arguments.is_set("nodes");
  std::string text = is_guided || job.arguments.flag("standardize")
                         ? "Each voxel's series was detrended and scaled to unit variance within each file. "
                         : "";
  text += fmt::format(
      "The tensor ({}) was factorized with metavox {} into {} by CP with alternating least squares ({}, seed {}), "
      "which {} {}.",
      shape_text(tensor.shape), METAVOX_VERSION, count_of(options.fit.components, "component"),
      is_guided ? "started at the masks" : "the best of " + count_of(options.fit.starts, "start"), options.fit.seed,
      model.converged ? "converged in" : "stopped after", count_of(model.errors.size(), "sweep"));
  if (!is_guided) return text + "\n";
  text += fmt::format(
      " After Davidson et al. (2013), spatial factors were non-negative and pulled towards {} (guidance {:g}).",
      options.irregular ? "the masks" : "the masks' marginals", options.guidance);
  if (options.shifts > 0)
    text += fmt::format(
        " Nodes were kept if stronger than the 95th percentile of {0} fits to data with each voxel shifted circularly, "
        "and the given network was compared with {0} sets of masks moved at random.",
        options.shifts);
  return text +
         " Edges are correlations of time courses, tested against all circular shifts at a false discovery rate of "
         "0.05.\n";
}

}  // namespace

Options options::tensors() {
  using Type = Option::Type;
  const NetworkOptions defaults;
  return {
      {"standardize", Type::flag, "", "For cp: detrend each series along the last mode, and scale it to unit variance"},
      {"nodes", Type::path, "FILE", "For cp: find a network near these regions; labels, or a mask in each volume"},
      {"node-names", Type::path, "FILE", "A table of those regions' numbers and names"},
      {"guidance", Type::number, "X", "How strongly a node is pulled towards its region",
       fmt::to_string(defaults.guidance), 0, 1e6},
      {"irregular", Type::flag, "", "Let nodes take any shape, in place of a product of profiles along the axes"},
      {"shifts", Type::integer, "N", "Fits to shifted data, which test the nodes; 0 keeps them all",
       fmt::to_string(defaults.shifts), 0, 1e6}};
}

void refuse_tensor_options(const Arguments& arguments) {
  for (const Option& option : options::tensors()) refuse_options(arguments, {option.name}, "cp");
}

void run_cp(Job& job) {
  const NetworkOptions options = options_of(job.arguments);
  const Destination folder = job.destination(Destination::Kind::folder);
  require_device(job.resources);
  const StoredTensor input = read_input(job);
  const Tensor& tensor = input.tensor;
  const bool is_guided = job.arguments.is_set("nodes");
  const Nodes nodes = is_guided ? read_nodes(job, input) : Nodes();
  const std::size_t size = size_of(tensor.shape);
  const std::size_t count = options.fit.components;
  const TensorShape fitted =
      options.irregular ? TensorShape{size / tensor.shape.back(), tensor.shape.back()} : tensor.shape;
  job.resources.require_memory(cp_bytes(fitted, count) * (is_guided ? 2 : 1), count_of(count, "component"),
                               "use a smaller tensor or --mask");
  std::optional<Mask> mask;
  std::optional<Layout> layout;
  if (input.grid) {
    mask.emplace(*input.grid, [](int, int, std::span<std::uint8_t> inside) { std::ranges::fill(inside, 1); });
    const bool is_labelled = input.grid->space == Space::mni || job.arguments.is_set("atlas");
    layout.emplace(Layout{*mask, {}, is_labelled ? job.atlas() : Atlas(), job.conversion});
  }

  const Stopwatch watch;
  const double sweeps =
      std::min<double>(100, options.fit.sweeps) * (is_guided ? 1.0 + options.shifts : options.fit.starts);
  const Workspace space = workspace_for(job, sweeps * 2 * size * padded(count), cp_bytes(fitted, count));
  const Network found =
      is_guided ? discover_network(space, tensor, nodes.masks, options) : Network{cp(space, tensor, options.fit)};
  const double seconds = watch.seconds();
  note_faults(job, found, options.fit);

  const Json counts{{"shape", tensor.shape}};
  Result result = mask ? job.result(counts, *mask) : job.result(counts);
  add_device(result, space.choice);
  result.record["seconds"]["factors"] = seconds;
  const Layout* place = layout ? &*layout : nullptr;
  is_guided ? add_network(result, found, nodes.names, place) : add_cp(result, found.model, place);
  result.methods = methods_of(job, tensor, found.model, options);
  std::string details = fmt::format("Relative error {:.5g} after {}\n", result.record["relative_error"].get<double>(),
                                    count_of(found.model.errors.size(), "sweep"));
  if (is_guided) {
    details += describe(result.tables[0].second, {"component", "name", "strength", "critical", "kept", "voxels"}) +
               (found.edges.empty() ? "" : describe(result.tables[1].second, {"a", "b", "r", "p_fdr"})) +
               describe(result.tables[2].second, {"explained", "explained_when_moved", "p"});
  } else {
    details += describe(result.tables[0].second, {"component", "strength"});
  }
  job.publish(folder, std::move(result), fmt::format("CP of a tensor of {}", shape_text(tensor.shape)), details);
}

}  // namespace metavox
