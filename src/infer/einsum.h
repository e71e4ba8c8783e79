#pragma once

#include <vector>

#include "infer/call.h"

namespace archdiff::infer {

/// An Einsum node's equation, with the axes that "..." stands for spelled out.
struct Einsum {
  using Labels = std::vector<std::size_t>;

  std::vector<Labels> operands;
  Labels result;
  Dims sizes;  // by label

  Dims dims_of(const Labels& labels) const;
};

/// Throws Unknowable.
Einsum parse_einsum(const Call& call);

}  // namespace archdiff::infer
