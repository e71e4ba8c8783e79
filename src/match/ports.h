#pragma once

#include "match/buckets.h"
#include "match/growth.h"
#include "match/pairing.h"

// The ports that neither an anchor nor an edge has paired, or has paired wrongly.
namespace archdiff::match {

/// Pairs them by their names, and then by their positions.
void pair_remaining_ports(Pairing& pairing, Growth& growth, const Vertices& vertices);

/// Callers bind the model's ports by name, so in the end a name wins over whatever the dataflow
/// suggested. Two ports with other names stay a pair only if one could be the other, renamed.
void settle_model_ports(Pairing& pairing, bool ignore_names);

}  // namespace archdiff::match
