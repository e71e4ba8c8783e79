// Op by op, with no patterns. For each tensor of integers we note the real numbers that it stands
// for, and by which scale and zero point. A reader that has the same ones gets those numbers:
//
//   x → QuantizeLinear(s, z) → q → DequantizeLinear(s, z) → y     q stands for x, so y is x
//   x → QuantizeLinear(s, z) → q → DequantizeLinear(t, z) → y     y is x / s × t: an edit
//
// Every node is copied as well, for the readers that we know nothing about. Copies that nothing
// reads are dropped, so a fair conversion comes out as the model that it was made from.

#include "precision/lift.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <unordered_map>

#include "graph/tensor_data.h"
#include "precision/real_tensor.h"

namespace archdiff::precision {
namespace {

using namespace graph;
using Attributes = std::vector<Attribute>;

bool is_16_bits(DataType type) {
  return type == DataType::Float16 || type == DataType::Bfloat16;
}

Attribute integer(std::string name, std::int64_t value) {
  return {std::move(name), std::vector{value}};
}

Attribute cast_to(DataType type) {
  return integer("to", std::to_underlying(type));
}

/// Makes an attribute that names a 16-bit type name float32.
void widen(Attribute& attribute) {
  constexpr auto kNamesOfTypes = std::to_array<std::string_view>(
      {"dtype", "output_dtype", "precision", "softmax_precision", "stash_type", "to"});
  if (auto* types = std::get_if<std::vector<Type>>(&attribute.value)) {
    for (Type& type : *types)
      type.element = is_16_bits(type.element) ? DataType::Float : type.element;
  } else if (std::ranges::contains(kNamesOfTypes, attribute.name) && attribute.ints().size() == 1 &&
             is_16_bits(static_cast<DataType>(attribute.ints().front()))) {
    attribute.value = cast_to(DataType::Float).value;
  }
}

/// Stored numbers: (each - zero point) × all the scales is `real`.
struct Coded {
  ValueId real = kNone;  // of the draft. The others are the source's
  std::vector<ValueId> scales;
  ValueId zero_point = kNone;
  /// The axis and the block, where a scale has several numbers.
  std::array<std::int64_t, 2> layout{};
  bool is_cast = false;  // they are floats by now, and wait for their scales
};

class Lifter {
 public:
  Lifter(const Model& source, std::span<const DataType> types, Rounding rounding,
         const Hints& hints)
      : source_(source),
        types_(types),
        rounds_(rounding != Rounding::TakenOut),
        clips_(rounding == Rounding::PutBack),
        hints_(hints),
        draft_(source),
        now_(source.values.size()),
        is_activation_(source.values.size()) {
    std::ranges::iota(now_, 0);
  }

  Lifted lift() && {
    Model& model = draft_.model;
    for (auto&& [tensor, stored] : std::views::zip(model.tensors, source_.tensors)) {
      if (is_16_bits(stored.type)) tensor = widened(stored);
    }
    for (Type& type : model.types) {
      if (is_16_bits(type.element)) type.element = DataType::Float;
    }
    for (Function& function : model.functions) std::ranges::for_each(function.parameters, widen);
    for (const Graph& graph : source_.graphs) {
      for (const Port& port : graph.inputs) is_activation_[port.value] = holds_data(port.value);
      if (&graph == &source_.main() && !graph.nodes.empty()) {
        draft_.stand_for(graph.nodes.front());
        for (const Port& port : graph.inputs) round_to_its_type(port.value);
      }
      for (const NodeId node : graph.nodes) visit(node);
    }
    draft_.set_outputs(now_);

    std::vector<ValueId> numbers;
    Derived derived = std::move(draft_).finish(numbers);
    for (Limit& limit : limits_) {
      limit.before = numbers[limit.before];
      limit.value = numbers[limit.value];
    }
    std::erase_if(limits_, [](const Limit& limit) { return limit.value == kNone; });
    return {std::move(derived), std::move(limits_), rounds_weights_};
  }

