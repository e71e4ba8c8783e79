#pragma once

#include "judge/bench.h"
#include "judge/judge.h"

namespace archdiff::judge {

/// Writes a trial's inputs where the options say, and its models unless they are the user's own
/// files. Nothing if they say nowhere, or numpy has no type for an input. Throws Error.
std::optional<results::WitnessFiles> write_witness(const Bench& bench, const Trial& trial,
                                                   const Options& options);

}  // namespace archdiff::judge
