#include "findings/quantization.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "findings/clues.h"
#include "findings/ops.h"
#include "findings/passes.h"
#include "findings/quantized_nodes.h"
#include "findings/regions.h"
#include "precision/scheme.h"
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
    return !is_rewire(record) && record.node(side) != nullptr &&
           is_quantized(&context[side].traits_of(record.node(side)->id));
  });
}

/// Whether a record says only that a tensor is quantized on `side`. If a weight has new values as
/// well, another record says so.
bool is_quantized_tensor(const Record& record, Side side, const Context& context) {
  if (!record->tensor || record->kind != Kind::InitializerChange || record->tensor->pairs.empty())
    return false;
  const diff::TensorPair& pair = pair_of(record, context);
  const auto quantization = precision::quantization_of(context[side], pair.values[side]);
  const graph::Tensor* plain = context[opposite(side)].constant(pair.values[opposite(side)]);
  // A bias takes the scale of its reader's input, so each reader needs its own.
  if (!quantization || (record.detail(Field::SharedWith) != nullptr && !quantization->is_bias()))
    return false;
  return plain != nullptr && is_floating(plain->type) &&
         plain->elements == precision::real_elements(context[side], pair.values[side]) &&
         (record->tensor->is_weight || pair.same_values);
}

/// A replacement with only one of its nodes in `nodes` is split: the other half stays in `records`.
Records take_explained(Records& records, Side side, const Sides<NodeSet>& nodes,
                       const Context& context) {
  Records taken;
  Records left;
  for (Record record : records) {
    if (!is_structural(record) || is_rewire(record)) {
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

/// ", per channel, symmetric", for a quantized weight. It leaves out what the file does not tell.
std::string scheme_of(const graph::Model& model, graph::ValueId weight) {
  const auto quantization = precision::quantization_of(model, weight);
  if (!quantization || model.constant(quantization->scale) == nullptr) return {};
  std::string words = ", " + precision::granularity_of(model, quantization->scale);
  if (const auto zero_point = precision::zero_point_of(model, quantization->zero_point)) {
    words += zero_point->is_symmetric ? ", symmetric" : ", asymmetric";
  } else if (quantization->zero_point == graph::kNone && is_signed(model.constant(weight)->type)) {
    words += ", symmetric";
  }
  return words;
}

/// The quantized weights with values that the differ found nothing to compare with.
std::size_t count_uncompared(const NodeRefs& nodes, Side side, const Context& context) {
  const graph::Model& model = context[side];
  std::set<graph::ValueId> weights;
  for (const diff::NodeRef* node : nodes) {
    for (const graph::ValueId input : model.nodes[node->id].inputs) {
      if (precision::quantization_of(model, input) && model.constant(input)->is_weight &&
          model.constant(input)->fingerprint != 0)
        weights.insert(input);
    }
  }
  for (const diff::TensorPair& pair : context.diff.tensors) {
    if (pair.compared) weights.erase(pair.values[side]);
  }
  return weights.size();
}

/// The smallest region with edited nodes on both sides, or else the smallest of all.
Records typical_region(Records records, const Context& context) {
  const std::vector<Records> regions = regions_of(take(records, is_structural), context);
  std::vector<std::pair<bool, std::size_t>> ranks;
  ranks.reserve(regions.size());
  for (const Records& region : regions) {
    const Focus focus = focus_on(region);
    ranks.emplace_back(focus.nodes.base.empty() || focus.nodes.head.empty(), region.size());
  }
  return regions[std::ranges::min_element(ranks) - ranks.begin()];
}

/// Only those on the new nodes themselves. If a tool quantized the model after the export, they
/// have none, and no line of the model's code is to blame.
std::vector<report::Clue> own_clues(Records records, Side side, const Context& context) {
  std::erase_if(records, [](const Record& record) { return record->tensor.has_value(); });
  std::vector<report::Clue> clues = clues_of(records, context);
  std::erase_if(clues, [&](const report::Clue& clue) {
    return clue.side != side || clue.role != report::Clue::Role::Edited;
  });
  return clues;
}

Finding quantization_finding(const Records& records, Side side, const Context& context) {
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
  Finding finding = finding_for(records, own_clues(records, side, context));
  finding.is_rewrite = true;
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

Phrase quantized_type(const NodeRefs& nodes, const graph::Model& model) {
  graph::ValueId largest = graph::kNone;
  for (const diff::NodeRef* node : nodes) {
    for (const graph::ValueId input : model.nodes[node->id].inputs) {
      const auto quantization = precision::quantization_of(model, input);
      if (!quantization || quantization->is_bias()) continue;
      if (largest == graph::kNone ||
          model.constant(input)->elements > model.constant(largest)->elements)
        largest = input;
    }
  }
  if (largest == graph::kNone) return {};
  const precision::Quantization quantization = *precision::quantization_of(model, largest);
  const graph::DataType type = model.constant(largest)->type;
  const bool packed =
      !model.traits_of(quantization.reader).bits.empty() && type == graph::DataType::Uint8;
  return Phrase()
      .code(packed ? "int" + std::to_string(quantization.bits) : name_of(type))
      .words(scheme_of(model, largest));
}

std::vector<Finding> take_quantization(Records& records, const Context& context) {
  Records structural;
  std::ranges::copy_if(records, std::back_inserter(structural), is_structural);
  // One quantization in place of another reads best as plain rewrites.
  const bool in_head = has_quantized(structural, Side::Head, context);
  if (in_head == has_quantized(structural, Side::Base, context)) return {};

  const Side side = in_head ? Side::Head : Side::Base;
  const Sides<NodeSet> nodes = quantized_nodes(structural, side, context);
  if (nodes[side].empty()) return {};
  return {quantization_finding(take_explained(records, side, nodes, context), side, context)};
}

}  // namespace archdiff::findings
