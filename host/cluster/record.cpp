#include "host/cluster/record.hpp"

namespace metavox {

std::size_t WorkRecord::bytes() const {
  std::size_t total = 0;
  for (const auto& field : fields) total += field.second.size();
  return total;
}

std::string WorkRecord::packed() const {
  std::string out;
  for (const auto& [name, value] : fields) {
    for (const std::string* part : {&name, &value}) {
      const std::size_t size = part->size();
      out.append(reinterpret_cast<const char*>(&size), sizeof size).append(*part);
    }
  }
  return out;
}

WorkRecord WorkRecord::unpacked(std::string_view bytes) {
  const auto next = [&] {
    std::size_t size = 0;
    require(bytes.copy(reinterpret_cast<char*>(&size), sizeof size) == sizeof size &&
            size <= bytes.size() - sizeof size);
    std::string part(bytes.substr(sizeof size, size));
    bytes.remove_prefix(sizeof size + size);
    return part;
  };
  WorkRecord record;
  while (!bytes.empty()) {
    const std::string name = next();
    record.fields[name] = next();
  }
  return record;
}

}  // namespace metavox
