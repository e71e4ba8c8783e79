#pragma once

#include "results/blame.h"
#include "runtime/samples.h"

namespace archdiff::results {

/// Judges each edit in a window around it, at the sizes of `sample`. If the whole model has been
/// run, this only looks for what that cannot show: in branches, and for other ranges of values.
void judge_sites(const Court& court, const runtime::Sample& sample, bool whole_has_run);

}  // namespace archdiff::results
