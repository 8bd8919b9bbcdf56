#pragma once
// `metavox factor cp`.

#include "cli/job.hpp"

namespace metavox {

namespace options {
/// Those that only cp has.
Options tensors();
}  // namespace options

void refuse_tensor_options(const Arguments& arguments);
void run_cp(Job& job);

}  // namespace metavox
