#include "runtime/inputs.h"

#include <algorithm>
#include <cctype>
#include <random>
#include <set>

#include <fmt/format.h>

#include "graph/raw_layout.h"
#include "infer/rule.h"
#include "infer/shapes.h"
#include "infer/symbols.h"
#include "match/dims.h"
#include "support/text.h"

namespace archdiff::runtime {
namespace {

using graph::DataType;
using graph::kNone;
using graph::ValueId;

constexpr std::int64_t kMaxElements = std::int64_t{1} << 26U;  // of all inputs together

std::int64_t smaller(std::int64_t rows, std::int64_t other) {
  return rows == 0 || (other > 0 && other < rows) ? other : rows;
}

/// The rows of the table that `use` indexes: 0 if it is no index, and 2 if the table is computed.
std::int64_t rows_at(const graph::Model& model, graph::Use use) {
  const graph::Node& node = model.nodes[use.node];
  const graph::Op& op = model.op_of(use.node);
  std::size_t slot = 0;
  if (is_among(op, "ms.EmbedLayerNormalization") && use.slot < 2) {
    slot = use.slot + 2;
  } else if (!model.traits_of(use.node).has(graph::Trait::Lookup) || use.slot != 1) {
    return 0;
  }
  ValueId table = slot < node.inputs.size() ? node.inputs[slot] : kNone;
  if (table == kNone) return 0;
  if (const graph::NodeId maker = model.values[table].producer;
      maker != kNone && is_among(model.op_of(maker), "Cast DequantizeLinear Identity") &&
      !model.nodes[maker].inputs.empty() && model.nodes[maker].inputs[0] != kNone) {
    table = model.nodes[maker].inputs[0];
  }
  const graph::TensorId tensor = model.values[table].tensor;
  const auto axis = static_cast<std::size_t>(node.int_attribute("axis", 0));
  return tensor != kNone && axis < model.tensors[tensor].dims.size()
             ? model.tensors[tensor].dims[axis]
             : 2;
}

/// Follows an input through the ops and calls that keep its values, to the tables that it indexes.
std::int64_t table_rows(const graph::Model& model, ValueId input) {
  std::int64_t rows = 0;
  std::set<ValueId> seen{kNone, input};
  for (std::vector<ValueId> open{input}; !open.empty();) {
    const auto uses = model.uses_of(open.back());
    open.pop_back();
    const auto follow = [&](ValueId value) {
      if (seen.insert(value).second) open.push_back(value);
    };
    for (const graph::Use use : uses) {
      const graph::Node& node = model.nodes[use.node];
      if (node.callee != kNone) {
        const auto& ports = model.graphs[model.functions[node.callee].body].inputs;
        if (use.slot < ports.size()) follow(ports[use.slot].value);
      } else if (model.traits_of(use.node).has(graph::Trait::KeepsValues)) {
        std::ranges::for_each(node.outputs, follow);
      } else {
        rows = smaller(rows, rows_at(model, use));
      }
    }
  }
  return rows;
}

/// Adds the sizes that the user's tensors settle, and then `batch` for first and batch axes.
void settle_dims(const graph::Model& model, const Feeds& given, std::optional<std::int64_t> batch,
                 graph::DimValues& dims) {
  for (const graph::Port& port : model.main().inputs) {
    if (port.type == kNone || !model.types[port.type].shape) continue;
    const std::string& name = model.values[port.value].name;
    const auto& shape = *model.types[port.type].shape;
    const auto own = given.find(name);
    if (own != given.end() && own->second.dims.size() == shape.size()) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        dims[graph::dim_name(shape[axis], name, axis)] = own->second.dims[axis];
      }
    }
    for (std::size_t axis = 0; batch && axis < shape.size(); ++axis) {
      if (axis == 0 || shape[axis].symbol.starts_with("batch"))
        dims.emplace(graph::dim_name(shape[axis], name, axis), *batch);
    }
  }
  dims.erase("");
}

Array converted(const Array& array, DataType type) {
  if (array.type == type || !can_hold_numbers(type) || !can_hold_numbers(array.type)) return array;
  Array result{type, array.dims};
  for (std::size_t i = 0; i < array.numbers(); ++i) result.append(array.number(i));
  return result;
}

/// In (-2, 2), or in (0, 2) for the sake of roots and logarithms. A coarse one is exact in 16 bits.
double random_real(std::uint64_t bits, bool coarse, bool positive) {
  const double size = coarse ? static_cast<double>((bits >> 56U) | 1U) * 0x1p-7
                             : static_cast<double>((bits >> 40U) | 1U) * 0x1p-23;
  return positive || bits % 2 == 0 ? size : -size;
}

}  // namespace

Inputs::Inputs(Sides<const graph::Model*> models, const match::Matching& matching,
               const Feeds& given, const graph::DimValues& dims, Guess guess)
    : guess_(guess) {
  graph::DimValues sizes = dims;
  for (const Side side : kSides) settle_dims(*models[side], given, std::nullopt, sizes);
  sizes = match::align_dims(models, matching, std::move(sizes));
  for (const Side side : kSides) settle_dims(*models[side], given, guess.batch, sizes);
  infer::Symbols symbols(*models.base, std::move(sizes), guess.other);
  for (const Side side : kSides) add_side(side, models, matching, given, symbols);
  dims_ = symbols.used();
  share_between_sides();
}

