#include <csignal>
#include <thread>

#include "cli/command_line.hpp"
#include "io/staging.hpp"

namespace metavox {

void clean_up_on_signals() {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&awaited, number);  // As under nohup.
  }
  pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  std::thread([awaited] {
    int number = 0;
    sigwait(&awaited, &number);
    discard_staged_results();
    pthread_sigmask(SIG_UNBLOCK, &awaited, nullptr);
    std::raise(number);
  }).detach();
}

}  // namespace metavox
