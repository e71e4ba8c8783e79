// Each node must be accounted for: a quantized op stands for one float op of its region, and a
// range for a Relu or Clip only if it ends where they did. Any other edit stays its own finding.
#include "findings/quantized_nodes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "findings/regions.h"
#include "graph/quantization.h"
#include "graph/tensor_data.h"

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::Model;
using graph::NodeId;
using graph::Trait;
using graph::ValueId;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Range {
  double low = -kInfinity;
  double high = kInfinity;
};

std::optional<double> number_at(const Model& model, ValueId value) {
  const graph::Tensor* tensor = model.constant(value);
  const auto numbers = tensor == nullptr ? std::nullopt : read_numbers(*tensor, 1);
  return numbers && !numbers->empty() ? std::optional(numbers->front()) : std::nullopt;
}

/// What the result of a quantized op can hold, less one step at each end.
std::optional<Range> range_of_result(const Model& model, NodeId id) {
  const graph::Node& node = model.nodes[id];
  const graph::QuantizedSlots& slots = model.traits_of(id).result;
  const auto scale = number_at(model, node.input(slots.scale));
  const graph::Tensor* zero_point = model.constant(node.input(slots.zero_point));
  const graph::DataType type = zero_point == nullptr ? graph::DataType::Uint8 : zero_point->type;
  if (!scale || is_floating(type) || bit_width(type) == 0) return std::nullopt;

  const double steps = std::ldexp(1.0, static_cast<int>(bit_width(type)));
  const double lowest = (name_of(type).starts_with('u') ? 0 : -steps / 2) -
                        number_at(model, node.input(slots.zero_point)).value_or(0);
  return Range{(lowest + 0.5) * *scale, (lowest + steps - 2) * *scale};
}

std::optional<Range> range_of_activation(const Model& model, NodeId id) {
  if (is_among(model.op_of(id), "Relu")) return Range{.low = 0};
  if (!is_among(model.op_of(id), "Clip")) return std::nullopt;
  const graph::Node& node = model.nodes[id];
  const auto bound = [&](std::string_view name, std::size_t slot, double none) -> double {
    const graph::Attribute* attribute = node.attribute(name);
    if (attribute != nullptr && !attribute->floats().empty()) return attribute->floats().front();
    return node.input(slot) == kNone ? none : number_at(model, node.input(slot)).value_or(NAN);
  };
  return Range{bound("min", 1, -kInfinity), bound("max", 2, kInfinity)};
}

class Region {
 public:
  Region(const Records& records, Side side, const Context& context)
      : quantized_(context[side]), plain_(context[opposite(side)]) {
    for (const Record& record : records) {
      if (record->kind == diff::Kind::ChangedConnectivity) continue;
      if (record.node(side) != nullptr) own_.insert(record.node(side)->id);
      if (record.node(opposite(side)) != nullptr) others_.insert(record.node(opposite(side))->id);
    }
  }

  void explain(NodeSet& own, NodeSet& others) {
    std::vector<NodeId> ops;
    std::ranges::copy_if(own_, std::back_inserter(ops), [&](NodeId node) {
      return quantized_.traits_of(node).has(Trait::Quantized);
    });
    std::vector<Range> ranges;
    for (const NodeId node : ops) {
      const std::string_view stands_for = quantized_.traits_of(node).stands_for;
      const NodeId twin = stands_for.empty() ? kNone : take_twin(node);
      if (twin == kNone && !stands_for.empty()) continue;
      own.insert(node);
      if (const auto range = range_of_result(quantized_, node)) ranges.push_back(*range);
      if (twin == kNone) continue;
      others.insert(twin);
      for (const ValueId input : plain_.nodes[twin].inputs)
        take_layout(plain_, others_, input, others);
      take_scaling(node, plain_.nodes[twin].input(2) != kNone, own);
    }

    for (const NodeId node : others_) {
      const auto wanted = range_of_activation(plain_, node);
      const auto within = std::ranges::find_if(ranges, [&](const Range& range) {
        return wanted && range.low >= wanted->low && range.high <= wanted->high;
      });
      if (within == ranges.end()) continue;
      ranges.erase(within);
      others.insert(node);
    }
  }

 private:
  /// One that reads a weight of the same size goes first.
  NodeId take_twin(NodeId node) {
    const auto weights_of = [](const Model& model, NodeId reader) {
      std::uint64_t most = 0;
      for (const ValueId input : model.nodes[reader].inputs) {
        if (model.constant(input) != nullptr) most = std::max(most, real_elements(model, input));
      }
      return most;
    };
    const std::uint64_t size = weights_of(quantized_, node);
    NodeId twin = kNone;
    for (const NodeId other : others_) {
      if (!is_among(plain_.op_of(other), quantized_.traits_of(node).stands_for)) continue;
      const bool alike = weights_of(plain_, other) == size;
      if (twin == kNone || alike) twin = other;
      if (alike) break;
    }
    others_.erase(twin);
    return twin;
  }

  /// Takes the Transpose or Reshape of a constant that gives `value`. False if `value` is not
  /// fixed.
  static bool take_layout(const Model& model, const std::set<NodeId>& changed, ValueId value,
                          NodeSet& taken) {
    const NodeId node = model.producer_of(value);
    if (node == kNone) return model.constant(value) != nullptr;
    const bool is_layout = changed.contains(node) &&
                           is_among(model.op_of(node), "Reshape Transpose") &&
                           model.constant(model.nodes[node].input(0)) != nullptr;
    if (is_layout) taken.insert(node);
    return is_layout;
  }

  void take_scaling(NodeId node, bool has_bias, NodeSet& taken) const {
    ValueId result = quantized_.nodes[node].output(0);
    for (const NodeId step : rescaling_of(quantized_, result).nodes) {
      taken.insert(step);
      if (std::ranges::contains(quantized_.nodes[step].inputs, result))
        result = quantized_.nodes[step].output(0);
    }
    if (!has_bias || result == kNone || quantized_.uses_of(result).size() != 1) return;
    const auto [add, slot] = quantized_.uses_of(result).front();
    if (own_.contains(add) && is_among(quantized_.op_of(add), "Add") &&
        take_layout(quantized_, own_, quantized_.nodes[add].input(1 - slot), taken)) {
      taken.insert(add);
    }
  }

  const Model& quantized_;
  const Model& plain_;
  std::set<NodeId> own_;
  std::set<NodeId> others_;
};

}  // namespace

Sides<NodeSet> quantized_nodes(const Records& structural, Side side, const Context& context) {
  Sides<NodeSet> found;
  for (const Records& region : regions_of(structural, context)) {
    Region(region, side, context).explain(found[side], found[opposite(side)]);
  }
  return found;
}

}  // namespace archdiff::findings
