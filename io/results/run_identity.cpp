#include "io/results/run_identity.hpp"

#include <set>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/files.hpp"

namespace metavox {
namespace {

std::set<std::string> keys_of(std::initializer_list<const InputJson*> objects) {
  std::set<std::string> keys;
  for (const InputJson* object : objects) {
    for (const auto& item : object->items()) keys.insert(item.key());
  }
  return keys;
}

std::string shown(const InputJson& object, const std::string& key) {
  return object.contains(key) ? printable(trim(json_text(object[key], -1))) : "not given";
}

}  // namespace

RunIdentity RunIdentity::parse(const std::string& text, const std::string& name) {
  const InputJson document = InputJson::parse(text, nullptr, false);
  const auto has = [&](const char* key, auto is_kind) { return document.contains(key) && (document[key].*is_kind)(); };
  if (!has("permutations", &InputJson::is_number_integer) || !has("options", &InputJson::is_object) ||
      !has("files", &InputJson::is_object) || !has("inputs", &InputJson::is_object))
    throw InputError("{}: is damaged; start again with --force", name);
  return {document};
}

std::string RunIdentity::digest() const {
  InputJson shared = document;
  shared.erase("permutations");
  shared["inputs"] = keys_of({&document["inputs"]});
  return sha256(json_text(shared));
}

std::vector<std::string> RunIdentity::changes_from(const RunIdentity& earlier) const {
  // Through text, in which names that are not UTF-8 have changed.
  const InputJson now = parse(text(), "").document;
  const InputJson& before = earlier.document;
  std::vector<std::string> changes;
  const auto compare = [&](const InputJson& from, const InputJson& to, const std::string& key,
                           std::string_view prefix) {
    if (from.value(key, InputJson()) != to.value(key, InputJson()))
      changes.push_back(fmt::format("{}{} was {}, and is {}", prefix, key, shown(from, key), shown(to, key)));
  };
  for (const char* key : {"version", "command"}) compare(before, now, key, "the ");
  if (!changes.empty()) return changes;
  if (permutations() < earlier.permutations()) compare(before, now, "permutations", "--");
  for (const std::string& key : keys_of({&before["options"], &now["options"]}))
    compare(before["options"], now["options"], key, "--");

  std::set<std::string> changed;
  for (const std::string& checksum : keys_of({&before["inputs"], &now["inputs"]})) {
    if (before["inputs"].contains(checksum) != now["inputs"].contains(checksum))
      changed.insert(shown(now["inputs"].contains(checksum) ? now["inputs"] : before["inputs"], checksum));
  }
  if (!changed.empty())
    changes.push_back("the input differs in " + join(std::vector(changed.begin(), changed.end()), ", "));
  if (changed.empty() && before["files"] != now["files"])
    changes.emplace_back("the same files are given in another order, or to other options");
  return changes;
}

}  // namespace metavox