 private:
  const Node& node() const { return source_.nodes[id_]; }
  const OpTraits& op() const { return source_.traits_of(id_); }
  std::int64_t opset() const { return draft_.model.opsets_of(node().graph).at(""); }
  ValueId now(ValueId value) const { return value == kNone ? kNone : now_[value]; }
  ValueId operand(std::uint32_t slot) const { return now(node().input(slot)); }

  std::vector<ValueId> operands() const {
    return node().inputs | std::views::transform([&](ValueId input) { return now(input); }) |
           std::ranges::to<std::vector>();
  }

  DataType type_of(ValueId value) const {
    const Tensor* tensor = source_.constant(value);
    return tensor != nullptr ? tensor->type : value == kNone ? DataType::Undefined : types_[value];
  }

  bool is_real(ValueId value) const { return is_floating(type_of(value)); }

  /// Pixels and samples may come as narrow integers.
  bool holds_data(ValueId input) const {
    const DataType type = type_of(input);
    return is_floating(type) ||
           (type != DataType::Bool && bit_width(type) > 0 && bit_width(type) <= 16);
  }

  void visit(NodeId id) {
    draft_.stand_for(id_ = id);
    std::ranges::for_each(draft_.add_copy(operands()).attributes, widen);
    if (node().output(0) != kNone && node().input(0) != kNone) find_shortcut();
    note_results();
  }

  void find_shortcut() {
    if (op().has(Trait::Converts)) return lift_cast();
    if (op().has(Trait::Quantizes)) return quantize(operand(0));
    if (op().has(Trait::FindsScale)) return quantize_dynamically();
    if (op().has(Trait::Dequantizes)) return set_result(real_operand(op().operands.front()));
    if (op().has(Trait::Quantized)) return lift_quantized_op();
    if (op().multiplies()) return lift_scaling();
    if (op().has(Trait::Picks) || op().has(Trait::ReadsShape) || op().has(Trait::Chooses))
      lift_reader_of_integers();
  }

  void set_result(ValueId value) {
    if (value != kNone) now_[node().output(0)] = value;
  }

  // What the results are.

  void note_results() {
    const auto is_activation = [&](ValueId input) {
      return input != kNone && is_activation_[input];
    };
    const auto is_matrix = [&](ValueId input) {
      const Tensor* tensor = source_.constant(input);
      return tensor != nullptr && tensor->is_weight &&
             std::ranges::count_if(tensor->dims, [](std::int64_t size) { return size > 1; }) > 1;
    };
    const bool computes =
        !op().has(Trait::ReadsShape) && (op().has(Trait::Lookup) || op().has(Trait::Quantized) ||
                                         std::ranges::any_of(node().inputs, is_activation) ||
                                         std::ranges::any_of(node().captures(), is_activation) ||
                                         std::ranges::any_of(node().inputs, is_matrix));
    const bool is_converted = op().has(Trait::Converts) && is_real(node().input(0));
    for (const ValueId output : node().outputs) {
      if (output == kNone) continue;
      is_activation_[output] = computes && (is_real(output) || is_activation(node().input(0)));
      // The CPU's kernels keep positions exact on their way through float16, and we do as they do.
      const bool is_rounded =
          is_converted || is_activation_[output] || type_of(output) == DataType::Bfloat16;
      if (is_rounded && (op().has(Trait::Converts) || !op().has(Trait::KeepsValues)))
        round_to_its_type(output);
    }
  }

  void round_to_its_type(ValueId value) {
    if (rounds_ && is_16_bits(type_of(value)) && source_.values[value].tensor == kNone)
      now_[value] = round_trip(now_[value], type_of(value));
  }

  ValueId round_trip(ValueId value, DataType type) {
    return as_float(draft_.compute("Cast", {value}, {cast_to(type)}));
  }

  ValueId as_float(ValueId value) {
    return draft_.compute("Cast", {value}, {cast_to(DataType::Float)});
  }

  /// Whether a weighted sum gives a value of the draft, with no activation after it.
  bool may_be_negative(ValueId value, int hops = 6) const {
    const NodeId producer = draft_.model.producer_of(value);
    if (producer == kNone || hops == 0) return false;
    const OpTraits& traits = draft_.model.traits_of(producer);
    const std::span inputs = draft_.model.nodes[producer].inputs;
    if (traits.has(Trait::Product) || traits.has(Trait::Convolution) ||
        traits.has(Trait::BatchStatistics))
      return true;
    return (traits.has(Trait::Offsets) || traits.has(Trait::Reshapes) ||
            traits.has(Trait::Transposes)) &&
           std::ranges::any_of(inputs | std::views::take(2),
                               [&](ValueId input) { return may_be_negative(input, hops - 1); });
  }

