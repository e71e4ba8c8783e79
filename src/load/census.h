#pragma once

#include <cstddef>

#include "load/source.h"

namespace archdiff::load {

/// How much a file holds, at any depth.
struct Census {
  std::size_t nodes = 0;  // with the Constant nodes
  std::size_t values = 0;
  std::size_t tensors = 0;
};

/// Counts without allocating, so that a model past a bound is refused before anything is built.
Census take_census(Source& source);

}  // namespace archdiff::load
