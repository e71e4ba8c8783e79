#pragma once

#include <optional>

#include "results/blame.h"
#include "runtime/samples.h"

namespace archdiff::results {

/// Judges each edit in a window around it, at the sizes of `sample`. `obstacle` tells why the whole
/// model was not run. If it was, this only looks for what that cannot show: in branches, and for
/// other ranges of values.
void judge_sites(const Context& context, const runtime::Sample& sample,
                 const std::optional<Outcome>& obstacle);

}  // namespace archdiff::results
