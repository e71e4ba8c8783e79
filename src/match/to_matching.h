#pragma once

#include "match/matching.h"
#include "match/pairing.h"

namespace archdiff::match {

/// The pairs of vertices, as pairs of the models' own nodes, graphs and values.
Matching to_matching(const Pairing& pairing);

}  // namespace archdiff::match
