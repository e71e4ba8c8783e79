#pragma once

#include <span>

#include "render/outline.h"

namespace archdiff::render {

/// The answer to "should I worry?", as in "1 model no longer runs, and 2 give other results."
Line headline_of(const Report& report, std::span<const Part> parts);

}  // namespace archdiff::render
