#pragma once

#include <span>
#include <vector>

#include "render/outline.h"

namespace archdiff::render {

/// An entry for all that is no finding: failures, models that came or went, notes and warnings.
/// What several parts have in common is said once.
std::vector<Entry> notices_of(const Report& report, std::span<const Part> parts);

/// Empty if all parts have their weights.
Phrase weightless_phrase(std::span<const Part> parts);

}  // namespace archdiff::render
