#pragma once

#include <vector>

#include "render/outline.h"

namespace archdiff::render {

/// What each example gave. Those that gave the same share a line.
std::vector<Line> example_lines(const results::Results& results);

}  // namespace archdiff::render