  // From real numbers to stored ones.

  std::array<std::int64_t, 2> layout_of(ValueId scale) const {
    if (is_single(scale)) return {};
    return {node().int_attribute("axis", 1), 1 + node().int_attribute("block_size", 0)};
  }

  Attributes attributes_named(std::initializer_list<std::string_view> names, bool wanted) const {
    Attributes chosen;
    for (const Attribute& attribute : node().attributes) {
      if (std::ranges::contains(names, attribute.name) == wanted) chosen.push_back(attribute);
    }
    return chosen;
  }

  /// QuantizeLinear or DequantizeLinear, with the parameters of this node's result.
  ValueId convert(std::string type, ValueId value) {
    const bool is_plain = op().has(Trait::Quantizes);
    const std::array inputs{value, operand(op().result.scale), operand(op().result.zero_point)};
    return draft_
        .add_node({is_plain ? source_.op_of(id_).domain : "", std::move(type)}, inputs,
                  is_plain ? attributes_named({"axis", "block_size"}, true) : Attributes())
        .output(0);
  }

  void quantize(ValueId real) {
    const ValueId result = node().output(0);
    const ValueId scale = node().input(op().result.scale);
    if (scale == kNone) return;
    if (!op().has(Trait::Quantizes)) now_[result] = convert("QuantizeLinear", real);
    rounds_weights_ |= draft_.model.constant(real) != nullptr;
    ValueId rounded = rounds_ ? convert("DequantizeLinear", now_[result]) : kNone;
    if (const std::optional<Range> range = range_of_result(source_, id_);
        range && draft_.model.constant(real) == nullptr) {
      const ValueId before = real;
      if (!clips_) real = activated(real, *range);
      limits_.push_back({id_, *range, before, real});
      if (rounds_ && !clips_) {
        const ValueId excess = draft_.compute("Sub", {real, clipped(real, *range)});
        rounded = draft_.compute("Add", {rounded, excess});
      }
    }
    coded_[result] = {
        rounds_ ? rounded : real, {scale}, node().input(op().result.zero_point), layout_of(scale)};
  }

  /// Quantizers drop a Relu or a Clip whose work the range does.
  ValueId activated(ValueId real, const Range& range) {
    const auto hint = hints_.activations.find(id_);
    if (hint != hints_.activations.end()) return clipped(real, hint->second);
    return range.low == 0 && may_be_negative(real) ? clipped(real, {.low = 0}) : real;
  }

  ValueId clipped(ValueId real, const Range& bounds) {
    if (bounds.low == 0 && std::isinf(bounds.high)) return draft_.compute("Relu", {real});
    if (opset() < 11) {
      const auto bound = [](std::string name, double number) -> Attribute {
        return {std::move(name), std::vector{static_cast<float>(number)}};
      };
      return draft_.compute("Clip", {real}, {bound("min", bounds.low), bound("max", bounds.high)});
    }
    const auto bound = [&](double number) {
      return std::isinf(number) ? kNone : draft_.add_number(number);
    };
    return draft_.compute("Clip", {real, bound(bounds.low), bound(bounds.high)});
  }

  ValueId rounded_dynamically(ValueId real) {
    if (!rounds_ || opset() < 11) return real;
    const std::span results =
        draft_.add_node({.type = "DynamicQuantizeLinear"}, {&real, 1}, {}, 3).outputs;
    return draft_.compute("DequantizeLinear", {results[0], results[1], results[2]});
  }

