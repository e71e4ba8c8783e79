#include "precision/scheme.h"

#include <algorithm>
#include <ranges>

#include "graph/tensor_data.h"

namespace archdiff::precision {
namespace {

constexpr std::uint64_t kMostZeroPoints = 1U << 20U;

Grain grain_of_bits(unsigned bits) {
  return bits == 0 || bits > 16 ? Grain::Exact
         : bits == 16           ? Grain::Bits16
         : bits == 8            ? Grain::Bits8
                                : Grain::Fewer;
}

DataType type_of_result(const Model& model, NodeId id) {
  const graph::Node& node = model.nodes[id];
  const Tensor* zero_point = model.constant(node.input(model.traits_of(id).result.zero_point));
  const auto named = static_cast<DataType>(node.int_attribute("output_dtype", 0));
  return zero_point != nullptr          ? zero_point->type
         : named != DataType::Undefined ? named
                                        : DataType::Uint8;
}

}  // namespace

Grain grain_of(DataType type) {
  if (type == DataType::Bfloat16) return Grain::Bfloat16;
  return is_floating(type) ? grain_of_bits(bit_width(type)) : Grain::Exact;
}

Grain grain_of_tensor(const Model& model, ValueId value) {
  if (const auto how = quantization_of(model, value)) return grain_of_bits(how->bits);
  if (!is_quantization_parameter(model, value)) return grain_of(model.tensor_of(value).type);
  // An integer op's scale is read by a plain Mul.
  const NodeId reader = model.uses_of(value).front().node;
  return model.traits_of(reader).has(Trait::Quantized) ? grain_of_node(model, reader)
                                                       : Grain::Bits8;
}

Grain grain_of_node(const Model& model, NodeId node) {
  const graph::OpTraits& op = model.traits_of(node);
  const graph::Node& own = model.nodes[node];
  if (op.has(Trait::Converts)) {
    const auto how = quantization_of(model, own.input(0));
    return std::max(grain_of(static_cast<DataType>(own.int_attribute("to", 0))),
                    how ? grain_of_bits(how->bits) : Grain::Exact);
  }
  if (!op.has(Trait::Quantized)) return Grain::Exact;
  Grain grain = Grain::Exact;
  if (op.result.scale != graph::kNoSlot && own.input(op.result.scale) != kNone)
    grain = grain_of_bits(bit_width(type_of_result(model, node)));
  for (const graph::QuantizedSlots& slots : op.operands) {
    if (const auto how = quantization_of(model, own.input(slots.data), {node, slots.data})) {
      grain = std::max(grain, grain_of_bits(how->bits));
    } else if (const Tensor* zero_point = model.constant(own.input(slots.zero_point))) {
      grain = std::max(grain, grain_of_bits(bit_width(zero_point->type)));
    }
  }
  // Where it only reads integers, the node that made them tells.
  return grain != Grain::Exact ? grain : op.has(Trait::Dequantizes) ? Grain::Bits16 : Grain::Bits8;
}

Grain grain_of(const Model& model) {
  Grain grain = Grain::Exact;
  for (const graph::Type& type : model.types) grain = std::max(grain, grain_of(type.element));
  for (const Tensor& tensor : model.tensors) grain = std::max(grain, grain_of(tensor.type));
  for (NodeId node = 0; node < model.nodes.size(); ++node)
    grain = std::max(grain, grain_of_node(model, node));
  return grain;
}

std::string granularity_of(const Model& model, ValueId parameter) {
  if (model.constant(parameter)->elements <= 1) return "per tensor";
  const graph::Node& reader = model.nodes[model.uses_of(parameter).front().node];
  const std::int64_t block = reader.int_attribute("block_size", 0);
  return block > 0 ? "in blocks of " + std::to_string(block) : "per channel";
}

std::optional<ZeroPoint> zero_point_of(const Model& model, ValueId value) {
  const Tensor* tensor = model.constant(value);
  // Packed ones hold several numbers in a byte.
  if (tensor == nullptr || tensor->fingerprint == 0 || !is_zero_point(model, value) ||
      !model.traits_of(model.uses_of(value).front().node).bits.empty())
    return std::nullopt;
  const auto numbers = read_integers(*tensor, kMostZeroPoints);
  if (!numbers || numbers->empty()) return std::nullopt;

  const double steps = std::ldexp(1.0, static_cast<int>(bit_width(tensor->type)));
  const auto above_lowest = [&](std::int64_t number) {
    return static_cast<double>(number) + (is_signed(tensor->type) ? steps / 2 : 0);
  };
  const auto [least, most] = std::ranges::minmax(*numbers);
  return ZeroPoint{above_lowest(least) / (steps - 1), above_lowest(most) / (steps - 1),
                   least == most && above_lowest(least) == steps / 2};
}

std::optional<Range> range_of_result(const Model& model, NodeId node) {
  const graph::Node& own = model.nodes[node];
  const graph::QuantizedSlots& slots = model.traits_of(node).result;
  const DataType type = type_of_result(model, node);
  const auto scale = number_of(model.constant(own.input(slots.scale)));
  const ValueId zero_point = own.input(slots.zero_point);
  const auto zero = zero_point == kNone ? 0 : number_of(model.constant(zero_point));
  if (!scale || !zero || !(*scale > 0) || bit_width(type) == 0) return std::nullopt;
  if (const double most = precision_of(type).largest * *scale; is_floating(type))
    return Range{-most, most};
  const double steps = std::ldexp(1.0, static_cast<int>(bit_width(type)));
  const double lowest = (is_signed(type) ? -steps / 2 : 0) - *zero;
  return Range{lowest * *scale, (lowest + steps - 1) * *scale, *scale};
}

std::optional<Range> range_of_activation(const Model& model, NodeId node) {
  if (model.traits_of(node).has(Trait::Rectifies)) return Range{.low = 0};
  if (!model.traits_of(node).has(Trait::Clips)) return std::nullopt;
  const graph::Node& own = model.nodes[node];
  const auto bound = [&](std::string_view name, std::size_t slot,
                         double none) -> std::optional<double> {
    const graph::Attribute* attribute = own.attribute(name);
    if (attribute != nullptr && !attribute->floats().empty()) return attribute->floats().front();
    return own.input(slot) == kNone ? none : number_of(model.constant(own.input(slot)));
  };
  const std::optional<double> low = bound("min", 1, -HUGE_VAL);
  const std::optional<double> high = bound("max", 2, HUGE_VAL);
  if (!low || !high || std::isunordered(*low, *high)) return std::nullopt;
  return Range{*low, *high};
}

}  // namespace archdiff::precision
