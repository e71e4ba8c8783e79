#pragma once

#include <cstddef>
#include <functional>

#include "support/sides.h"

namespace archdiff {

/// The cores that this process may use.
unsigned available_cores();

/// Calls `task(0)` to `task(count - 1)` on up to `threads` threads, the caller's among them. If
/// tasks throw, the one with the lowest number wins, so the outcome never depends on timing.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& task);

/// The same for base and head.
void for_each_side(unsigned threads, const std::function<void(Side)>& task);

/// Runs `task` on a stack that holds a recursion through the deepest nesting we accept, whatever
/// `ulimit -s` says. The threads of parallel_for have such stacks too.
void run_on_deep_stack(const std::function<void()>& task);

}  // namespace archdiff
