#include "diff/wiring.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <unordered_map>

#include "diff/describe.h"
#include "precision/quantization.h"

namespace archdiff::diff {
namespace {

using graph::ValueId;

/// What one trace may take once the shared steps are spent.
constexpr std::size_t kOwnSteps = 32;

bool takes_a_list(const graph::Model& model, graph::NodeId node) {
  return model.nodes[node].callee != kNone || model.traits_of(node).has(graph::Trait::TakesList);
}

Hash weight_shape_key(const graph::Tensor& tensor) {
  return tensor.is_weight ? shape_key(tensor) : 0;
}

/// A constant of each side with the same key, which is not 0.
template <typename Key>
std::optional<Ids> find_alike(const MatchedModels& models,
                              const Sides<std::vector<ValueId>>& constants, Key key) {
  if (constants.base.empty()) return std::nullopt;
  std::unordered_map<Hash, ValueId> in_head;
  for (const ValueId value : constants.head)
    in_head.emplace(key(*models[Side::Head].constant(value)), value);
  for (const ValueId value : constants.base) {
    const Hash wanted = key(*models[Side::Base].constant(value));
    if (const auto found = in_head.find(wanted); wanted != 0 && found != in_head.end())
      return Ids{value, found->second};
  }
  return std::nullopt;
}

}  // namespace

const std::string* parameter_behind(const graph::Model& model, graph::NodeId node) {
  if (node == kNone) return nullptr;
  const graph::Node& constant = model.nodes[node];
  if (constant.attributes.size() != 1 || !constant.inputs.empty() ||
      !model.traits_of(node).has(graph::Trait::Literal) || constant.callee != kNone)
    return nullptr;
  const auto* reference =
      std::get_if<graph::Attribute::Reference>(&constant.attributes.front().value);
  return reference == nullptr ? nullptr : &reference->parameter;
}

bool are_plainly_same(const MatchedModels& models, Ids values) {
  if (values.base == kNone || values.head == kNone) return values.base == values.head;
  const graph::Tensor* base = models[Side::Base].constant(values.base);
  const graph::Tensor* head = models[Side::Head].constant(values.head);
  if (base == nullptr || head == nullptr)
    return models.matching.values.base[values.base] == values.head;
  return base->is_weight ? shape_key(*base) == shape_key(*head)
                         : content_key(*base) == content_key(*head);
}

Wiring::Wiring(const MatchedModels& models, TensorPairs& tensors)
    : models_(models), tensors_(tensors) {
  for (const Side side : kSides) reached_in_[side].resize(models[side].values.size());
}

std::vector<Detail> Wiring::compare_inputs(Ids nodes, std::span<const MovedAttribute> moved) {
  const Inputs inputs{models_[Side::Base].nodes[nodes.base].inputs,
                      models_[Side::Head].nodes[nodes.head].inputs};
  Sides<std::size_t> end{inputs.base.size(), inputs.head.size()};
  if (end.base != end.head && takes_a_list(models_[Side::Head], nodes.head))
    end = line_up(inputs, nodes);

  std::vector<Detail> details;
  Sides<std::vector<ValueId>> strays;
  for (std::size_t slot = 0; slot < std::max(end.base, end.head); ++slot) {
    const Ids values{slot < end.base ? inputs.base[slot] : kNone,
                     slot < end.head ? inputs.head[slot] : kNone};
    if (std::ranges::contains(moved, slot, &MovedAttribute::slot) || reads_same(values, nodes))
      continue;
    details.push_back(source_detail(models_, Field::Input, values, slot));
    for (const Side side : kSides) {
      if (models_[side].constant(values[side]) != nullptr) strays[side].push_back(values[side]);
    }
  }
  // A weight that went to another slot is still to be compared.
  if (const auto weights = find_alike(models_, strays, weight_shape_key))
    tensors_.add(*weights, nodes);
  return details;
}

/// Pairs the last inputs of two lists of unequal length, and returns where the rest ends.
Sides<std::size_t> Wiring::line_up(const Inputs& inputs, Ids nodes) {
  Sides<std::size_t> end{inputs.base.size(), inputs.head.size()};
  std::size_t front = 0;
  // Weights of one shape look alike, so their values go first.
  for (const bool by_values : {true, false}) {
    const auto same = [&](Ids values) {
      const graph::Tensor* base = models_[Side::Base].constant(values.base);
      return are_plainly_same(models_, values) &&
             (!by_values || base == nullptr ||
              base->fingerprint == models_[Side::Head].constant(values.head)->fingerprint);
    };
    while (front < std::min(end.base, end.head) && same({inputs.base[front], inputs.head[front]}))
      ++front;
    for (; front < std::min(end.base, end.head); --end.base, --end.head) {
      const Ids last{inputs.base[end.base - 1], inputs.head[end.head - 1]};
      if (!same(last) || !reads_same(last, nodes)) break;
    }
  }
  return end;
}

/// A constant, or an overridable input that the other side lacks. That input has a record of its
/// own, and its readers need none if the other side reads a constant there.
bool Wiring::is_tensor(Side side, ValueId value) const {
  return models_[side].values[value].tensor != kNone &&
         models_.matching.values[side][value] == kNone;
}

bool Wiring::reads_same(Ids values, Ids readers) {
  if (values.base == kNone || values.head == kNone) return values.base == values.head;
  if (models_.matching.values.base[values.base] == values.head) return true;
  if (is_tensor(Side::Base, values.base) && is_tensor(Side::Head, values.head)) {
    tensors_.add(values, readers);
    return true;
  }
  const std::string* base =
      parameter_behind(models_[Side::Base], models_[Side::Base].values[values.base].producer);
  const std::string* head =
      parameter_behind(models_[Side::Head], models_[Side::Head].values[values.head].producer);
  if (base != nullptr && head != nullptr) return *base == *head;
  return trace_back(values, readers);
}

// Breadth first on both sides in turn, so that the usual short way back is found at once.
bool Wiring::trace_back(Ids values, Ids readers) {
  ++trace_number_;
  traces_ = {};
  for (const Side side : kSides) reach(side, values[side]);
  const auto is_done = [&](Side side) {
    return traces_[side].expanded == traces_[side].reached.size();
  };
  while (!is_done(Side::Base) || !is_done(Side::Head)) {
    if (steps_left_ == 0 && traces_.base.reached.size() + traces_.head.reached.size() > kOwnSteps)
      return false;
    for (const Side side : kSides) {
      if (!is_done(side) && step_back(side)) return true;
    }
  }
  const std::optional<Ids> constants = same_constant(values);
  if (constants) tensors_.add(*constants, readers);
  return constants.has_value();
}

/// Goes behind the next value reached, if an unpaired node gives it. True if the traces met.
bool Wiring::step_back(Side side) {
  Trace& trace = traces_[side];
  const graph::NodeId producer = models_[side].values[trace.reached[trace.expanded++]].producer;
  if (producer == kNone || models_.matching.nodes[side][producer] != kNone) return false;
  const graph::Node& node = models_[side].nodes[producer];
  steps_left_ -= std::min<std::uint64_t>(steps_left_, node.inputs.size() + node.captures().size());
  const auto meets = [&](std::span<const ValueId> read) {
    const std::size_t count = steps_left_ == 0 ? std::min(read.size(), kOwnSteps) : read.size();
    return std::ranges::any_of(read.first(count),
                               [&](ValueId value) { return reach(side, value); });
  };
  return meets(node.inputs) || meets(node.captures());
}

/// True if the other side's trace has reached the value's partner.
bool Wiring::reach(Side side, ValueId value) {
  if (value == kNone || std::exchange(reached_in_[side][value], trace_number_) == trace_number_)
    return false;
  Trace& trace = traces_[side];
  if (models_[side].constant(value) != nullptr) {
    // The scale of a bias has its type and shape, and is not the bias.
    if (trace.reached.empty() || !precision::is_quantization_parameter(models_[side], value))
      trace.constants.push_back(value);
    return false;
  }
  trace.reached.push_back(value);
  const ValueId partner = models_.matching.values[side][value];
  trace.reaches_pair |= partner != kNone;
  return partner != kNone && reached_in_[opposite(side)][partner] == trace_number_;
}

/// A constant on each finished trace that is the same one, if perhaps edited.
std::optional<Ids> Wiring::same_constant(Ids values) const {
  const bool only_constants = !traces_.base.reaches_pair && !traces_.head.reaches_pair;
  const bool read_directly = models_[Side::Base].constant(values.base) != nullptr ||
                             models_[Side::Head].constant(values.head) != nullptr;
  const Sides<std::vector<ValueId>> constants{traces_.base.constants, traces_.head.constants};
  const auto find = [&](auto key) { return find_alike(models_, constants, key); };
  // Two long traces may well hold the same 0 or 1 by chance.
  if (!only_constants && !read_directly) return std::nullopt;
  if (auto same = find(graph::content_key)) return same;
  if (auto same = find(weight_shape_key); same || !only_constants) return same;
  // A weight that is now dequantized, cast or transposed on its way has as many elements.
  if (auto same =
          find([](const graph::Tensor& tensor) { return tensor.is_weight ? tensor.elements : 0; }))
    return same;
  if (traces_.base.constants.size() != 1 || traces_.head.constants.size() != 1) return std::nullopt;
  return Ids{traces_.base.constants.front(), traces_.head.constants.front()};
}

}  // namespace archdiff::diff
