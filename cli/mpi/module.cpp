// Peers over MPI. It is a module of its own, so that an ordinary run needs no MPI library.

#include <mpi.h>

#include <algorithm>
#include <cstdint>

#include "host/cluster/peers.hpp"

namespace metavox {
namespace {

/// MPI counts in int. Its default handler ends the job at any error, with the cause, so no status is checked.
template <class T, class Call>
void in_pieces(std::span<T> values, Call call) {
  constexpr std::size_t most = 1 << 28;
  for (std::size_t first = 0; first < values.size(); first += most)
    call(values.data() + first, static_cast<int>(std::min(most, values.size() - first)));
}

class MpiPeers final : public Peers {
 public:
  MpiPeers() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_size(node, &local_size);
    MPI_Comm_free(&node);
  }

  void sum(std::span<float> values) override { sum(values, MPI_FLOAT); }
  void sum(std::span<double> values) override { sum(values, MPI_DOUBLE); }

  void broadcast(std::string& bytes) override {
    std::uint64_t count = bytes.size();
    MPI_Bcast(&count, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    bytes.resize(count);
    in_pieces(std::span(bytes), [](char* piece, int length) { MPI_Bcast(piece, length, MPI_BYTE, 0, MPI_COMM_WORLD); });
  }

  void send(std::string_view bytes) override {
    const std::uint64_t count = bytes.size();
    MPI_Send(&count, 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
    in_pieces(std::span(bytes),
              [](const char* piece, int length) { MPI_Send(piece, length, MPI_BYTE, 0, 0, MPI_COMM_WORLD); });
  }

  std::string receive(int from) override {
    std::uint64_t count = 0;
    MPI_Recv(&count, 1, MPI_UINT64_T, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    std::string bytes(count, '\0');
    in_pieces(std::span(bytes), [=](char* piece, int length) {
      MPI_Recv(piece, length, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
    return bytes;
  }

  void leave(int status) override { status == 0 ? MPI_Finalize() : MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  template <class T>
  static void sum(std::span<T> values, MPI_Datatype type) {
    in_pieces(values,
              [=](T* piece, int length) { MPI_Allreduce(MPI_IN_PLACE, piece, length, type, MPI_SUM, MPI_COMM_WORLD); });
  }
};

}  // namespace
}  // namespace metavox

metavox::Peers* metavox_mpi_module(int version) {
  if (version != metavox::mpi_module_version) return nullptr;
  static metavox::MpiPeers peers;
  return &peers;
}
