#pragma once

#include "io/formats/hdf5.hpp"
#include "io/results/result.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {

inline Json json_of(const Path& path) { return Json::parse(text_of(path)); }

inline std::vector<double> dataset_of(const Path& path, const char* name) {
  const hdf5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const hdf5::Handle dataset(H5Dopen2(file, name, H5P_DEFAULT));
  std::vector<double> values(H5Sget_simple_extent_npoints(hdf5::Handle(H5Dget_space(dataset))));
  if (!values.empty()) hdf5::check(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

/// Runs a command that must succeed, and returns what it printed.
inline std::string succeed(const std::vector<std::string>& words) {
  const Outcome outcome = metavox(words);
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return outcome.out;
}

/// Runs a command that must refuse its input, and returns its message.
inline std::string refusal(const std::vector<std::string>& words) {
  const Outcome outcome = metavox(words);
  EXPECT_EQ(outcome.status, 2) << outcome.err;
  return outcome.err;
}

}  // namespace metavox::test
