#include "io/foci/brede.hpp"

#include <algorithm>
#include <cmath>

#include "io/formats/xml.hpp"

namespace metavox {
namespace {

using Node = pugi::xml_node;

std::string text_of(Node parent, const char* name) { return std::string(trim(parent.child_value(name))); }

/// The records of an ontology by their ids.
std::map<std::string, std::string> names_of(const std::vector<Node>& records, const char* id) {
  std::map<std::string, std::string> names;
  for (const Node record : records) names.emplace(text_of(record, id), text_of(record, "name"));
  names.erase("");
  return names;
}

/// The database's own Talairach coordinates, in metres; or the paper's, if they are MNI and so need no way back.
std::optional<Focus> focus_of(Node location, bool is_mni, const Experiment& experiment, const Reading& reading) {
  is_mni &= !location.child("xReported").empty();
  Focus focus{.space = is_mni ? Space::mni : Space::talairach};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = "xyz"[axis] + std::string(is_mni ? "Reported" : "");
    const std::optional<double> metres = parse_number(text_of(location, name.c_str()));
    if (!metres) {
      reading.row_error(0, fmt::format("in {}, a Loc's {} is missing or not a number", quote(experiment.name), name));
      return std::nullopt;
    }
    focus.mm[axis] = *metres;
  }
  // What was reported may stand as it was printed, in millimetres.
  const bool is_printed = is_mni && dot(focus.mm, focus.mm) > 0.2 * 0.2;
  for (double& own : focus.mm) own = is_printed ? own : std::round(own * 1e12) / 1e9;  // So that 0.029 becomes 29.
  if (const auto fault = coordinate_fault(focus.mm)) {
    reading.row_error(0, fmt::format("in {}, {}; Brede's files hold metres", quote(experiment.name), *fault));
    return std::nullopt;
  }
  focus.value =
      parse_number(text_of(location, "zScore")).value_or(parse_number(text_of(location, "tValue")).value_or(NAN));
  focus.sign = sign_of(focus.value);
  return focus;
}

Paper paper_of(Node bib, std::size_t number) {
  Paper paper{text_of(bib, "pmid"), text_of(bib, "title"),    text_of(bib, "authors"),      text_of(bib, "journal"),
              text_of(bib, "doi"),  text_of(bib, "abstract"), year_in(text_of(bib, "year"))};
  if (paper.id.empty())
    paper.id = bib.child("wobib").empty() ? fmt::format("Bib {}", number) : "WOBIB " + text_of(bib, "wobib");
  return paper;
}

}  // namespace

Literature read_brede(std::string_view text, const Reading& reading, std::string_view functions) {
  const pugi::xml_document document = parse_xml(text, *reading.file);
  const std::vector<Node> papers = elements_named(document, "Bib");
  if (papers.empty())
    throw InputError("{}: is XML or HTML, but has no Bib element as the Brede Database's wobibs.xml does",
                     *reading.file);
  const auto named = functions.empty()
                         ? names_of({}, "")
                         : names_of(elements_named(parse_xml(functions, brede_functions_name), "Ext"), "woext");
  Literature literature;
  for (std::size_t number = 0; const Node bib : papers) {
    const auto paper = std::make_shared<const Paper>(paper_of(bib, ++number));
    for (const Node own : elements_named(bib, "Exp")) {
      const std::string capsule = text_of(own, "capsuleDescription");
      Experiment experiment =
          reading.experiment(capsule.empty() ? "WOEXP " + text_of(own, "woexp") : capsule, paper, 0);
      for (const char* key :
           {"woexp", "specificTask", "behavioralDomain", "modality", "freeFormDescription", "woext"}) {
        for (const Node tag : own.children(key)) {
          const std::string value(trim(tag.child_value()));
          const bool is_function = std::string_view(key) == "woext" && named.contains(value);
          if (!value.empty())
            experiment.tags.push_back(is_function ? Tag{"function", named.at(value)} : Tag{key, value});
        }
      }
      sort_tags(experiment);
      const bool is_mni = parse_space(text_of(own, "brainTemplate")) == Space::mni;
      for (const Node location : elements_named(own, "Loc")) {
        if (const auto focus = focus_of(location, is_mni, experiment, reading))
          add_focus(experiment, *focus, text_of(location, "lobarAnatomy"));
      }
      literature.experiments.push_back(std::move(experiment));
    }
  }
  return literature;
}

std::vector<OntologyLink> parse_brede_ontology(std::string_view text, const std::string& name) {
  const pugi::xml_document document = parse_xml(text, name);
  std::vector<OntologyLink> links;
  for (const auto& [element, id] : {std::pair("Ext", "woext"), {"Roi", "woroi"}}) {
    const std::vector<Node> records = elements_named(document, element);
    const auto names = names_of(records, id);
    for (const Node record : records) {
      const std::string term = text_of(record, "name");
      if (term.empty())
        throw InputError("{}: the {} with the id {} has no name", name, element, quote(text_of(record, id)));
      links.push_back({term, ""});
      for (const Node child : record.children()) {
        const std::string value(trim(child.child_value()));
        if (child.name() == std::string_view("variation") && !value.empty() && value != term)
          links.push_back({value, term});
        // The element's own name is not known.
        if (!lower(child.name()).starts_with("parent")) continue;
        for (const std::string_view parent : split(value, " ,;\t\r\n")) {
          const auto found = names.find(std::string(parent));
          if (found == names.end())
            throw InputError("{}: {} has the parent {}, which is not among the ids", name, quote(term), quote(parent));
          links.push_back({term, found->second});
        }
      }
    }
  }
  if (links.empty()) throw InputError("{}: has no Ext or Roi element, as the Brede Database's ontologies do", name);
  return links;
}

}  // namespace metavox
