#pragma once

#include "match/growth.h"

namespace archdiff::match {

/// Grows until nothing more can be paired among `vertices`. Wherever growth stalls, it starts
/// again from vertices whose surroundings are alike, the least ambiguous first.
void grow_with_seeds(Pairing& pairing, Growth& growth, Vertices vertices);

/// Pairs in order the nodes whose label is as common on both sides, or whose counts are those of
/// most labels: the numbers of layers.
void seed_repeats(Pairing& pairing, Growth& growth, const Vertices& vertices);

}  // namespace archdiff::match
