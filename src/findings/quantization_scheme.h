#pragma once

#include <optional>
#include <string>

#include "findings/records.h"

// How a tensor is quantized, in the words of the tools that do it.
namespace archdiff::findings {

/// "per tensor", "per channel" or "in blocks of 32", for a scale or a zero point.
std::string granularity_of(const graph::Model& model, graph::ValueId parameter);

/// Where a zero point's elements lie in their type's range, from 0 to 1.
struct ZeroPoint {
  double lowest = 0;
  double highest = 0;
  bool is_symmetric = false;  // all lie in the middle
};

/// Nothing unless `value` is a constant zero point with values.
std::optional<ZeroPoint> zero_point_of(const graph::Model& model, graph::ValueId value);

/// "`int8`, per channel", from the largest quantized weight that the nodes read. May be empty.
Phrase quantized_type(const NodeRefs& nodes, const graph::Model& model);

}  // namespace archdiff::findings