  /// At its last level of accuracy, a kernel rounds each block of its input to int8.
  ValueId rounded_in_blocks(ValueId real) {
    const std::int64_t block = node().int_attribute("block_size", 0);
    if (!rounds_ || node().int_attribute(op().precision, 0) != 4 || block <= 0 ||
        node().int_attribute("K", 1) % block != 0 || opset() < 11)
      return real;
    const ValueId blocks = draft_.compute(
        "Reshape", {real, draft_.add_shape(std::to_array<std::int64_t>({-1, 1, block}))});
    const ValueId most = draft_.compute("GlobalMaxPool", {draft_.compute("Abs", {blocks})});
    const ValueId step = draft_.compute(
        "Div", {draft_.compute("Max", {most, draft_.add_number(1e-30)}), draft_.add_number(127)});
    const ValueId steps = draft_.compute("Round", {draft_.compute("Div", {blocks, step})});
    return draft_.compute("Reshape",
                          {draft_.compute("Mul", {steps, step}), draft_.compute("Shape", {real})});
  }

  void quantize_dynamically() {
    if (node().output(1) == kNone) return;
    coded_[node().output(0)] = {
        rounded_dynamically(operand(0)), {node().output(1)}, node().output(2)};
  }

  // From stored numbers to real ones.

  bool are_same(ValueId one, ValueId other) const {
    if (one == other) return true;
    const auto is_zero = [&](ValueId value) {
      return value == kNone || number_of(source_.constant(value)) == 0;
    };
    const Tensor* first = source_.constant(one);
    const Tensor* second = source_.constant(other);
    return (is_zero(one) && is_zero(other)) ||
           (first != nullptr && second != nullptr &&
            (same_values(*first, *second) ||
             (number_of(first) && number_of(first) == number_of(second))));
  }

  bool is_single(ValueId parameter) const {
    const Tensor* tensor = source_.constant(parameter);
    const NodeId producer = source_.producer_of(parameter);
    return parameter == kNone || (tensor != nullptr && tensor->elements == 1) ||
           (producer != kNone && source_.traits_of(producer).has(Trait::FindsScale));
  }

  /// kNone if we cannot undo its layout.
  ValueId weight(ValueId value, const Quantization& how, bool is_transposed = false) {
    const bool is_turned = hints_.transposed.contains(value) && how.dims.size() == 2;
    std::optional<Tensor> tensor =
        dequantized(source_, value, how, is_transposed != is_turned, draft_.model.arena);
    if (!tensor) return kNone;
    // Its readers may share it, as they did before.
    const Hash key = mix(value, how.scale, how.input_scale, how.zero_point, how.axis, how.block,
                         std::bit_cast<Hash>(how.factor), is_transposed != is_turned ? 1 : 0);
    const auto [known, is_new] = weights_.try_emplace(key);
    if (is_new) {
      known->second = draft_.add_constant(*std::move(tensor), value);
      draft_.model.values[known->second].name =
          original_name(source_.values[value].name, hints_.names);
    }
    if (!is_turned) return known->second;
    return draft_.compute("Transpose", {known->second},
                          {{"perm", std::vector<std::int64_t>{1, 0}, /*is_list=*/true}});
  }

  /// What we know of an operand. A constant tells by the nodes that it goes on to.
  std::optional<Coded> coded_operand(std::uint32_t slot) {
    const ValueId value = node().input(slot);
    if (const auto known = coded_.find(value); known != coded_.end()) return known->second;
    const auto how = quantization_of(source_, value, {id_, slot});
    if (!how || how->scale == kNone || (how->reader != id_ && !is_single(how->scale)))
      return std::nullopt;
    const ValueId real = weight(value, *how);
    if (real == kNone) return std::nullopt;
    return Coded{real, {how->scale}, how->zero_point};
  }

  ValueId unscaled(const Coded& coded) {
    ValueId value = coded.real;
    for (const ValueId scale : coded.scales) value = draft_.compute("Div", {value, now(scale)});
    return value;
  }

