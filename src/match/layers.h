#pragma once

#include "match/growth.h"

namespace archdiff::match {

/// Where a layer is paired partly with one layer and partly with another, pairs it whole, unless
/// that costs more.
void align_layers(Pairing& pairing, Growth& growth, const Vertices& vertices);

}  // namespace archdiff::match
