#pragma once

#include "findings/records.h"

namespace archdiff::findings {

/// Groups structural records by the edit that made them. That is a region of touching records,
/// with two corrections. A module that came or went is split off from the rest of its region. And
/// regions are joined if they are the ends of a move, come from one line of code, or lie in one
/// module with a new class.
std::vector<Records> edits_of(const Records& records, Context& context);

}  // namespace archdiff::findings
