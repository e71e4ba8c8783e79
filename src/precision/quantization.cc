#include "precision/quantization.h"

#include <algorithm>
#include <utility>

#include "graph/tensor_data.h"
#include "support/checked.h"

namespace archdiff::precision {
namespace {

using namespace graph;

constexpr std::size_t kMostDecoders = 12;
constexpr double kLeastMask = 1e3;

bool has_trait(const Model& model, NodeId node, Trait trait) {
  return node != kNone && model.traits_of(node).has(trait);
}

bool is_multiplication(const Model& model, NodeId node) {
  return node != kNone && model.traits_of(node).multiplies();
}

NodeId only_reader(const Model& model, ValueId value) {
  return value != kNone && model.uses_of(value).size() == 1 ? model.uses_of(value).front().node
                                                            : kNone;
}

ValueId other_operand(const Node& node, ValueId value) {
  return node.input(node.input(0) == value ? 1 : 0);
}

bool is_dynamic_scale(const Model& model, ValueId value) {
  return has_trait(model, model.producer_of(value), Trait::FindsScale) &&
         model.values[value].slot == 1;
}

bool is_narrow(const Tensor* tensor) {
  return tensor != nullptr && tensor->type != DataType::Bool && bit_width(tensor->type) > 0 &&
         bit_width(tensor->type) <= 8;
}

/// What 0 and 1 are multiplied by to make a mask, which is no scale.
bool is_mask_value(const Tensor* factor) {
  const double number = number_of(factor).value_or(1);
  return number < 0 || number >= kLeastMask;
}

/// Whether a node scales the numbers of `code` that it reads, or looks them up in a code book.
bool makes_real(const Model& model, Use use, const Tensor& code) {
  const OpTraits& op = model.traits_of(use.node);
  const bool looks_up = op.has(Trait::Lookup) && use.slot == 1;
  if (!op.has(Trait::Scales) && !looks_up) return false;
  ValueId other = model.nodes[use.node].input(use.slot == 0 ? 1 : 0);
  for (std::size_t hops = 0;
       hops < kMostDecoders && has_trait(model, model.producer_of(other), Trait::Plumbing); ++hops)
    other = model.nodes[model.producer_of(other)].input(0);
  const Tensor* reals = model.constant(other);
  return reals != nullptr && is_floating(reals->type) && reals->elements < code.elements &&
         !(op.multiplies() && is_mask_value(reals));
}

/// Counts from the end if it is negative. Out of range gives a number past the last axis.
std::size_t axis_in(const Quantization& found, std::int64_t axis) {
  return axis < 0 ? axis + std::ssize(found.dims) : axis;
}

void unpack(const Model& model, const Tensor& tensor, Quantization& found) {
  const Node& node = model.nodes[found.reader];
  const std::int64_t bits = node.int_attribute(model.traits_of(found.reader).bits, 4);
  if (bits != 2 && bits != 4 && bits != 8) {
    found.is_linear = false;
    return;
  }
  found.bits = static_cast<unsigned>(bits);
  if (const auto rows = node.int_attribute("N", -1), columns = node.int_attribute("K", -1);
      rows > 0 && columns > 0) {
    found.dims = {rows, columns};
    found.axis = 1;
  } else if (tensor.type == DataType::Uint8 && !found.dims.empty() &&
             found.dims.back() < INT32_MAX) {
    found.dims.back() *= 8 / bits;
  }
  // MatMulNBits may shuffle its blocks by input 4.
  found.is_linear = !has_trait(model, found.reader, Trait::OpaqueWeights) && node.input(4) == kNone;
}

void read_layout(const Model& model, const Tensor& tensor, Quantization& found) {
  const Node& node = model.nodes[found.reader];
  const OpTraits& op = model.traits_of(found.reader);
  if (op.stands_for.empty()) {  // DequantizeLinear
    found.axis = axis_in(found, node.int_attribute("axis", 1));
    found.block = node.int_attribute("block_size", 0);
  } else if (!op.bits.empty()) {
    found.axis = axis_in(found, node.int_attribute("quantize_axis", 1));
    found.block = node.int_attribute("block_size", 128);
    unpack(model, tensor, found);
  } else if (op.has(Trait::TransposesWeights) && found.dims.size() == 3) {
    // A recurrent layer has a scale for each direction, or for each of its columns.
    const Tensor* scale = model.constant(found.scale);
    found.axis = scale != nullptr && scale->dims.size() == 2 ? 1 : 0;
    found.block = found.axis == 1 ? found.dims[1] : 0;
  } else {
    const bool by_row = op.has(Trait::Convolution) || node.int_attribute("transB", 0) != 0;
    found.axis = axis_in(found, by_row ? 0 : -1);
    found.is_linear = !op.has(Trait::OpaqueWeights);
  }
}

/// Whether a Mul by `scale` after an integer op meets its channels, and adds no axis.
bool suits_channels(const Tensor& scale, const graph::OpTraits& op, std::size_t weight_rank) {
  const std::size_t from_end = op.has(Trait::Convolution) ? weight_rank - 2 : 0;
  const std::size_t rank = scale.dims.size();
  return rank <= weight_rank &&
         (scale.elements == 1 ||
          (from_end < rank && std::cmp_equal(scale.dims[rank - 1 - from_end], scale.elements)));
}

}  // namespace

bool is_integer_op(const Model& model, NodeId node) {
  if (node == kNone) return false;
  const QuantizedSlots& first = model.traits_of(node).operands.front();
  return first.data != kNoSlot && first.scale == kNoSlot;
}

std::optional<Quantization> quantization_of(const Model& model, ValueId value) {
  if (model.constant(value) == nullptr || model.uses_of(value).empty()) return std::nullopt;
  return quantization_of(model, value, model.uses_of(value).front());
}

std::optional<Quantization> quantization_of(const Model& model, ValueId value, Use use) {
  const Tensor* tensor = model.constant(value);
  if (tensor == nullptr || bit_width(tensor->type) == 0) return std::nullopt;
  Quantization found{
      .reader = use.node, .dims = tensor->copy_dims(), .bits = bit_width(tensor->type)};

  if (is_narrow(tensor) && use.slot == 0 && has_trait(model, use.node, Trait::Converts)) {
    found.scale = rescaling_of(model, value).scale();
    const Tensor* scale = model.constant(found.scale);
    if (scale == nullptr || is_mask_value(scale)) return std::nullopt;
    const auto varying =
        std::ranges::find_if(scale->dims, [](std::int64_t size) { return size > 1; });
    found.axis = axis_in(found, varying - scale->dims.end());
    return found;
  }
  // Rows of a table are picked first, and dequantized then.
  while (!is_floating(tensor->type) && found.bits <= 16 && use.slot == 0 &&
         has_trait(model, use.node, Trait::Picks)) {
    const ValueId rows = model.nodes[use.node].output(0);
    if (rows == kNone) return std::nullopt;
    const std::span uses = model.uses_of(rows);
    const auto next = std::ranges::find_if(
        uses, [&](Use each) { return !has_trait(model, each.node, Trait::ReadsShape); });
    if (next == uses.end()) return std::nullopt;
    use = *next;
    found.reader = use.node;
  }

  const Node& node = model.nodes[use.node];
  const OpTraits& op = model.traits_of(use.node);
  if (use.slot == op.bias) {
    found.scale = node.input(op.operands[1].scale);
    found.input_scale = node.input(op.operands[0].scale);
    if (const Attribute* alpha = node.attribute("alpha"); alpha && !alpha->floats().empty())
      found.factor = alpha->floats().front();
    return found;
  }
  const auto* slots = std::ranges::find(op.operands, use.slot, &QuantizedSlots::data);
  if (slots == op.operands.end()) return std::nullopt;
  found.scale = node.input(slots->scale);
  found.zero_point = node.input(slots->zero_point);
  read_layout(model, *tensor, found);
  if (is_integer_op(model, use.node)) {
    const Rescaling rescaling = rescaling_of(model, node.output(0));
    found.scale = rescaling.scale();
    found.lacks_factor = !rescaling.is_dynamic || found.scale == kNone;
    for (const ValueId scale : rescaling.constants)
      found.is_linear &= suits_channels(*model.constant(scale), op, found.dims.size());
  }
  return found;
}

std::string_view original_name(std::string_view name, const std::set<std::string_view>& others) {
  for (std::string_view stem = name; !stem.empty();) {
    if (others.contains(stem)) return stem;
    const std::size_t end = stem.find_last_of("._");
    stem = stem.substr(0, end == std::string_view::npos ? 0 : end);
  }
  return name;
}

bool is_zero_point(const Model& model, ValueId value) {
  if (model.uses_of(value).empty()) return false;
  const auto [reader, slot] = model.uses_of(value).front();
  const OpTraits& op = model.traits_of(reader);
  return slot == op.result.zero_point ||
         std::ranges::contains(op.operands, slot, &QuantizedSlots::zero_point);
}

bool is_quantization_parameter(const Model& model, ValueId value) {
  if (model.uses_of(value).empty()) return false;
  const auto [reader, slot] = model.uses_of(value).front();
  if (is_multiplication(model, reader)) {
    const ValueId other = other_operand(model.nodes[reader], value);
    const NodeId cast = model.producer_of(other);
    if (!has_trait(model, cast, Trait::Converts)) return is_dynamic_scale(model, other);
    const ValueId integers = model.nodes[cast].input(0);
    return is_narrow(model.constant(integers)) || is_integer_op(model, model.producer_of(integers));
  }
  const auto holds = [&](const QuantizedSlots& slots) {
    return slot == slots.scale || slot == slots.zero_point;
  };
  const OpTraits& op = model.traits_of(reader);
  return holds(op.result) || std::ranges::any_of(op.operands, holds);
}

std::uint64_t real_elements(const Model& model, ValueId value) {
  const auto quantization = quantization_of(model, value);
  if (!quantization) return model.tensor_of(value).elements;
  return saturating_product(quantization->dims);
}

Rescaling rescaling_of(const Model& model, ValueId integers) {
  Rescaling found;
  NodeId node = only_reader(model, integers);
  if (!has_trait(model, node, Trait::Converts) || model.nodes[node].input(0) != integers)
    return found;
  found.nodes.push_back(node);

  // An integer op's result has its input's scale too.
  std::size_t factors_left = model.constant(integers) != nullptr ? 1 : 2;
  for (ValueId value = model.nodes[node].output(0);
       is_multiplication(model, node = only_reader(model, value));
       value = model.nodes[node].output(0)) {
    const ValueId factor = other_operand(model.nodes[node], value);
    const NodeId product =
        is_multiplication(model, model.producer_of(factor)) ? model.producer_of(factor) : kNone;
    const std::span factors =
        product == kNone ? std::span(&factor, 1) : std::span(model.nodes[product].inputs);
    const auto is_scale = [&](ValueId each) {
      return model.constant(each) != nullptr || is_dynamic_scale(model, each);
    };
    if (factors.size() > factors_left || !std::ranges::all_of(factors, is_scale)) break;

    factors_left -= factors.size();
    for (const ValueId each : factors) {
      if (is_dynamic_scale(model, each)) {
        found.is_dynamic = true;
      } else {
        found.constants.push_back(each);
      }
    }
    found.nodes.push_back(node);
    if (product != kNone) found.nodes.push_back(product);
  }
  std::ranges::stable_sort(found.constants, {},
                           [&](ValueId each) { return model.constant(each)->elements; });
  return found;
}

std::vector<NodeId> decoders_of(const Model& model, ValueId value) {
  const Tensor* code = model.constant(value);
  if (!is_narrow(code) || quantization_of(model, value)) return {};
  std::vector<NodeId> nodes;
  for (bool is_cast = false;
       nodes.size() < kMostDecoders && value != kNone && !model.uses_of(value).empty();) {
    const Use use = model.uses_of(value).front();
    nodes.push_back(use.node);
    if (makes_real(model, use, *code)) return nodes;
    // A scale may be put off until after a product, but not past an activation.
    const OpTraits& op = model.traits_of(use.node);
    const auto has = [&](Trait trait) { return op.has(trait); };
    constexpr std::array kLinear{Trait::Plumbing, Trait::Offsets, Trait::Product,
                                 Trait::Convolution};
    if (is_cast && std::ranges::none_of(kLinear, has)) break;
    is_cast |= op.has(Trait::Converts);
    value = model.nodes[use.node].output(0);
  }
  return {};
}

std::unordered_set<NodeId> scaling_nodes(const Model& model) {
  std::unordered_set<NodeId> nodes;
  for (NodeId node = 0; node < model.nodes.size(); ++node) {
    if (is_integer_op(model, node))
      std::ranges::copy(rescaling_of(model, model.nodes[node].output(0)).nodes,
                        std::inserter(nodes, nodes.end()));
  }
  return nodes;
}

}  // namespace archdiff::precision
