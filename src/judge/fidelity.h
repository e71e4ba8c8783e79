#pragma once

#include <span>
#include <string>
#include <vector>

#include "judge/judge.h"

namespace archdiff::judge {

/// An example as each side has it. Base may have none.
using Recorded = Sides<const examples::Binding*>;

struct Fidelity {
  /// The examples that head does not reproduce, unless base does not either.
  std::vector<results::Infidelity> lost;
  std::vector<std::string> warnings;  // of those that could not be run
};

/// Holds each side to the outputs that its examples have from the source model.
Fidelity check_fidelity(const diff::Pair& pair, const Sides<infer::Shapes>& shapes,
                        std::span<const Recorded> recorded, const RunnerFor& runner_for,
                        const Options& options);

}  // namespace archdiff::judge
