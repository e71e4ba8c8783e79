#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "precision/quantization.h"

// How finely a model rounds, and what its quantized values can hold.
namespace archdiff::precision {

/// From fine to coarse.
enum class Grain : std::uint8_t { Exact, Bits16, Bfloat16, Bits8, Fewer };

Grain grain_of(DataType type);

/// Of a constant, or of an input's default. A scale or a zero point has that of its reader.
Grain grain_of_tensor(const Model& model, ValueId value);

/// Of a quantized op or a cast.
Grain grain_of_node(const Model& model, NodeId node);

/// The coarsest of all its types, tensors and nodes.
Grain grain_of(const Model& model);

/// "per tensor", "per channel" or "in blocks of 32", for a scale or a zero point.
std::string granularity_of(const Model& model, ValueId parameter);

/// Where a zero point's elements lie in their type's range, from 0 to 1.
struct ZeroPoint {
  double lowest = 0;
  double highest = 0;
  bool is_symmetric = false;  // all lie in the middle
};

/// Nothing unless `value` is a constant zero point with values.
std::optional<ZeroPoint> zero_point_of(const Model& model, ValueId value);

struct Range {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  double step = 0;  // of a quantization

  /// As far as its steps tell.
  bool lies_within(const Range& bounds) const {
    return low + (step / 2) >= bounds.low && high - step <= bounds.high;
  }
};

/// What the result of a quantized op can hold, if it has one constant scale.
std::optional<Range> range_of_result(const Model& model, NodeId node);

/// Where a Relu, or a Clip with constant bounds, cuts values off.
std::optional<Range> range_of_activation(const Model& model, NodeId node);

}  // namespace archdiff::precision
