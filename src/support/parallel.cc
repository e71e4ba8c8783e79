#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <list>
#include <vector>

#include <pthread.h>
#include <sched.h>

namespace archdiff {
namespace {

constexpr std::size_t kStackBytes = std::size_t{64} << 20U;

/// std::jthread cannot choose its stack size. Runs `work` in the caller if no thread can be had.
class DeepThread {
 public:
  explicit DeepThread(std::function<void()>& work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    const auto start = [](void* function) -> void* {
      (*static_cast<std::function<void()>*>(function))();
      return nullptr;
    };
    started_ = pthread_create(&thread_, &attributes, start, &work) == 0;
    pthread_attr_destroy(&attributes);
    if (!started_) work();
  }
  DeepThread(const DeepThread&) = delete;
  DeepThread& operator=(const DeepThread&) = delete;
  ~DeepThread() {
    if (started_) pthread_join(thread_, nullptr);
  }

 private:
  pthread_t thread_{};
  bool started_ = false;
};

void run_tasks(std::size_t count, std::size_t new_threads, bool caller_works,
               const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> failures(count);
  // Many tiny tasks would spend their time fighting over the counter.
  const std::size_t batch = 1 + (count / 1'024);
  std::atomic<std::size_t> next = 0;
  std::function<void()> work = [&] {
    for (std::size_t first = 0; (first = next.fetch_add(batch)) < count;) {
      for (std::size_t number = first; number < std::min(first + batch, count); ++number) {
        try {
          task(number);
        } catch (...) {
          failures[number] = std::current_exception();
        }
      }
    }
  };
  {
    std::list<DeepThread> threads;
    while (threads.size() < new_threads) threads.emplace_back(work);
    if (caller_works) work();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace

unsigned available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(CPU_COUNT(&cores), 1) : 1;
}

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& task) {
  if (count == 0) return;
  run_tasks(count, std::clamp<std::size_t>(threads, 1, count) - 1, true, task);
}

void for_each_side(unsigned threads, const std::function<void(Side)>& task) {
  parallel_for(kSides.size(), threads, [&](std::size_t number) { task(kSides.at(number)); });
}

void run_on_deep_stack(const std::function<void()>& task) {
  run_tasks(1, 1, false, [&](std::size_t) { task(); });
}

}  // namespace archdiff
