#pragma once

#include <string>

#include "results/blame.h"
#include "runtime/samples.h"

namespace archdiff::results {

/// Enters that head fails at `culprit`, which may be kNone, and which edits make it fail.
void add_breakage(const Context& context, const runtime::Sample& sample, std::string reason,
                  NodeId culprit, bool depends_on_sizes);

}  // namespace archdiff::results
