#pragma once
// Parts of metavox that lie beside the library, and load when they are first needed. They stay loaded.

#include <dlfcn.h>
#include <fmt/format.h>

#include <stdexcept>

namespace metavox {

/// Calls metavox_NAME_module(version) of libmetavox-NAME.so. `advice` ends the message if there is no such module.
template <class Entry>
auto* open_module(std::string_view name, int version, std::string_view advice, int scope = RTLD_LOCAL) {
  void* library = dlopen(fmt::format("libmetavox-{}.so", name).c_str(), RTLD_NOW | scope);
  if (library == nullptr)
    throw std::runtime_error(fmt::format("the {} module is not installed ({}); {}", name, dlerror(), advice));
  auto* entry = reinterpret_cast<Entry*>(dlsym(library, fmt::format("metavox_{}_module", name).c_str()));
  auto* module = entry == nullptr ? nullptr : entry(version);
  if (module == nullptr)
    throw std::runtime_error(fmt::format("the {} module belongs to another version of metavox", name));
  return module;
}

}  // namespace metavox
