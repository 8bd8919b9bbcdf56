#include "kernels/block.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "kernels/cpu/aligned.hpp"

namespace metavox {
namespace {

std::shared_ptr<float> zeroed(std::size_t count) {
  constexpr std::size_t huge_page = 1 << 21;
  const std::size_t bytes = count * sizeof(float);
  if (bytes < huge_page) {
    const std::shared_ptr<float[]> owner = aligned_zeros<float>(count);
    return {owner, owner.get()};
  }
  // The system zeroes these pages in whichever thread first writes them, and huge ones take far fewer faults.
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {static_cast<float*>(pages), [bytes](float* start) { munmap(start, bytes); }};
}

}  // namespace

Block Block::zeros(std::size_t rows, std::size_t columns) {
  return {zeroed(rows * padded(columns)), rows, columns, padded(columns)};
}

Block Block::packed(std::size_t rows, std::size_t columns) { return {zeroed(rows * columns), rows, columns, columns}; }

}  // namespace metavox
