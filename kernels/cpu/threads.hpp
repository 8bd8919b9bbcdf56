#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace metavox {

using IndexedWork = std::function<void(std::size_t index, int thread)>;

/// Threads that stay between loops, for methods that run thousands of short ones. One thread at a time may use it.
class Team {
 public:
  explicit Team(int threads) : size_(threads) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  [[nodiscard]] int size() const { return size_; }

  /// Calls work(index, thread) for every index below count, on the team's threads, the caller's among them. Indices
  /// start in rising order. The first exception stops the rest and is thrown again.
  void for_each(std::size_t count, const IndexedWork& work);

  /// Calls work(first, count, thread) on consecutive parts of `total` items.
  void for_parts(std::size_t total, std::size_t part, const std::function<void(std::size_t, std::size_t, int)>& work);

 private:
  void help(int thread, unsigned seen);
  void drain(int thread);

  int size_;
  const IndexedWork* work_ = nullptr;  ///< Null tells the helpers to end.
  std::size_t count_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<unsigned> round_ = 0, busy_ = 0;
  std::vector<std::jthread> helpers_;
};

/// One such loop.
inline void parallel_for(int threads, std::size_t count, const IndexedWork& work) {
  Team(threads).for_each(count, work);
}

}  // namespace metavox
