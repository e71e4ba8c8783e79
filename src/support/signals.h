#pragma once

#include <functional>
#include <list>
#include <mutex>

// Ending on Ctrl-C or a cancelled job, whatever the other threads are busy with. One thread waits
// for the signal, runs the clean-ups, newest first, and lets the signal end the process. From then
// on every thread that touches anything here waits for that end, so none of them goes on to report
// the killed commands or the vanished files as failures.
namespace archdiff {

/// Call once, before any thread starts. Also makes a closed pipe or a file size limit a failed
/// write instead of a death.
void watch_signals();

/// A signal waits while the result lives.
[[nodiscard]] std::unique_lock<std::recursive_mutex> postpone_signals();

/// While this lives, a signal runs `clean_up`, on another thread.
class OnSignal {
 public:
  explicit OnSignal(std::function<void()> clean_up);
  OnSignal(const OnSignal&) = delete;
  OnSignal& operator=(const OnSignal&) = delete;
  ~OnSignal();

 private:
  std::list<std::function<void()>>::iterator entry_;
};

}  // namespace archdiff