  /// An operand that is no constant, less the zero point that this node has for it.
  std::optional<Coded> centered(const QuantizedSlots& slots) {
    const ValueId value = node().input(slots.data);
    const ValueId scale = node().input(slots.scale);
    const ValueId zero_point = node().input(slots.zero_point);
    const auto known = coded_.find(value);
    const Coded* coded = known == coded_.end() ? nullptr : &known->second;
    const bool is_per_tensor = coded == nullptr || coded->layout == Coded().layout;
    if (coded != nullptr && are_same(coded->zero_point, zero_point) &&
        (is_per_tensor || (coded->layout == layout_of(scale) && are_same(coded->scales[0], scale))))
      return Coded{coded->real, coded->scales};
    // What a function or a loop is handed may be a weight, which has to be given to both sides.
    if (value == kNone || !is_per_tensor || !is_single(scale) || !is_single(zero_point) ||
        (coded == nullptr && node().graph != kMainGraph))
      return std::nullopt;
    ValueId numbers = coded == nullptr ? as_float(now(value)) : unscaled(*coded);
    if (coded != nullptr && coded->zero_point != kNone)
      numbers = draft_.compute("Add", {numbers, as_float(now(coded->zero_point))});
    if (zero_point != kNone) numbers = draft_.compute("Sub", {numbers, as_float(now(zero_point))});
    return Coded{numbers};
  }

  /// kNone if it cannot be had.
  ValueId real_operand(const QuantizedSlots& slots) {
    const ValueId value = node().input(slots.data);
    const ValueId scale = node().input(slots.scale);
    if (source_.constant(value) != nullptr) {
      const auto how = quantization_of(source_, value, {id_, slots.data});
      return how ? weight(value, *how, op().has(Trait::TransposesWeights)) : kNone;
    }
    // Only a constant's layout is undone.
    const std::optional<Coded> coded = op().bits.empty() ? centered(slots) : std::nullopt;
    if (!coded || scale == kNone) return kNone;
    if (coded->scales.size() == 1 && are_same(coded->scales.front(), scale)) return coded->real;
    return is_single(scale) ? draft_.compute("Mul", {unscaled(*coded), now(scale)}) : kNone;
  }

  // The ops.

  void lift_cast() {
    const ValueId from = node().input(0);
    const ValueId result = node().output(0);
    const DataType to = node().attribute("to") == nullptr
                            ? type_of(node().input(1))
                            : static_cast<DataType>(node().int_attribute("to", 0));
    if (!is_floating(to) || bit_width(to) > 32) return;
    const bool is_narrow = bit_width(type_of(from)) < 16 && is_real(from);
    if (bit_width(to) < 16) {
      if (is_real(from)) coded_[result] = {rounds_ ? as_float(result) : operand(0)};
    } else if (auto coded = coded_operand(0);
               coded && are_same(coded->zero_point, kNone) && coded->layout == Coded().layout) {
      set_result(unscaled(*coded));
      coded->is_cast = true;
      coded_[result] = *std::move(coded);
    } else if (is_narrow && source_.constant(from) != nullptr) {
      set_result(draft_.add_constant(widened(source_.tensor_of(from)), from));
    } else if (is_real(from) && bit_width(type_of(from)) <= 32 && !is_narrow) {
      // Another call of a function may hand it another type.
      if (source_.graphs[node().graph].function == kNone) set_result(operand(0));
    } else if (is_16_bits(to) && loses_integers(to)) {
      set_result(round_trip(operand(0), to));
    }
  }

  /// That a position or an id turns into its neighbour is no rounding, but an edit. The CPU's
  /// kernels let that happen in float16 only where the result is cast again.
  bool loses_integers(DataType to) const {
    const auto converts = [&](Use use) { return source_.traits_of(use.node).has(Trait::Converts); };
    const DataType from = type_of(node().input(0));
    return !is_floating(from) && bit_width(from) > 8 &&
           (to == DataType::Bfloat16 ||
            std::ranges::all_of(source_.uses_of(node().output(0)), converts));
  }

  /// The Mul that applies the scales of an integer op, or some of them.
  void lift_scaling() {
    for (const std::uint32_t slot : {0, 1}) {
      const auto known = coded_.find(node().input(slot));
      if (known == coded_.end() || !known->second.is_cast) continue;
      Coded coded = known->second;
      const auto cancels = [&](ValueId factor) {
        const auto scale = std::ranges::find_if(
            coded.scales, [&](ValueId each) { return are_same(each, factor); });
        return scale != coded.scales.end() && (coded.scales.erase(scale), true);
      };
      const ValueId factor = node().input(1 - slot);
      const NodeId product = source_.producer_of(factor);
      if (!cancels(factor) && (product == kNone || !source_.traits_of(product).multiplies() ||
                               !std::ranges::all_of(source_.nodes[product].inputs, cancels)))
        continue;
      set_result(unscaled(coded));
      coded_[node().output(0)] = std::move(coded);
      return;
    }
  }

