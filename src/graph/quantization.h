#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/model.h"

// How a model's integers stand for real numbers: real = (integer - zero point) × scale.
namespace archdiff::graph {

struct Quantization {
  NodeId reader = kNone;
  std::vector<std::int64_t> dims;  // of the real numbers, however they are packed
  unsigned bits = 0;               // of each
  ValueId scale = kNone;
  ValueId input_scale = kNone;  // a further factor, of a bias
  ValueId zero_point = kNone;
  /// Where there are several scales: one for each index of this axis, or for each block of them.
  std::size_t axis = 0;
  std::int64_t block = 0;
  /// The file leaves a common factor open, as where it is folded into the input's scale.
  bool lacks_factor = false;
  /// False for a layout or a code book that we do not know.
  bool is_linear = true;
};

/// Nothing unless `value` is a constant that is read as a quantized tensor.
std::optional<Quantization> quantization_of(const Model& model, ValueId value);

/// Whether `value` is read as a zero point.
bool is_zero_point(const Model& model, ValueId value);

/// Whether `value` is read as a scale or a zero point.
bool is_quantization_parameter(const Model& model, ValueId value);

/// How many numbers a constant stands for.
std::uint64_t real_elements(const Model& model, ValueId value);

/// An integer op has no scales. A Cast and up to two factors follow it instead.
struct Rescaling {
  std::vector<NodeId> nodes;
  ValueId constant = kNone;  // the last factor that is one
  bool is_dynamic = false;   // a factor comes from DynamicQuantizeLinear
};

Rescaling rescaling_of(const Model& model, ValueId integers);

}  // namespace archdiff::graph
