#pragma once

#include <pugixml.hpp>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {

/// From decoded text. `name` is for messages.
inline pugi::xml_document parse_xml(std::string_view text, const std::string& name) {
  text = trim(text);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) throw InputError("{}: is not well-formed XML: {}", name, parsed.description());
  return document;
}

/// The elements of a name at any depth, in order, without those inside one another.
inline std::vector<pugi::xml_node> elements_named(pugi::xml_node root, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (pugi::xml_node node = root.first_child(); !node.empty();) {
    if (node.name() == name) found.push_back(node);
    if (node.name() != name && !node.first_child().empty()) {
      node = node.first_child();
      continue;
    }
    while (node != root && node.next_sibling().empty()) node = node.parent();
    node = node == root ? pugi::xml_node() : node.next_sibling();
  }
  return found;
}

}  // namespace metavox
