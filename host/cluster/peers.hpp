#pragma once

#include <span>
#include <string>

namespace metavox {

/// The processes that run one command together. All run the same code, and rank 0 writes the result.
class Peers {
 public:
  virtual ~Peers() = default;

  // Every rank calls these, in one order, on its main thread.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<double> values) = 0;
  virtual void broadcast(std::string& bytes) = 0;  ///< From rank 0.

  /// From another rank to rank 0.
  virtual void send(std::string_view bytes) = 0;
  virtual std::string receive(int from) = 0;

  /// Leaves them. Any status but 0 ends them all.
  virtual void leave(int status) = 0;

  int rank = 0, size = 1;
  int local_rank = 0, local_size = 1;  ///< Among those of this node.
};

/// Raise it whenever this header changes.
inline constexpr int mpi_module_version = 1;

}  // namespace metavox

/// The MPI module's one entry point. Returns null if the module was built for another version.
extern "C" __attribute__((visibility("default"))) metavox::Peers* metavox_mpi_module(int version);
