#pragma once

#include "results/observation.h"

namespace archdiff::results {

/// Which edits make head fail at `culprit`, which may be kNone, and whether it may be our doing:
/// the values that we made up for an input which base lacks.
Objection explain_failure(const trials::Subject& subject, const trials::Sizing& sizing,
                          const runtime::RunError& error);

}  // namespace archdiff::results
