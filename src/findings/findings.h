#pragma once

#include <vector>

#include "diff/pair.h"
#include "graph/model.h"
#include "match/matching.h"
#include "report/report.h"

namespace archdiff::findings {

/// Folds the records of one sub-model for people, worst first. Every record is in some finding.
/// With `effects`, a finding holds only records of one effect.
std::vector<report::Finding> fold(const diff::Pair& pair, results::Effects effects = {});

}  // namespace archdiff::findings
