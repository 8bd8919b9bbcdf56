#include <csignal>
#include <iostream>
#include <thread>

#include "cli/command_line.hpp"
#include "io/formats/staging.hpp"
#include "io/results/checkpoint_folder.hpp"

namespace metavox {
namespace {

/// Returns the signal that is to end the program, or SIGUSR1 for none.
int save_checkpoints(int number, const sigset_t& awaited) {
  constexpr double patience = 25;  // Slurm kills a job 30 s after it asks it to end.
  CheckpointFolder::request_all();
  try {
    bool has_told = false;
    for (Stopwatch watch; !CheckpointFolder::have_all_saved() && (number == SIGUSR1 || watch.seconds() < patience);) {
      const timespec pause{0, 2'000'000};
      const int next = sigtimedwait(&awaited, nullptr, &pause);
      if (next == SIGINT && has_told) break;
      if (next > 0 && number == SIGUSR1) {
        number = next;
        watch = {};
      }
      if (number == SIGINT && watch.seconds() > 0.5 && !std::exchange(has_told, true))
        std::cerr << "\nmetavox: saving a checkpoint; interrupt again to stop at once\n";
    }
  } catch (const std::exception& error) {
    std::cerr << "metavox: " << error.what() << '\n';
  }
  return number;
}

}  // namespace

void clean_up_on_signals() {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int number : {SIGHUP, SIGINT, SIGTERM, SIGUSR1}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&awaited, number);  // As under nohup.
  }
  pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  std::thread([awaited] {
    int number = SIGUSR1;
    while (number == SIGUSR1) {
      sigwait(&awaited, &number);
      number = save_checkpoints(number, awaited);
    }
    discard_staged_results();
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
    std::raise(number);
  }).detach();
}

}  // namespace metavox
