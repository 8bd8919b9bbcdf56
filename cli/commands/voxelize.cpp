#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/row_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "io/inputs/matrix_file.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  Job job(invocation);
  const Destination file = job.destination(Destination::Kind::file);
  const Mask mask = job.mask();
  const FociSet experiments = Inputs(job).gather(mask, job.choice()).experiments;
  file.publish(
      [&](const Path& staged) { write_foci_matrix(staged, experiments, blur_of(job.arguments), mask, job.resources); });
  job.print_notes();
  invocation.out << "Wrote " << file.path().string() << ":/matrix: " << describe(experiments) << " on "
                 << describe(mask) << '\n';
}

}  // namespace

Command voxelize_command() {
  return {"voxelize", "Write the matrix of experiments by voxels to HDF5",
          options::inputs() + options::output("FILE.h5", "The file for the matrix") + options::blur() +
              options::analysis() + options::choice("positive") + options::threads(),
          run};
}

}  // namespace metavox
