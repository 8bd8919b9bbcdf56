#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/formats/machine.hpp"
#include "kernels/cpu/threads.hpp"
#include "tests/calibration/calibration.hpp"

namespace metavox::test {

void Calibration::start_table(const std::vector<Statistic>& statistics) {
  statistics_ = statistics;
  designs_ = 0;
  std::string names;
  std::string rules;
  for (const Statistic& statistic : statistics) {
    names += " " + statistic.name + " |";
    rules += " --- |";
  }
  fmt::print("\n| Design |{} Calibrated |\n| --- |{} --- |\n", names, rules);
}

void Calibration::add(const std::string& design, const std::function<std::vector<double>(unsigned)>& test,
                      bool guarded) {
  std::vector<std::vector<double>> p(1000);
  const std::size_t first_seed = designs_++ * p.size();
  if (design.find(wanted_) == std::string::npos) return;
  parallel_for(machine_limits().cores, p.size(), [&](std::size_t i, int) { p[i] = test(first_seed + i); });
  bool calibrated = true;
  bool conservative = false;
  fmt::print("| {} |", design);
  for (std::size_t column = 0; column < statistics_.size(); ++column) {
    const auto rejected = std::ranges::count_if(p, [&](const std::vector<double>& own) { return own[column] < 0.05; });
    const bool rare = rejected < 29 && statistics_[column].exact;
    conservative |= rare;
    const bool holds = rejected <= 73 && (!rare || guarded);
    calibrated &= holds;
    all_calibrated_ &= holds || !statistics_[column].claimed;
    fmt::print(" {} |", rejected);
  }
  fmt::print(" {} |\n", !calibrated ? "NO" : conservative ? "conservative" : "yes");
  std::fflush(stdout);
}

}  // namespace metavox::test

int main(int argc, char** argv) {
  using namespace metavox::test;
  const std::map<std::string, void (*)(Calibration&)> methods{
      {"ale", [](Calibration& own) { calibrate_main_effect(own, metavox::Method::ale); }},
      {"mkda", [](Calibration& own) { calibrate_main_effect(own, metavox::Method::mkda); }},
      {"kda", [](Calibration& own) { calibrate_main_effect(own, metavox::Method::kda); }},
      {"scale", calibrate_scale},
      {"contrast-ale", [](Calibration& own) { calibrate_group_contrast(own, metavox::Method::ale); }},
      {"contrast-chi2", [](Calibration& own) { calibrate_group_contrast(own, metavox::Method::mkda); }},
      {"conventions", calibrate_conventions},
      {"terms", calibrate_terms},
      {"kde", calibrate_kde},
      {"contrast-kde", calibrate_contrast}};
  Calibration calibration(argc > 2 ? argv[2] : "");
  for (const auto& [name, calibrate] : methods) {
    if (argc == 1 || name == argv[1]) calibrate(calibration);
  }
  return calibration.all_calibrated() && (argc == 1 || methods.contains(argv[1])) ? 0 : 1;
}
