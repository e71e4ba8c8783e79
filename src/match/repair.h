#pragma once

#include "match/growth.h"

namespace archdiff::match {

/// Looks for a shorter report among `vertices`. False if the budget ran out before each record
/// had one try.
bool repair(Pairing& pairing, Growth& growth, const Vertices& vertices);

}  // namespace archdiff::match
