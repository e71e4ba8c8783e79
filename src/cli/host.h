#pragma once

#include "cli/options.h"
#include "compare/compare.h"
#include "support/environment.h"

namespace archdiff::cli {

/// Where this job runs models, if it may. Throws Error if --runtime names no file, or the folder
/// for witnesses cannot be made.
compare::Means means_for(const ComparisonOptions& options, const Environment& environment);

}  // namespace archdiff::cli
