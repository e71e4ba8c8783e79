#include "graph/quantization.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "findings/clues.h"
#include "findings/ops.h"
#include "findings/passes.h"
#include "findings/quantized_nodes.h"
#include "findings/regions.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using diff::Kind;

constexpr std::size_t kOpsTallied = 6;

bool is_quantized(const graph::OpTraits* op) {
  return op->has(graph::Trait::Quantized);
}

bool has_quantized(const Records& structural, Side side, const Context& context) {
  return std::ranges::any_of(structural, [&](const Record& record) {
    return record->kind != Kind::ChangedConnectivity && record.node(side) != nullptr &&
           is_quantized(&context[side].traits_of(record.node(side)->id));
  });
}

/// The new values of a weight have a record of their own.
bool is_quantized_tensor(const Record& record, Side side, const Context& context) {
  if (!record->tensor || record->kind != Kind::InitializerChange || record->tensor->pairs.empty() ||
      record.detail(Field::SharedWith) != nullptr)
    return false;
  const diff::TensorPair& pair = pair_of(record, context);
  const auto quantization = quantization_of(context[side], pair.values[side]);
  const graph::Tensor* plain = context[opposite(side)].constant(pair.values[opposite(side)]);
  return quantization && plain != nullptr && is_floating(plain->type) &&
         plain->elements == real_elements(context[side], pair.values[side]) &&
         (record->tensor->is_weight || pair.same_values);
}

/// Of a replacement that is explained in part, a half stays in `records`.
Records take_explained(Records& records, Side side, const Sides<NodeSet>& nodes,
                       const Context& context) {
  Records taken;
  Records left;
  for (Record record : records) {
    if (!is_structural(record) || record->kind == Kind::ChangedConnectivity) {
      (is_quantized_tensor(record, side, context) ? taken : left).push_back(record);
      continue;
    }
    Sides<bool> explained;
    for (const Side each : kSides)
      explained[each] = record.node(each) != nullptr && nodes[each].contains(record.node(each)->id);
    if (record->kind == Kind::ReplacedNode && explained.base != explained.head) {
      record.explained = explained.base ? Side::Base : Side::Head;
      left.push_back(record);
      record.explained = opposite(*record.explained);
    }
    (explained.base || explained.head ? taken : left).push_back(record);
  }
  records = std::move(left);
  return taken;
}

/// The quantized weights with values that the differ found nothing to compare with.
std::size_t count_uncompared(std::span<const diff::NodeRef* const> nodes, Side side,
                             const Context& context) {
  const graph::Model& model = context[side];
  std::set<graph::ValueId> weights;
  for (const diff::NodeRef* node : nodes) {
    for (const graph::ValueId input : model.nodes[node->id].inputs) {
      if (quantization_of(model, input) && model.constant(input)->is_weight &&
          model.constant(input)->fingerprint != 0)
        weights.insert(input);
    }
  }
  for (const diff::TensorPair& pair : context.tensors) {
    if (pair.compared) weights.erase(pair.values[side]);
  }
  return weights.size();
}

/// The smallest in which something gave way, or else the smallest.
Records typical_region(Records records, const Context& context) {
  const std::vector<Records> regions = regions_of(take(records, is_structural), context);
  return std::ranges::min(regions, {}, [](const Records& region) {
    const Focus focus = focus_on(region);
    return std::pair(focus.nodes.base.empty() || focus.nodes.head.empty(), region.size());
  });
}

Finding finding_of(const Records& records, Side side, const Context& context) {
  Sides<NodeRefs> nodes;
  NodeRefs glue;
  for (const Record& record : records) {
    if (record->tensor) continue;
    for (const Side each : kSides) {
      const diff::NodeRef* node = record.node(each);
      if (node)
        (each != side || is_quantized(&context[each].traits_of(node->id)) ? nodes[each] : glue)
            .push_back(node);
    }
  }
  const bool partly = std::ranges::any_of(context[opposite(side)].op_traits, is_quantized);
  Finding finding = finding_for(records, context);
  finding.is_rewrite = true;
  // A tool quantizes after the export, and then no line of the model's code did.
  Records of_nodes = records;
  std::erase_if(of_nodes, [](const Record& record) { return record->tensor.has_value(); });
  finding.clues = clues_of(of_nodes, context);
  std::erase_if(finding.clues, [&](const report::Clue& clue) {
    return clue.side != side || clue.role != report::Clue::Role::Edited;
  });
  Phrase& summary = finding.summary;
  if (side == Side::Head) {
    summary.words(partly ? "More is quantized" : "Quantized");
    if (const Phrase type = quantized_type(nodes.head, context[side]); !type.empty())
      summary.words(" to ").append(type);
  } else {
    summary.words(partly ? "Less is quantized" : "No longer quantized");
  }
  summary.words(": ").append(tally_phrase(nodes.base, kOpsTallied));
  summary.words(nodes.base.empty() || nodes.head.empty() ? "" : " → ");
  summary.append(tally_phrase(nodes.head, kOpsTallied));
  summary.words(nodes.base.empty() ? " added" : nodes.head.empty() ? " removed" : "");

  if (!glue.empty()) summary.words(" (with ").append(tally_phrase(glue)).words(" for scaling)");
  if (const std::size_t count = count_uncompared(nodes[side], side, context); count > 0) {
    summary.words("; the values of " + report::counted(count, "weight") + " could not be compared");
  }
  finding.picture = picture_of(focus_on(typical_region(records, context)), context);
  return finding;
}

}  // namespace

std::vector<Finding> take_quantization(Records& records, const Context& context) {
  Records structural;
  std::ranges::copy_if(records, std::back_inserter(structural), is_structural);
  // One quantization in place of another reads best as plain rewrites.
  const bool in_head = has_quantized(structural, Side::Head, context);
  if (in_head == has_quantized(structural, Side::Base, context)) return {};

  const Side side = in_head ? Side::Head : Side::Base;
  const Sides<NodeSet> nodes = quantized_nodes(structural, side, context);
  if (nodes[side].empty()) return {};
  return {finding_of(take_explained(records, side, nodes, context), side, context)};
}

}  // namespace archdiff::findings