  /// An op that does the same to integers as to the numbers that they stand for.
  void lift_reader_of_integers() {
    const std::optional<Coded> coded = coded_operand(0);
    if (!coded || coded->is_cast || mistakes_a_number(*coded)) return;
    std::vector<ValueId> inputs = operands();
    inputs.front() = coded->real;
    const auto keeps_order = [&](ValueId scale) {
      return is_single(scale) && number_of(source_.constant(scale)).value_or(1) > 0;
    };
    if (!op().has(Trait::ReadsShape) && !std::ranges::all_of(coded->scales, keeps_order)) return;
    if (op().has(Trait::Pads) && !coded->scales.empty()) {
      inputs.resize(std::max<std::size_t>(inputs.size(), 3), kNone);
      inputs[2] = real_filler(*coded);
    }
    const std::span results =
        draft_.add_node(source_.op_of(id_), inputs, node().attributes, node().outputs.size())
            .outputs;
    for (const auto [was, real] : std::views::zip(node().outputs, results)) {
      if (was == kNone) continue;
      if (type_of(was) == DataType::Int64) {
        now_[was] = real;  // an index or a size
      } else {
        (coded_[was] = *coded).real = real;
      }
    }
  }

  /// The 0 that NonZero skips, and what a Resize fills in around a crop, are taken as stored.
  bool mistakes_a_number(const Coded& coded) const {
    const Attribute* mode = node().attribute("coordinate_transformation_mode");
    const Attribute* filler = node().attribute("extrapolation_value");
    const bool crops =
        mode != nullptr && std::ranges::contains(mode->strings(), "tf_crop_and_resize");
    if (crops && filler != nullptr && !std::ranges::contains(filler->floats(), 0)) return true;
    return (crops || op().has(Trait::SkipsZeros)) && !are_same(coded.zero_point, kNone);
  }

  /// What a Pad's integer stands for. kNone for 0.
  ValueId real_filler(const Coded& coded) {
    const ValueId filler = node().input(2);
    if (are_same(filler, coded.zero_point)) return kNone;
    const auto number = [&](ValueId value) {
      return value == kNone ? draft_.add_number(0) : as_float(now(value));
    };
    ValueId real = draft_.compute("Sub", {number(filler), number(coded.zero_point)});
    for (const ValueId scale : coded.scales) real = draft_.compute("Mul", {real, now(scale)});
    return real;
  }

  /// The op that this one does the work of, on `inputs`. Gives its first result.
  ValueId add_float_op(std::span<const ValueId> inputs) {
    std::string_view name = op().stands_for.substr(0, op().stands_for.find(' '));
    const bool is_own = name.starts_with("ms.");
    const Op twin{is_own ? source_.op_of(id_).domain : "",
                  std::string(name.substr(is_own ? 3 : 0))};
    Attributes attributes =
        attributes_named({"K", "N", "accuracy_level", "bits", "block_size", "channels_last",
                          "gather_axis", "opset", "quantize_axis"},
                         false);
    if (op().has(Trait::Lookup))
      attributes.push_back(integer("axis", node().int_attribute("gather_axis", 0)));
    const std::span results =
        draft_.add_node(twin, inputs, std::move(attributes), node().outputs.size()).outputs;
    for (const auto [was, real] : std::views::zip(node().outputs, results) | std::views::drop(1)) {
      if (was != kNone) now_[was] = real;
    }
    return results.front();
  }

