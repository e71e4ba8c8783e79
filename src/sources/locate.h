#pragma once

#include "report/report.h"
#include "sources/tree.h"

namespace archdiff::sources {

/// Or a note that may get a line.
bool has_findings(const report::Report& report);

/// Gives each finding the tracked lines that its clues lead to, or else the diff.
void locate(report::Report& report, const Tree& tree);

/// The same without a repository: the lines that traces name, under the ends of their paths.
void locate_by_traces(report::Report& report);

}  // namespace archdiff::sources
