#include "io/formats/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>
#include <vector>

#include "host/strings.hpp"

namespace metavox {
namespace {

/// The positive numbers that a file starts with. "max" and -1 mean no limit, and give none.
std::vector<double> limits_in(const Path& path) {
  std::ifstream file(path);
  std::vector<double> numbers;
  for (double number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

/// The folders of this process's control groups, of version 1 or 2, and of all their ancestors.
std::vector<Path> cgroup_folders(const Path& root) {
  std::vector<Path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    folders.push_back(root / "sys/fs/cgroup" / controllers);
    for (const std::string_view name : split(group, "/")) folders.push_back(folders.back() / name);
  }
  return folders;
}

}  // namespace

MachineLimits machine_limits(const Path& root) {
  std::array<cpu_set_t, 16> allowed{};
  double cores = sched_getaffinity(0, sizeof allowed, allowed.data()) == 0 ? CPU_COUNT_S(sizeof allowed, allowed.data())
                                                                           : std::thread::hardware_concurrency();
  double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      memory = std::min(memory, static_cast<double>(limit.rlim_cur));
  }
  for (const Path& folder : cgroup_folders(root)) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      for (const double bytes : limits_in(folder / name)) memory = std::min(memory, bytes);
    }
    std::vector<double> quota_and_period;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      std::ranges::copy(limits_in(folder / name), std::back_inserter(quota_and_period));
    }
    if (quota_and_period.size() == 2) cores = std::min(cores, std::ceil(quota_and_period[0] / quota_and_period[1]));
  }
  return {std::max(1, static_cast<int>(cores)), memory};
}

}  // namespace metavox
