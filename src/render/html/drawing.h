#pragma once

#include <span>
#include <string>

#include "render/render.h"
#include "report/report.h"

namespace archdiff::render::html {

/// An inline SVG in which the data flows downwards.
std::string drawing(std::span<const Box> boxes);

}  // namespace archdiff::render::html
