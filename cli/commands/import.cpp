#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/shared_options.hpp"
#include "io/foci/corpus.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  Job job(invocation);
  const Destination file = job.destination(Destination::Kind::file);
  const Collected input = Inputs(job).collect(job.choice(), true);
  job.publish(file, corpus_bytes(input.literature, job.resources.threads), input.literature);
}

}  // namespace

Command import_command() {
  return {"import", "Store the inputs, with their text, tags and terms, as one HDF5 corpus",
          options::inputs() + options::output("CORPUS.h5", "The corpus to write") + options::threads(), run};
}

}  // namespace metavox
