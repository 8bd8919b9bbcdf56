#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "io/formats/machine.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  const MachineLimits machine = machine_limits();
  invocation.out << fmt::format("cpu     {}, {:.0f} MiB\n", make_cpu_backend(machine.cores)->description(),
                                machine.memory_bytes / (1 << 20));
  const auto unavailable = [](const std::exception& error) { return fmt::format("not available: {}", error.what()); };
  const auto describe = [&](int index) {
    try {
      return load_cuda_module().open(index)->description();
    } catch (const std::runtime_error& error) {
      return unavailable(error);
    }
  };
  try {
    for (int index = 0; index < load_cuda_module().device_count(); ++index) {
      invocation.out << fmt::format("cuda:{:<2} {}\n", index, describe(index));
    }
  } catch (const std::runtime_error& error) {
    invocation.out << "cuda    " << unavailable(error) << '\n';
  }
}

}  // namespace

Command devices_command() { return {"devices", "List the processors that metavox can use", {}, run}; }

}  // namespace metavox
