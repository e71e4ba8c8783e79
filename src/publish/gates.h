#pragma once

#include <vector>

#include "report/report.h"
#include "support/log.h"
#include "support/sides.h"

namespace archdiff::publish {

bool hits(const report::Model& model, report::Gate gate);

/// Sets `severity` and `gates_hit` from the models, and clears `accepted_by`.
void apply_gates(report::Report& report, const std::vector<report::Gate>& fail_on);

/// Whether some model could not be exported or read on that side.
bool side_failed(const report::Report& report, Side side);

/// One line for each failure, and one for the gates that were hit. A failed base is only a warning,
/// unless it is `required` too.
void log_outcome(const report::Report& report, const Log& log, Side required = Side::Head);

}  // namespace archdiff::publish
