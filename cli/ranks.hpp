#pragma once

#include <memory>
#include <vector>

#include "host/cluster/peers.hpp"

namespace metavox {

/// The ranks that mpirun or srun started along with this process. Null for an ordinary run, which loads no MPI.
std::shared_ptr<Peers> join_ranks();

/// Whether all ranks were given these words. If not, each is a run of its own.
bool run_one_command(Peers& peers, const std::vector<std::string>& words);

}  // namespace metavox
