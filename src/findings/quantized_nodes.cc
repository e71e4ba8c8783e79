// Each node must be accounted for: a quantized op stands for one float op of its region, and a
// range for a Relu or Clip only if it ends where they did. Any other edit stays its own finding.
#include "findings/quantized_nodes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "findings/regions.h"
#include "precision/scheme.h"

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::Model;
using graph::NodeId;
using graph::Trait;
using graph::ValueId;
using precision::Range;

constexpr std::uint64_t kAnySize = std::numeric_limits<std::uint64_t>::max();

std::uint64_t largest_constant(const Model& model, NodeId reader) {
  std::uint64_t most = 0;
  for (const ValueId input : model.nodes[reader].inputs) {
    if (model.constant(input) != nullptr)
      most = std::max(most, precision::real_elements(model, input));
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
      if (const auto range = precision::range_of_result(quantized_, node)) ranges.push_back(*range);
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
      const auto bounds = precision::range_of_activation(plain_, node);
      if (!bounds) continue;
      for (std::size_t& i = searched[{bounds->low, bounds->high}]; i < ranges.size(); ++i) {
        if (!is_used[i] && ranges[i].lies_within(*bounds)) {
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
    for (const NodeId step : precision::rescaling_of(quantized_, result).nodes) {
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
