#include "cli/ranks.hpp"

#include <cstdlib>

#include "host/strings.hpp"
#include "io/formats/module.hpp"

namespace metavox {
namespace {

std::optional<double> variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : parse_number(value);
}

bool has_company() {
  // srun sets the last two only where it offers MPI a way to start.
  return variable("METAVOX_MPI") != 0 &&
         (variable("OMPI_COMM_WORLD_SIZE") > 1 ||
          (variable("SLURM_STEP_NUM_TASKS") > 1 && (variable("PMIX_RANK") || variable("PMI_RANK"))));
}

}  // namespace

std::shared_ptr<Peers> join_ranks() {
  if (!has_company()) return nullptr;
  // Global, since Open MPI's own plug-ins look for its symbols there.
  Peers* peers = open_module<decltype(metavox_mpi_module)>(
      "mpi", mpi_module_version,
      "several ranks need it, and it is built when Open MPI is present. METAVOX_MPI=0 lets each rank run alone",
      RTLD_GLOBAL);
  return {std::shared_ptr<Peers>(), peers};
}

bool run_one_command(Peers& peers, const std::vector<std::string>& words) {
  const std::string own = join(words, "\n");
  std::string first = own;
  peers.broadcast(first);
  double differing = first == own ? 0 : 1;
  peers.sum({&differing, 1});
  return differing == 0;
}

}  // namespace metavox
