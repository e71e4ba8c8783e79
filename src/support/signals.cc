#include "support/signals.h"

#include <csignal>
#include <thread>

namespace archdiff {
namespace {

struct Registry {
  std::recursive_mutex mutex;
  std::list<std::function<void()>> clean_ups;
};

// Signals belong to the process, so this does too. Never destroyed: one may come during exit.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void end_on(sigset_t signals) {
  int number = 0;
  if (::sigwait(&signals, &number) != 0) return;
  const auto for_good = postpone_signals();
  for (const auto& clean_up : registry().clean_ups) clean_up();
  std::signal(number, SIG_DFL);
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(number);
  std::_Exit(128 + number);  // a container's first process outlives its own signals
}

}  // namespace

void watch_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // if it came to us ignored, no child could be waited for

  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGQUIT, SIGTERM}) sigaddset(&signals, number);
  const bool under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  if (!under_nohup) {
    sigaddset(&signals, SIGHUP);
    std::signal(SIGHUP, SIG_DFL);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(end_on, signals).detach();
}

std::unique_lock<std::recursive_mutex> postpone_signals() {
  return std::unique_lock(registry().mutex);
}

OnSignal::OnSignal(std::function<void()> clean_up) {
  const auto postponed = postpone_signals();
  registry().clean_ups.push_front(std::move(clean_up));
  entry_ = registry().clean_ups.begin();
}

OnSignal::~OnSignal() {
  const auto postponed = postpone_signals();
  registry().clean_ups.erase(entry_);
}

}  // namespace archdiff
