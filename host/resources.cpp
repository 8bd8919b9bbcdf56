#include "host/resources.hpp"

#include "host/cluster/peers.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {

DeviceRequest DeviceRequest::parse(std::string_view text) {
  if (text == "auto") return {Kind::automatic};
  if (text == "cpu") return {Kind::cpu};
  if (text == "cuda") return {Kind::cuda};
  constexpr std::string_view prefix = "cuda:";
  if (text.starts_with(prefix)) {
    if (const auto index = whole_number(parse_number(text.substr(prefix.size())), 0, 1023)) return {Kind::cuda, index};
  }
  throw InputError("--device is auto, cpu, cuda or cuda:N, not {}", quote(text));
}

Share Resources::rank() const {
  return peers ? Share{static_cast<std::size_t>(peers->rank), static_cast<std::size_t>(peers->size)} : Share();
}

void Resources::require_memory(double bytes, std::string_view job, std::string_view advice) const {
  foresee(0, bytes);
  if (bytes <= memory_bytes) return;
  throw InputError("{} needs about {:.2f} GB of memory, but this process may use {:.2f} GB; {}", job, bytes / 1e9,
                   memory_bytes / 1e9, advice);
}

}  // namespace metavox
