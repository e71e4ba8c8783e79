#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "graph/data_type.h"
#include "infer/fact.h"

namespace archdiff::runtime {

/// A tensor in memory, in the layout of graph/raw_layout.h.
struct Array {
  graph::DataType type = graph::DataType::Undefined;
  infer::Dims dims;
  std::string bytes;

  /// For a real or integer type, and 0 for any other.
  std::size_t numbers() const;
  double number(std::size_t index) const;
  /// For a type that can_hold_numbers().
  void append(double number);

  bool operator==(const Array&) const = default;
};

bool can_hold_numbers(graph::DataType type);

/// A model's inputs, by name.
using Feeds = std::map<std::string, Array>;

/// The tensors of one output: several for a sequence or a map.
using Result = std::vector<Array>;

}  // namespace archdiff::runtime
