#pragma once

#include <span>
#include <string>

#include "report/report.h"

namespace archdiff::report::html {

/// An inline SVG in which the data flows downwards.
std::string drawing(std::span<const Box> boxes);

}  // namespace archdiff::report::html
