#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "graph/tensor.h"

namespace archdiff::graph {

/// Numbers, each with the distance to the next one that could have been stored.
struct RoundedNumbers {
  std::span<double> values;
  std::span<double> steps;

  std::size_t size() const { return values.size(); }
  RoundedNumbers part(std::size_t first, std::size_t count) const {
    return {values.subspan(first, count), steps.subspan(first, count)};
  }
};

/// Each call fills its argument with a tensor's next numbers.
using RoundedReader = std::move_only_function<void(RoundedNumbers)>;

/// The values of a float32 tensor that stands for one with fewer bits. They are worked out whenever
/// they are read.
struct RoundedData {
  std::function<RoundedReader()> open;
  std::vector<const Tensor*> stored;  // the numbers, and then their scales and zero points
  Hash layout = 0;                    // how those make the values; 0 if they are only widened
  unsigned bits = 0;                  // of each number
  bool is_exact = false;              // whatever it is compared with has been rounded alike
};

}  // namespace archdiff::graph
