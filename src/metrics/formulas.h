#pragma once

#include <cstdint>

#include "infer/call.h"

namespace archdiff::metrics {

/// The multiply-accumulates of one run of a node. Throws infer::Unknowable.
using Formula = std::int64_t (*)(const infer::Call& call);

/// Null for an op that is no convolution, matrix product, attention or recurrent layer.
Formula find_formula(const graph::Op& op);

}  // namespace archdiff::metrics
