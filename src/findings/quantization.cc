#include <algorithm>
#include <array>
#include <set>
#include <unordered_set>

#include "findings/ops.h"
#include "findings/passes.h"
#include "findings/regions.h"

// A quantization is the quantized ops that one side alone has, the glue that hangs on them, and the
// float ops that they stand in for. Any other edit in the same pull request stays its own finding.
namespace archdiff::findings {
namespace {

using diff::Kind;
using graph::kNone;
using graph::NodeId;
using NodeSet = std::unordered_set<NodeId>;

constexpr std::size_t kOpsTallied = 6;

/// Scales and biases are applied with these.
constexpr auto kGlue =
    std::to_array<std::string_view>({"Add", "Cast", "Mul", "Reshape", "Transpose"});
/// A quantized range does the work of these, or a quantized op includes them.
constexpr auto kAbsorbed = std::to_array<std::string_view>({"Clip", "Gemm", "MatMul", "Relu"});

bool is_quantized(const graph::OpTraits* op) {
  return op->has(graph::Trait::Quantized);
}

bool is_narrow(graph::DataType type) {
  return type != graph::DataType::Bool && graph::bit_width(type) > 0 && graph::bit_width(type) <= 8;
}

class Quantization {
 public:
  /// `side` is the quantized one.
  Quantization(const Records& records, Side side, const Context& context)
      : side_(side), context_(context), model_(context[side]) {
    NodeSet glue;
    NodeSet foreign;
    std::vector<NodeId> frontier;
    for (const Record& record : records) {
      if (!is_own(record, side)) continue;
      const diff::NodeRef& node = *record.node(side);
      if (is_quantized(&model_.traits_of(node.id))) {
        frontier.push_back(node.id);
        ops_.insert(node.op);
      } else {
        (std::ranges::contains(kGlue, node.op) ? glue : foreign).insert(node.id);
      }
    }
    // The Mul of a new SiLU is no scale: it reads a node that has nothing to do with quantizing.
    for (const NodeId node : foreign) {
      for_each_reader(model_, node, [&](NodeId reader) { glue.erase(reader); });
    }
    nodes_.insert(frontier.begin(), frontier.end());
    while (!frontier.empty()) {
      const NodeId node = frontier.back();
      frontier.pop_back();
      for_each_neighbour(model_, node, [&](NodeId next) {
        if (glue.contains(next) && nodes_.insert(next).second) frontier.push_back(next);
      });
    }
  }

  bool empty() const { return nodes_.empty(); }

  bool covers(const Record& record) const {
    const auto& node = record.node(side_);
    if (is_own(record, side_)) return nodes_.contains(node->id);
    if (is_own(record, opposite(side_))) return stands_in_for(*record.node(opposite(side_)));
    if (record->tensor) {
      const auto retyping = retyping_of(record);
      return retyping && !is_floating(retyping->element[side_]) &&
             is_floating(retyping->element[opposite(side_)]);
    }
    if (record->kind != Kind::ChangedConnectivity || !node) return false;
    return std::ranges::all_of(record->details, [&](const diff::Detail& detail) {
      return nodes_.contains(model_.producer_of(model_.nodes[node->id].input(detail.slot))) &&
             had_float_source(record, detail.slot);
    });
  }

  /// "int8", from the largest weights that the quantized nodes read.
  std::string weight_type() const {
    std::pair<std::uint64_t, graph::DataType> largest{};
    std::int64_t bits = 0;
    for (const NodeId node : nodes_) {
      for (const graph::ValueId input : model_.nodes[node].inputs) {
        const graph::Tensor* tensor = model_.constant(input);
        if (tensor == nullptr || !is_narrow(tensor->type)) continue;
        largest = std::max(largest, {tensor->elements, tensor->type});
      }
      bits = std::max(bits, model_.nodes[node].int_attribute("bits", 0));
    }
    if (bits > 0) return "int" + std::to_string(bits);  // packed into bytes
    return largest.first > 0 ? name_of(largest.second) : "";
  }

 private:
  static bool is_own(const Record& record, Side side) {
    return record->kind == Kind::ReplacedNode ||
           record->kind == (side == Side::Head ? Kind::AddedNode : Kind::RemovedNode);
  }

  static void for_each_neighbour(const graph::Model& model, NodeId node, auto visit) {
    for (const graph::ValueId input : model.nodes[node].inputs) {
      if (input != kNone) visit(model.values[input].producer);
    }
    for_each_reader(model, node, visit);
  }

