#pragma once

#include "precision/quantization.h"
#include "support/sides.h"

namespace archdiff::precision {

/// Whether a constant only keeps a divisor from 0, and a narrower type has raised it to about the
/// least number that it holds. That shows only where all around it is as tiny, and not at 0.
bool is_raised_epsilon(Sides<const Model*> models, Sides<ValueId> constants);

}  // namespace archdiff::precision
