#pragma once

#include <vector>

#include "diff/diff.h"
#include "graph/model.h"
#include "match/matching.h"
#include "report/report.h"

namespace archdiff::findings {

/// Folds the records of one sub-model for people, worst first. Every record is in some finding.
/// With `effects`, a finding holds only records of one effect.
std::vector<report::Finding> fold(const graph::Model& base, const graph::Model& head,
                                  const match::Matching& matching, const diff::Diff& diff,
                                  results::Effects effects = {});

}  // namespace archdiff::findings
