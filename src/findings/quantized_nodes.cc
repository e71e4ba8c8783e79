// Each node must be accounted for: a quantized op stands for one float op of its region, and a
// range for a Relu or Clip only if it ends where they did. Any other edit stays its own finding.
#include "findings/quantized_nodes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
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
constexpr std::uint64_t kAnySize = std::numeric_limits<std::uint64_t>::max();

struct Range {
  double low = -kInfinity;
  double high = kInfinity;
};

std::optional<double> number_at(const Model& model, ValueId value) {
  const graph::Tensor* tensor = model.constant(value);
  const auto numbers = tensor == nullptr ? std::nullopt : read_numbers(*tensor, 1);
  return numbers && !numbers->empty() ? std::optional(numbers->front()) : std::nullopt;
}

/// What the result of a quantized op can hold, narrowed a little to allow for rounding.
std::optional<Range> range_of_result(const Model& model, NodeId id) {
  const graph::Node& node = model.nodes[id];
  const graph::QuantizedSlots& slots = model.traits_of(id).result;
  const auto scale = number_at(model, node.input(slots.scale));
  const graph::Tensor* zero_point = model.constant(node.input(slots.zero_point));
  const graph::DataType type = zero_point == nullptr ? graph::DataType::Uint8 : zero_point->type;
  if (!scale || is_floating(type) || bit_width(type) == 0) return std::nullopt;

  const double steps = std::ldexp(1.0, static_cast<int>(bit_width(type)));
  const double lowest = (is_signed(type) ? -steps / 2 : 0) -
                        number_at(model, node.input(slots.zero_point)).value_or(0);
  return Range{(lowest + 0.5) * *scale, (lowest + steps - 2) * *scale};
}

std::optional<Range> range_of_activation(const Model& model, NodeId id) {
  if (model.traits_of(id).has(Trait::Rectifies)) return Range{.low = 0};
  if (!model.traits_of(id).has(Trait::Clips)) return std::nullopt;
  const graph::Node& node = model.nodes[id];
  const auto bound = [&](std::string_view name, std::size_t slot, double none) -> double {
    const graph::Attribute* attribute = node.attribute(name);
    if (attribute != nullptr && !attribute->floats().empty()) return attribute->floats().front();
    return node.input(slot) == kNone ? none : number_at(model, node.input(slot)).value_or(NAN);
  };
  return Range{bound("min", 1, -kInfinity), bound("max", 2, kInfinity)};
}

std::uint64_t largest_constant(const Model& model, NodeId reader) {
  std::uint64_t most = 0;
  for (const ValueId input : model.nodes[reader].inputs) {
    if (model.constant(input) != nullptr) most = std::max(most, real_elements(model, input));
  }
  return most;
}

class Region {
 public:
  Region(const Records& records, Side side, const Context& context)
      : quantized_(context[side]), plain_(context[opposite(side)]) {
    for (const diff::NodeRef* node : edited_nodes(records, side)) own_.insert(node->id);
    for (const diff::NodeRef* node : edited_nodes(records, opposite(side))) {
      others_.insert(node->id);
      free_[plain_.nodes[node->id].op].insert(
          {{kAnySize, node->id}, {largest_constant(plain_, node->id), node->id}});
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
    take_activations(ranges, others);
  }

 private:
  /// The first float op that `node` can stand for. One with a weight of the same size goes first.
  NodeId take_twin(NodeId node) {
    const auto first_with = [&](std::uint64_t size) {
      NodeId first = kNone;
      for (const auto& [op, nodes] : free_) {
        const auto found = nodes.lower_bound({size, 0});
        if (found != nodes.end() && found->first == size &&
            is_among(plain_.ops[op], quantized_.traits_of(node).stands_for))
          first = std::min(first, found->second);
      }
      return first;
    };
    NodeId twin = first_with(largest_constant(quantized_, node));
    if (twin == kNone) twin = first_with(kAnySize);
    if (twin == kNone) return kNone;
    for (const std::uint64_t size : {kAnySize, largest_constant(plain_, twin)})
      free_[plain_.nodes[twin].op].erase({size, twin});
    others_.erase(twin);
    return twin;
  }

  /// Each range stands for at most one Relu or Clip that it lies within.
  void take_activations(const std::vector<Range>& ranges, NodeSet& taken) const {
    std::vector<bool> is_used(ranges.size());
    std::map<std::pair<double, double>, std::size_t> searched;  // how far, for each pair of bounds
    for (const NodeId node : others_) {
      const auto bounds = range_of_activation(plain_, node);
      if (!bounds || std::isunordered(bounds->low, bounds->high)) continue;
      for (std::size_t& i = searched[{bounds->low, bounds->high}]; i < ranges.size(); ++i) {
        if (!is_used[i] && ranges[i].low >= bounds->low && ranges[i].high <= bounds->high) {
          is_used[i] = true;
          taken.insert(node);
          break;
        }
      }
    }
  }

  /// Whether `value` is a constant, or a changed Transpose or Reshape of one, which is then taken.
  static bool take_layout(const Model& model, const std::set<NodeId>& changed, ValueId value,
                          NodeSet& taken) {
    const NodeId node = model.producer_of(value);
    if (node == kNone) return model.constant(value) != nullptr;
    const graph::OpTraits& op = model.traits_of(node);
    const bool is_layout = changed.contains(node) &&
                           (op.has(Trait::Reshapes) || op.has(Trait::Transposes)) &&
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
    if (own_.contains(add) && quantized_.traits_of(add).adds() &&
        take_layout(quantized_, own_, quantized_.nodes[add].input(1 - slot), taken)) {
      taken.insert(add);
    }
  }

  const Model& quantized_;
  const Model& plain_;
  std::set<NodeId> own_;
  std::set<NodeId> others_;
  /// `others_` by op. Each is listed twice: under the size of its largest constant, and kAnySize.
  std::map<graph::OpId, std::set<std::pair<std::uint64_t, NodeId>>> free_;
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
