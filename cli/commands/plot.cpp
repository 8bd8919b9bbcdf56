#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/plot_subject.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/draw/formats.hpp"
#include "io/figures/flat_views.hpp"
#include "io/report/showing.hpp"

namespace metavox {
namespace {

using namespace figures;

enum class View { overview, slices, ortho, glass, triplanar, cube, surfaces, cortex };

View view_for(const Arguments& arguments, const Subject& subject) {
  const View usual = arguments.is_set("surface")                            ? View::cortex
                     : arguments.is_set("at")                               ? View::ortho
                     : arguments.is_set("cuts") || arguments.is_set("axis") ? View::slices
                     : arguments.is_set("levels")                           ? View::surfaces
                     : subject.map                                          ? View::overview
                                                                            : View::triplanar;
  const View view = arguments.choice<View>("view").value_or(usual);
  if (view != View::cortex) refuse_options(arguments, {"surface", "inflated"}, "the view `cortex`");
  if (view != View::ortho) refuse_options(arguments, {"at"}, "the view `ortho`");
  if (view != View::slices) refuse_options(arguments, {"cuts", "axis"}, "the view `slices`");
  if (view != View::cube && view != View::surfaces)
    refuse_options(arguments, {"levels"}, "the views `cube` and `surfaces`");
  return view;
}

std::vector<Cut> cuts_of(const Arguments& arguments, const Subject& subject) {
  constexpr std::size_t most = 200;
  const int axis = arguments.choice<int>("axis").value_or(2);
  std::vector<Cut> cuts;
  for (const double mm : arguments.find<std::vector<double>>("cuts").value_or(std::vector<double>()))
    cuts.push_back({axis, mm});
  if (cuts.size() > most) throw InputError("--cuts takes at most {}", most);
  return cuts.empty() ? cuts_through(subject, axis, axis == 0 ? 5 : 6) : cuts;
}

Drawing view_of(Job& job, const Subject& subject, double detail) {
  const auto at = job.arguments.find<std::vector<double>>("at");
  switch (view_for(job.arguments, subject)) {
    case View::overview: return overview(subject);
    case View::slices: return slices(subject, cuts_of(job.arguments, subject));
    case View::ortho:
      return ortho(subject, at ? Vec3{(*at)[0], (*at)[1], (*at)[2]} : subject.map ? subject.map->peak() : Vec3{});
    case View::glass: return glass(subject);
    case View::triplanar: return triplanar(subject);
    case View::cube: return CornerCube(subject.backdrop).draw(subject, detail);
    case View::surfaces: return surfaces(subject, detail);
    default: return cortex(subject, cortices_of(job), detail, job.resources.threads);
  }
}

Drawing figure_of(const Showing& showing, const Arguments& arguments, double detail) {
  const auto wanted = arguments.find<std::string>("figure");
  std::vector<std::string> names;
  for (const Showing::Figure& figure : showing.figures) {
    if (!wanted || figure.name == *wanted) return figure.draw(detail);
    names.push_back(figure.name);
  }
  throw InputError("--figure is one of {} for this result, not {}", join(names, ", "), quote(wanted.value_or("")));
}

std::string drawing_bytes(Drawing drawing, const std::string& ending, const Arguments& arguments) {
  if (const auto title = arguments.find<std::string>("title")) {
    Drawing titled{drawing.width, 16};
    titled.text({4, 12}, shortened(*title, drawing.width - 8, 10.5), {.size = 10, .is_bold = true});
    titled.append(std::move(drawing));
    drawing = std::move(titled);
  }
  const auto dpi = arguments.get<double>("dpi");
  return ending == ".svg"   ? svg_text(drawing)
         : ending == ".pdf" ? pdf_bytes(drawing)
                            : png_bytes(rasterize(drawing, dpi), dpi);
}

std::string model_bytes(const Subject& subject, const std::string& ending) {
  const Scene scene(subject, 100'000);
  return ending == ".glb" ? glb_bytes(scene) : ending == ".gltf" ? gltf_text(scene) : vrml_text(scene);
}

std::string bytes_for(Job& job, const std::string& ending, bool is_model) {
  const Arguments& arguments = job.arguments;
  const auto& inputs = arguments.get<std::vector<std::string>>("inputs");
  const double detail = std::min(arguments.get<double>("dpi"), 600.0) / 72;
  if (is_model)
    refuse_options(arguments, {"view", "figure", "at", "cuts", "axis", "title", "surface", "inflated", "dpi"},
                   "SVG, PNG and PDF");
  if (inputs.size() > 1 || !std::filesystem::exists(Path(inputs[0]) / "run.json")) {
    refuse_options(arguments, {"figure"}, "a result folder");
    const Subject subject = subject_of(job);
    return is_model ? model_bytes(subject, ending) : drawing_bytes(view_of(job, subject, detail), ending, arguments);
  }
  for (const Option& option : options::plot_subject() + options::reading())
    refuse_options(arguments, {option.name}, "maps and foci; name a file of the result");
  refuse_options(arguments, {"view", "at", "cuts", "axis"}, "maps and foci; name a file of the result");
  return from_result(inputs[0], [&](const StoredResult& result) {
    const Showing showing = showing_of(result);
    if (is_model && !showing.solid)
      throw InputError("{}: has nothing to show in three dimensions; name one of its maps", inputs[0]);
    return is_model ? model_bytes(*showing.solid, ending)
                    : drawing_bytes(figure_of(showing, arguments, detail), ending, arguments);
  });
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const Destination file = job.destination(Destination::Kind::file);
  const std::string ending = lower(file.path().extension().string());
  const bool is_model = ending == ".glb" || ending == ".gltf" || ending == ".wrl";
  if (!is_model && ending != ".svg" && ending != ".png" && ending != ".pdf")
    throw InputError("{}: must end in .svg, .png or .pdf, or for a model in .glb, .gltf or .wrl", file.path().string());
  const std::string bytes = bytes_for(job, ending, is_model);
  file.publish([&](const Path& staged) { write_file(staged, bytes); });
  job.print_notes();
  invocation.out << "Wrote " << file.path().string() << '\n';
}

}  // namespace

Command plot_command() {
  using Type = Option::Type;
  Options inputs = options::inputs();
  inputs[0].help = "A NIfTI map, files of foci, or both; or a result folder";
  const Options own{
      options::one_of("view", {"overview", "slices", "ortho", "glass", "triplanar", "cube", "surfaces", "cortex"},
                      "By default overview for a map, and triplanar for foci"),
      {"figure", Type::text, "NAME", "Which figure of a result; by default its first"},
      options::one_of("axis", {"x", "y", "z"}, "The axis of slices; by default z"),
      options::numbers("cuts", "MM...", "Where they lie; by default through the peaks", -1000, 1000),
      options::numbers("at", "X Y Z", "The point of `ortho`; by default the peak", -1000, 1000, 3),
      {"title", Type::text, "TEXT", "A line above the figure"},
      {"dpi", Type::number, "N", "The resolution of a PNG, and of surfaces in SVG and PDF", "300", 10, 2400}};
  const Options choice = options::choice("positive");
  return {"plot", "Draw a map, foci or a result, or export them as a 3-D model",
          inputs + options::output("FILE", "SVG, PNG or PDF; or glTF (.glb, .gltf) or VRML97 (.wrl)") + own +
              options::plot_subject() + Options{choice[0], choice[2]} + options::threads(),
          run};
}

}  // namespace metavox
