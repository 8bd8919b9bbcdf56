#include "kernels/cpu/threads.hpp"

#include <algorithm>
#include <utility>

#include "kernels/common/portable.hpp"

namespace metavox {

Team::~Team() {
  work_ = nullptr;
  ++round_;
  round_.notify_all();
}

void Team::drain(int thread) {
  try {
    for (std::size_t index = next_++; index < count_; index = next_++) (*work_)(index, thread);
  } catch (...) {
    next_ = count_;
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void Team::help(int thread, unsigned seen) {
  for (round_.wait(seen); work_ != nullptr; round_.wait(++seen)) {
    drain(thread);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void Team::for_each(std::size_t count, const IndexedWork& work) {
  while (helpers_.size() + 1 < std::min<std::size_t>(size_, count))
    helpers_.emplace_back(&Team::help, this, static_cast<int>(helpers_.size()) + 1, round_.load());
  work_ = &work;
  count_ = count;
  next_ = 0;
  if (count > 1) {
    busy_ = helpers_.size();
    ++round_;
    round_.notify_all();
  }
  drain(0);
  for (unsigned left = busy_; left > 0; left = busy_) busy_.wait(left);
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::for_parts(std::size_t total, std::size_t part,
                     const std::function<void(std::size_t, std::size_t, int)>& work) {
  for_each(divide_up(total, part),
           [&](std::size_t i, int thread) { work(i * part, std::min(part, total - i * part), thread); });
}

}  // namespace metavox
