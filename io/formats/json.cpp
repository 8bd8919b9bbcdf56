#include "io/formats/json.hpp"

#include "host/errors.hpp"

namespace metavox {

InputJson parse_json(std::string text, const std::string& name) {
  constexpr int max_depth = 64;
  std::string standard;
  std::size_t copied = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == '[' || text[i] == '{') {
      if (++depth > max_depth) throw InputError("{}: is nested more than {} levels deep", name, max_depth);
    } else if (text[i] == ']' || text[i] == '}') {
      --depth;
    } else if (text[i] == 'N' || text[i] == 'I' || text[i] == '-') {
      for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (i < copied || text.compare(i, word.size(), word) != 0) continue;
        standard.append(text, copied, i - copied) += "null";
        copied = i + word.size();
      }
    }
  }
  if (copied > 0) text = std::move(standard.append(text, copied));
  try {
    return InputJson::parse(text);
  } catch (const InputJson::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{}: is not valid JSON: {}", name, message.substr(message.find(' ') + 1, 200));
  }
}

}  // namespace metavox
