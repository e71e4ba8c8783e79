#pragma once

#include "graph/distance.h"
#include "runtime/array.h"
#include "runtime/session.h"

namespace archdiff::results {

/// An element may be off by `floor + relative × (its size + that of a typical element)`.
struct Tolerance {
  double relative = 1e-4;  // more, for a type that is coarser
  double floor = 0;
  double loss = 0;  // or all together may be off by this much, in the Euclidean norm
  /// Inner values: scores that are masked out count as equal, whichever huge number masks them.
  bool is_inner = false;
  bool skips_overflow = false;
};

/// In shape, and in every element.
bool agree(const runtime::Result& base, const runtime::Result& head, const Tolerance& tolerance);

/// Whether any of `others` has the numbers of `result` in their order, in whichever shape.
bool occurs_in(const runtime::Result& result, const runtime::Values& others,
               const Tolerance& tolerance);

bool have_same_shape(const runtime::Result& base, const runtime::Result& head);

/// For results that have_same_shape().
graph::DistanceSum distance(const runtime::Result& base, const runtime::Result& head);

/// False if it has elements, and all are NaN or infinite.
bool says_something(const runtime::Result& result);

}  // namespace archdiff::results
