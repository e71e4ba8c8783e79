#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "graph/model.h"

// How a model's integers stand for real numbers: real = (integer - zero point) × scale.
namespace archdiff::precision {

using graph::DataType;
using graph::kNone;
using graph::Model;
using graph::NodeId;
using graph::Tensor;
using graph::Trait;
using graph::ValueId;

struct Quantization {
  NodeId reader = kNone;
  std::vector<std::int64_t> dims;  // of the real numbers, however they are packed
  unsigned bits = 0;               // of each
  ValueId scale = kNone;
  ValueId input_scale = kNone;  // a further factor, of a bias
  double factor = 1;            // and another
  ValueId zero_point = kNone;
  /// Where there are several scales: one for each index of this axis, or for each block of them.
  std::size_t axis = 0;
  std::int64_t block = 0;
  /// The file leaves a common factor open, as where it is folded into the input's scale.
  bool lacks_factor = false;
  /// False for a layout or a code book that we do not know.
  bool is_linear = true;

  bool is_bias() const { return bits > 16; }
};

/// Nothing unless `value` is a constant that is read as a quantized tensor.
std::optional<Quantization> quantization_of(const Model& model, ValueId value);

/// The same, as one of its readers has it.
std::optional<Quantization> quantization_of(const Model& model, ValueId value, graph::Use use);

/// Quantizers add to a name, as in "fc.weight_quantized". The longest start of it that `others`
/// have, or else all of it.
std::string_view original_name(std::string_view name, const std::set<std::string_view>& others);

/// Whether `value` is read as a zero point.
bool is_zero_point(const Model& model, ValueId value);

/// Whether `value` is read as a scale or a zero point.
bool is_quantization_parameter(const Model& model, ValueId value);

/// How many numbers a constant stands for.
std::uint64_t real_elements(const Model& model, ValueId value);

/// An integer op has no scales. A Cast and up to two factors follow it instead.
struct Rescaling {
  std::vector<NodeId> nodes;
  std::vector<ValueId> constants;  // the factors that are, the largest last
  bool is_dynamic = false;         // a factor comes from DynamicQuantizeLinear

  ValueId scale() const { return constants.empty() ? kNone : constants.back(); }
};

Rescaling rescaling_of(const Model& model, ValueId integers);

/// All such nodes after integer ops.
std::unordered_set<NodeId> scaling_nodes(const Model& model);

/// Plain ops may unpack, shift and scale narrow numbers in more ways than quantization_of() knows.
/// These are the nodes from such a constant up to the one that makes its numbers real, or none.
std::vector<NodeId> decoders_of(const Model& model, ValueId value);

/// MatMulInteger and the like, which leave the scales to the nodes after them.
bool is_integer_op(const Model& model, NodeId node);

}  // namespace archdiff::precision
