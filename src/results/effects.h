#pragma once

#include "results/tally.h"

namespace archdiff::results {

/// Adds to `tally` what some records say with nothing run, and gives the effect of each record.
/// With `as_shipped`, new weights were run, and count by what their readers did.
Effects effects_of_records(const Pair& pair, const Edits& edits, bool as_shipped, Tally& tally);

/// Whether a record that is about no node needs both models to be run.
bool needs_run(const diff::Change& record);

}  // namespace archdiff::results
