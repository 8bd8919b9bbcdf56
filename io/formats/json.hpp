#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace metavox {

/// Keeps its keys in the order written, for what people read.
using Json = nlohmann::ordered_json;

/// Finds a key without a scan, for input that may have thousands.
using InputJson = nlohmann::json;

/// Takes the NaN and Infinity that Python writes as null. `name` is for messages.
InputJson parse_json(std::string text, const std::string& name);

/// Bytes that are not UTF-8, as in some file names, are replaced. An indent of -1 gives one line.
template <class Document>
std::string json_text(const Document& json, int indent = 2) {
  return json.dump(indent, ' ', false, Document::error_handler_t::replace) + '\n';
}

}  // namespace metavox
