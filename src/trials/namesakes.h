#pragma once

#include <vector>

#include "trials/edits.h"

namespace archdiff::trials {

/// The weights without usable values that are the same by name, wherever they are read. Nothing but
/// their names tells that q's and k's have traded places.
std::vector<ValuePair> find_namesakes(const Pair& pair);

}  // namespace archdiff::trials
