#pragma once

#include <optional>

#include "results/observation.h"
#include "results/results.h"

namespace archdiff::results {

/// The first place where what base computed does not fit the type that head has there. Running head
/// may not show it: ONNX Runtime's CPU kernels compute float16 in float32.
std::optional<Overflow> find_overflow(const Pair& pair, const runtime::Values& base,
                                      const trials::Sizing& sizing);

}  // namespace archdiff::results