void Inputs::add_side(Side side, Sides<const graph::Model*> models, const match::Matching& matching,
                      const Feeds& given, infer::Symbols& symbols) {
  const graph::Model& model = *models[side];
  std::int64_t room = kMaxElements;
  for (const graph::Port& port : model.main().inputs) {
    const graph::Value& value = model.values[port.value];
    const ValueId partner = matching.values[side][port.value];
    Input input{.name = value.name, .key = value.name};
    if (side == Side::Head && partner != kNone) input.key = models.base->values[partner].name;
    const std::string& other_name =
        partner == kNone ? value.name : models[opposite(side)]->values[partner].name;
    for (const std::string& name : {other_name, value.name}) {
      if (given.contains(name)) input.given = &given.at(name);
    }
    if (value.tensor != kNone && input.given == nullptr) continue;

    const graph::Type type = port.type == kNone ? graph::Type() : model.types[port.type];
    const auto shape = symbols.assume(type, value.name);
    const std::int64_t elements =
        shape.and_then([](const auto& known) { return infer::count_elements(known); }).value_or(-1);
    const bool makeable = type.containers.empty() && elements >= 0 && elements <= room &&
                          (can_hold_numbers(type.element) || type.element == DataType::String);
    if (input.given == nullptr && !makeable) {
      throw NoInput(fmt::format("cannot make up input {} of type {}; give it under measure.inputs",
                                value.name, to_string(type)));
    }
    if (input.given == nullptr) room -= elements;
    input.type = type.element;
    input.dims = input.given == nullptr ? *shape : input.given->dims;
    input.table_rows = is_floating(type.element) ? 0 : table_rows(model, port.value);
    input.coarse = bit_width(type.element) == 16;
    has_cache_ |= value.name.contains("past") || value.name.contains("cache");
    inputs_[side].push_back(std::move(input));
  }
  std::ranges::sort(inputs_[side], {}, &Input::key);
}

void Inputs::share_between_sides() {
  for (Input& head : inputs_.head) {
    const auto base = std::ranges::lower_bound(inputs_.base, head.key, {}, &Input::key);
    if (base == inputs_.base.end() || base->key != head.key) continue;
    head.table_rows = base->table_rows = smaller(base->table_rows, head.table_rows);
    head.coarse = base->coarse = base->coarse || head.coarse;
    comparable_ &= base->dims == head.dims;
  }
}

bool Inputs::identical() const {
  return comparable_ &&
         std::ranges::equal(inputs_.base, inputs_.head, {}, &Input::key, &Input::key);
}

bool Inputs::all_given() const {
  const auto is_given = [](const Input& input) { return input.given != nullptr; };
  return std::ranges::all_of(inputs_.base, is_given) && std::ranges::all_of(inputs_.head, is_given);
}

Feeds Inputs::feeds(Side side, std::uint64_t seed, unsigned sample) const {
  Feeds feeds;
  for (const Input& input : inputs_[side]) {
    feeds[input.name] = input.given == nullptr ? generate(input, seed, sample)
                                               : converted(*input.given, input.type);
  }
  return feeds;
}

Array Inputs::generate(const Input& input, std::uint64_t seed, unsigned sample) const {
  const std::string name = lower_case(input.key);
  const std::int64_t elements = infer::product(input.dims);
  const std::int64_t row = input.dims.empty() ? 1 : input.dims.back();
  const std::int64_t range = input.table_rows > 0         ? input.table_rows
                             : bit_width(input.type) == 8 ? 128
                                                          : 10;
  // Decoders take their lengths from the mask, so only other models are shown padding.
  const bool padded = sample % 3 == 2 && input.dims.size() == 2 && row > 1 && !has_cache_;
  const auto past =
      std::ranges::find_if(dims_, [](const auto& dim) { return dim.first.contains("past"); });
  const std::int64_t first_position = past == dims_.end() ? 0 : past->second;

  std::mt19937_64 random(mix(seed, hash_bytes(input.key), sample));
  const auto integer = [&](std::int64_t index) -> std::int64_t {
    if (input.type == DataType::Bool)
      return static_cast<std::int64_t>((elements == 1 ? sample + 1 : random()) % 2);
    if (name.contains("position"))
      return (first_position + (index % row)) % (input.table_rows > 0 ? range : INT32_MAX);
    if (name.contains("len") && input.dims.size() < 2) return guess_.other;
    if (name == "sr" || name.ends_with("_rate")) return 16'000;
    return static_cast<std::int64_t>(random() % range);
  };
  const bool is_mask = name.contains("mask");
  Array array{input.type, input.dims};
  for (std::int64_t index = 0; index < elements; ++index) {
    if (input.type == DataType::String) {
      graph::append_string_element(array.bytes, std::to_string(random() % range));
    } else if (is_mask) {
      array.append(padded && index == elements - 1 ? 0 : 1);
    } else if (is_floating(input.type)) {
      array.append(random_real(random(), input.coarse, sample % 3 == 1));
    } else {
      array.append(static_cast<double>(integer(index)));
    }
  }
  return array;
}

}  // namespace archdiff::runtime
