#pragma once

#include <span>
#include <vector>

#include "report/report.h"

// Before notes had ids, report.json listed them as "deployment_notes". That list is still written,
// and is read where a report has no other.
namespace archdiff::report {

std::vector<Phrase> deployment_notes(std::span<const Note> notes);

/// With the id that its wording tells.
Note from_deployment_note(Phrase summary);

}  // namespace archdiff::report
