#pragma once

#include "match/board.h"
#include "match/matching.h"

namespace archdiff::match {

/// The board's pairs of vertices, as pairs of the models' own nodes, graphs and values.
Matching read_off(const Board& board);

}  // namespace archdiff::match
