#pragma once

#include <string>

#include "judge/bench.h"

namespace archdiff::judge {

struct Narrowed {
  Trial trial;       // the plainest that was found to show the same
  std::string when;  // empty if every input does
};

/// Takes one peculiarity after another out of a trial in which head differs or fails. Those that
/// it cannot do without say when the fault shows.
Narrowed narrow(Bench& bench, const Observation& witness);

}  // namespace archdiff::judge
