#include "cli/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace metavox {
namespace {

std::string duration_text(double seconds) {
  const auto whole = static_cast<long>(std::ceil(seconds));
  if (whole < 100) return fmt::format("{} s", whole);
  if (whole < 6000) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

void ProgressDisplay::update(std::string_view task, std::size_t done, std::size_t total, double now) {
  constexpr int width = 30;
  if (done == 0) start_ = now;
  const double elapsed = now - start_;
  if (done == total) erase();
  if (done == total || (done > 0 && now < due_)) return;
  // A log gets its lines ever more rarely, so that a long job does not flood it.
  due_ = now + (terminal_ ? 0.1 : std::clamp(elapsed, 2.0, 300.0));
  if (done == 0) return;

  const double share = static_cast<double>(done) / static_cast<double>(total);
  const std::string status = fmt::format("{:3.0f}%  {} of {}, {} left", std::floor(100 * share), done, total,
                                         duration_text(elapsed * (1 - share) / share));
  if (terminal_) {
    stream_ << fmt::format("\r{} [{:{}}] {}\x1b[K", task, std::string(static_cast<std::size_t>(share * width), '='),
                           width, status);
    drawn_ = true;
  } else {
    stream_ << task << ": " << status << '\n';
  }
  stream_.flush();
}

void ProgressDisplay::erase() {
  if (std::exchange(drawn_, false)) stream_ << "\r\x1b[K" << std::flush;
}

}  // namespace metavox
