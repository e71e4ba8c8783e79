#pragma once

#include <cstddef>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "graph/data_type.h"
#include "graph/model.h"
#include "infer/fact.h"

namespace archdiff::runtime {

/// A tensor in memory, in the layout of graph/raw_layout.h.
struct Array {
  graph::DataType type = graph::DataType::Undefined;
  infer::Dims dims;
  std::string bytes;
  bool in_container = false;  // a sequence, a map or an optional

  /// For a real or integer type, and 0 for any other.
  std::size_t numbers() const;
  double number(std::size_t index) const {
    if (type != graph::DataType::Float) return decode(index);
    float number = 0;
    std::memcpy(&number, bytes.data() + (index * sizeof number), sizeof number);
    return number;
  }
  double decode(std::size_t index) const;

  bool operator==(const Array&) const = default;
};

bool can_hold_numbers(graph::DataType type);

/// For a type that can_hold_numbers().
void store_number(Array& array, std::size_t index, double number);

/// `number_at(index)` for each element, in a type that can_hold_numbers().
Array make_array(graph::DataType type, const infer::Dims& dims, auto number_at) {
  const std::size_t count = infer::count_elements(dims).value_or(0);
  Array array{type, dims, std::string(count * bit_width(type) / 8, '\0')};
  for (std::size_t index = 0; index < count; ++index) {
    if (type == graph::DataType::Float) {  // most, so they need no call
      const auto number = static_cast<float>(number_at(index));
      std::memcpy(&array.bytes[index * sizeof number], &number, sizeof number);
    } else {
      store_number(array, index, static_cast<double>(number_at(index)));
    }
  }
  return array;
}

/// As it is, if either type cannot hold numbers.
Array converted(Array array, graph::DataType type);

/// Values of one model, to be fed.
using Feeds = std::map<graph::ValueId, Array>;

/// The tensors of one value: several for a sequence or a map.
using Result = std::vector<Array>;

inline bool is_tensor(const Result& result) {
  return result.size() == 1 && !result.front().in_container;
}

}  // namespace archdiff::runtime