  /// It leaves its scales to the nodes after it. A weight gets those among them that are constants.
  void lift_integer_op() {
    const Rescaling rescaling = rescaling_of(source_, node().output(0));
    std::array<std::optional<Coded>, 2> factors;
    const auto is_weight = [&](std::size_t at) {
      return source_.constant(node().input(op().operands.at(at).data)) != nullptr;
    };
    for (const std::size_t at : {0, 1}) {
      if (!is_weight(at)) factors.at(at) = centered(op().operands.at(at));
    }
    for (const std::size_t at : {0, 1}) {
      std::optional<Coded>& other = factors.at(1 - at);
      const std::uint32_t slot = op().operands.at(at).data;
      auto how = quantization_of(source_, node().input(slot), {id_, slot});
      if (!is_weight(at) || !other || !how) continue;
      for (const ValueId scale : rescaling.constants)
        how->factor *= scale == how->scale ? 1 : number_of(source_.constant(scale)).value_or(NAN);
      std::erase_if(other->scales, [&](ValueId scale) {
        const std::optional<double> number = number_of(source_.constant(scale));
        how->factor /= number.value_or(1);
        return number.has_value();
      });
      const ValueId real = std::isnan(how->factor) ? kNone : weight(node().input(slot), *how);
      if (real != kNone) factors.at(at) = Coded{real, rescaling.constants};
      break;
    }
    if (!factors[0] || !factors[1]) return;
    Coded result{add_float_op(std::array{factors[0]->real, factors[1]->real}), factors[0]->scales};
    std::ranges::copy(factors[1]->scales, std::back_inserter(result.scales));
    coded_[node().output(0)] = std::move(result);
  }

  void lift_quantized_op() {
    const bool is_old_softmax = node().attribute("opset") != nullptr &&
                                (node().int_attribute("opset", 0) < 13) != (opset() < 13);
    if (op().has(Trait::OpaqueWeights) || node().int_attribute("channels_last", 0) != 0 ||
        is_old_softmax)
      return;
    if (is_integer_op(source_, id_)) return lift_integer_op();

    std::vector<QuantizedSlots> quantized(op().operands.begin(), op().operands.end());
    if (op().stands_for == "Concat") {
      for (std::uint32_t slot = 2; slot < node().inputs.size(); slot += 3)
        quantized.push_back({slot, slot + 1, slot + 2});
    }
    quantized.push_back({op().bias});
    quantized.push_back(op().result);
    std::vector<ValueId> inputs;
    for (std::uint32_t slot = 0; slot < node().inputs.size(); ++slot) {
      const auto is_parameter = [&](const QuantizedSlots& slots) {
        return slot == slots.scale || slot == slots.zero_point;
      };
      if (slot == op().addend || std::ranges::any_of(quantized, is_parameter)) continue;
      const auto slots = std::ranges::find(quantized, slot, &QuantizedSlots::data);
      const bool is_stored = slots != quantized.end() && node().input(slot) != kNone;
      inputs.push_back(is_stored ? real_operand(*slots) : operand(slot));
      if (is_stored && inputs.back() == kNone) return;
    }
    if (op().has(Trait::QuantizesInput)) inputs.front() = rounded_dynamically(inputs.front());
    if (!op().precision.empty()) inputs.front() = rounded_in_blocks(inputs.front());
    ValueId real = add_float_op(inputs);
    if (operand(op().addend) != kNone) real = draft_.compute("Add", {real, operand(op().addend)});
    operand(op().result.scale) == kNone ? set_result(real) : quantize(real);
  }

  const Model& source_;
  std::span<const DataType> types_;
  bool rounds_;
  bool clips_;
  const Hints& hints_;
  Draft draft_;
  NodeId id_ = kNone;  // of the source, in hand

  // By the source's value.
  std::vector<ValueId> now_;  // what its readers get
  std::unordered_map<ValueId, Coded> coded_;
  std::vector<bool> is_activation_;  // unlike a position or a size

  std::unordered_map<Hash, ValueId> weights_;
  std::vector<Limit> limits_;
  bool rounds_weights_ = false;
};

}  // namespace

Lifted lift(const Model& model, std::span<const DataType> types, Rounding rounding,
            const Hints& hints) {
  return Lifter(model, types, rounding, hints).lift();
}

bool is_unlifted(const Model& model, NodeId node) {
  return runs_op(model, node, [](const OpTraits& op) {
    return op.has(Trait::Quantized) && !op.has(Trait::FindsScale);
  });
}

}  // namespace archdiff::precision
