#pragma once

#include <span>
#include <vector>

#include "render/outline.h"

namespace archdiff::render {

/// An entry for each verdict to worry about, with the findings that are to blame, and for each
/// change of an interface.
std::vector<Entry> cause_entries(std::span<const Part> parts);

/// The findings that keep both the results and the interface.
Entry harmless_entry(std::span<const Part> parts);

}  // namespace archdiff::render