  static void for_each_reader(const graph::Model& model, NodeId node, auto visit) {
    for (const graph::ValueId output : model.nodes[node].outputs) {
      if (output == kNone) continue;
      for (const graph::Use& use : model.uses_of(output)) visit(use.node);
    }
  }

  /// A weight that now comes through a DequantizeLinear, or a value from a quantized stand-in.
  bool had_float_source(const Record& record, std::size_t slot) const {
    const graph::Model& plain = context_[opposite(side_)];
    const auto& inputs = plain.nodes[record.node(opposite(side_))->id].inputs;
    if (slot >= inputs.size() || inputs[slot] == kNone) return false;
    const graph::Value& value = plain.values[inputs[slot]];
    if (value.producer == kNone) return value.tensor != kNone;
    const NodeId partner = context_.matching.nodes[opposite(side_)][value.producer];
    return partner == kNone || nodes_.contains(partner);
  }

  /// Whether the node is of a kind that gets quantized, and lay where quantized nodes are now.
  bool stands_in_for(const diff::NodeRef& plain) const {
    const bool has_twin = std::ranges::any_of(ops_, [&](auto op) { return op.contains(plain.op); });
    if (!has_twin && !std::ranges::contains(kAbsorbed, plain.op)) return false;
    bool beside = false;
    for_each_neighbour(context_[opposite(side_)], plain.id, [&](NodeId next) {
      const NodeId partner = next == kNone ? kNone : context_.matching.nodes[opposite(side_)][next];
      if (partner == kNone || nodes_.contains(partner)) {
        beside = beside || next != kNone;
        return;
      }
      for_each_neighbour(model_, partner,
                         [&](NodeId near) { beside = beside || nodes_.contains(near); });
    });
    return beside || has_twin;
  }

  Side side_;
  const Context& context_;
  const graph::Model& model_;
  NodeSet nodes_;
  std::set<std::string_view> ops_;
};

/// The smallest in which something gave way, or else the smallest.
Records typical_region(Records records, const Context& context) {
  const std::vector<Records> regions = regions_of(take(records, is_structural), context);
  return std::ranges::min(regions, {}, [](const Records& region) {
    const Focus focus = focus_on(region);
    return std::pair(focus.nodes.base.empty() || focus.nodes.head.empty(), region.size());
  });
}

Finding finding_of(const Records& records, Side side, const std::string& type,
                   const Context& context) {
  Sides<NodeRefs> nodes;
  NodeRefs glue;
  for (const Record& record : records) {
    if (record->tensor || record->kind == Kind::ChangedConnectivity) continue;
    for (const Side each : kSides) {
      const auto& node = record.node(each);
      if (node)
        (each != side || is_quantized(&context[each].traits_of(node->id)) ? nodes[each] : glue)
            .push_back(&*node);
    }
  }
  const bool partly = std::ranges::any_of(context[opposite(side)].op_traits, is_quantized);
  Finding finding{.severity = worst_of(records), .is_rewrite = true};
  Phrase& summary = finding.summary;
  if (side == Side::Head) {
    summary.words(partly ? "More is quantized" : "Quantized");
    if (!type.empty()) summary.words(" to ").code(type);
  } else {
    summary.words(partly ? "Less is quantized" : "No longer quantized");
  }
  summary.words(": ").append(tally_phrase(nodes.base, kOpsTallied));
  summary.words(nodes.base.empty() || nodes.head.empty() ? "" : " → ");
  summary.append(tally_phrase(nodes.head, kOpsTallied));
  summary.words(nodes.base.empty() ? " added" : nodes.head.empty() ? " removed" : "");

  if (!glue.empty()) summary.words(" (with ").append(tally_phrase(glue)).words(" for scaling)");
  finding.picture = picture_of(focus_on(typical_region(records, context)), context);
  return finding;
}

}  // namespace

std::vector<Finding> take_quantization(Records& records, const Context& context) {
  const auto has_quantized = [&](Side side) {
    return std::ranges::any_of(context[side].op_traits, is_quantized);
  };
  if (!has_quantized(Side::Base) && !has_quantized(Side::Head)) return {};
  const Sides<Quantization> found{{records, Side::Base, context}, {records, Side::Head, context}};
  // One quantization in place of another reads best as plain rewrites.
  if (found.base.empty() == found.head.empty()) return {};
  const Side side = found.head.empty() ? Side::Base : Side::Head;
  const Records taken =
      take(records, [&](const Record& record) { return found[side].covers(record); });
  return {finding_of(taken, side, found[side].weight_type(), context)};
}

}  // namespace archdiff::findings
