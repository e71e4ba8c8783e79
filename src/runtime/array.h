#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/data_type.h"
#include "graph/model.h"
#include "infer/fact.h"
#include "support/hash.h"
#include "support/large_table.h"

namespace archdiff::runtime {

/// A tensor in memory, in the layout of graph/raw_layout.h. One that is fed for its shape alone may
/// have no bytes.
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
  Array array{type, dims};
  reserve_table(array.bytes, count * bit_width(type) / 8);
  array.bytes.resize(count * bit_width(type) / 8);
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

/// In (-2, 2). It depends on nothing but `key` and `index`, and is exact in float16 if it is to be
/// `coarse`.
inline double random_real(Hash key, std::uint64_t index, bool coarse = false) {
  const Hash bits = mix(key, index) * 0x9e3779b97f4a7c15U;
  const double size = coarse ? static_cast<double>((bits >> 56U) | 1U) * 0x1p-7
                             : static_cast<double>((bits >> 40U) | 1U) * 0x1p-23;
  return std::copysign(size, static_cast<double>(static_cast<std::int32_t>(bits)));
}

/// Made-up weights. Real ones lie around `middle`, at most twice `spread` away.
struct Seeded {
  Hash key = 0;
  double middle = 0;
  double spread = 0;

  bool operator==(const Seeded&) const = default;
};

Array seeded_array(graph::DataType type, const infer::Dims& dims, const Seeded& seeded);

/// Values of one model, to be fed.
using Feeds = std::map<graph::ValueId, Array>;

/// The tensors of one value: several for a sequence or a map.
using Result = std::vector<Array>;

using Values = std::unordered_map<graph::ValueId, Result>;

inline bool is_tensor(const Result& result) {
  return result.size() == 1 && !result.front().in_container;
}

}  // namespace archdiff::runtime
