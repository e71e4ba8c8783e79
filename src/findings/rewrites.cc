#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "findings/edits.h"
#include "findings/layers.h"
#include "findings/operands.h"
#include "findings/ops.h"
#include "findings/passes.h"
#include "findings/quantization.h"
#include "findings/replacements.h"
#include "findings/rewires.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using graph::Model;
using graph::ValueId;
using report::counted;

/// Up to this many nodes, the summary says what they lie between.
constexpr std::size_t kFewNodes = 4;

/// The module that holds the nodes, or that holds most of them, or else their layers.
std::vector<std::string> modules_of(const NodeRefs& nodes) {
  struct Share {
    std::string_view module;
    std::size_t nodes = 0;
  };
  std::map<std::string_view, Share> by_layer;
  std::size_t placed = 0;
  for (const diff::NodeRef* node : nodes) {
    if (node->module.empty()) continue;
    Share& share =
        by_layer.try_emplace(DottedName(node->module).layer(), node->module).first->second;
    share.module = DottedName(share.module).common(node->module);
    ++share.nodes;
    ++placed;
  }
  std::vector<std::string> modules;
  for (const auto& [layer, share] : by_layer) {
    if (share.module.empty()) continue;
    if (3 * share.nodes >= 2 * placed) return {std::string(share.module)};
    modules.emplace_back(share.module);
  }
  return modules;
}

/// The weights that no other node reads.
std::size_t count_own_weights(const NodeRefs& nodes, const Model& model) {
  std::map<ValueId, std::size_t> reads;
  for (const diff::NodeRef* node : nodes) {
    for (const ValueId input : model.nodes[node->id].inputs) {
      const graph::Tensor* tensor = model.constant(input);
      if (tensor != nullptr && tensor->is_weight) ++reads[input];
    }
  }
  return std::ranges::count_if(
      reads, [&](const auto& entry) { return entry.second == model.uses_of(entry.first).size(); });
}

/// " (60 nodes, 9 weights)".
std::string contents_text(const NodeRefs& nodes, const Model& model) {
  // num_nodes counts Constant nodes too, so without a word the two would not add up.
  const bool has_constant_nodes =
      model.graphs[model.nodes[nodes.front()->id].graph].constant_nodes > 0;
  const std::size_t weights = count_own_weights(nodes, model);
  return fmt::format(" ({}{}{})", counted(nodes.size(), "node"),
                     has_constant_nodes ? " besides constants" : "",
                     weights > 0 ? ", " + counted(weights, "weight") : "");
}

/// " after `Conv`" or " before output `y`", if `nodes` have just one neighbour in that direction.
Phrase neighbour_phrase(const Records& region, const NodeRefs& nodes, bool above) {
  std::set<std::pair<diff::Endpoint::Kind, std::uint32_t>> seen;
  Phrase phrase;
  for (const Record& record : region) {
    for (const diff::Endpoint& end : above ? record->reads : record->read_by) {
      using enum diff::Endpoint::Kind;
      const bool inner =
          end.kind == Node && std::ranges::contains(nodes, end.index, &diff::NodeRef::index);
      if (inner || (end.kind != Node && end.kind != Input && end.kind != Output)) continue;
      seen.emplace(end.kind, end.index);
      if (seen.size() > 1) return {};
      phrase = Phrase().words(above ? " after " : " before ");
      end.kind == Node ? phrase.code(end.op)
                       : phrase.words(name_of(end.kind)).words(" ").code(end.name);
    }
  }
  return phrase;
}

/// Where the result of `nodes` goes, if that is one operand, of one node or of several alike.
std::optional<graph::Use> only_reader(const NodeRefs& nodes, const Model& model) {
  std::optional<graph::Use> found;
  for (const diff::NodeRef* node : nodes) {
    for (const ValueId output : model.nodes[node->id].outputs) {
      for (const graph::Use use :
           output == graph::kNone ? std::span<const graph::Use>() : model.uses_of(output)) {
        if (std::ranges::contains(nodes, use.node, &diff::NodeRef::id)) continue;
        if (!found) found = use;
        if (use.slot != found->slot || model.nodes[use.node].op != model.nodes[found->node].op)
          return std::nullopt;
      }
    }
  }
  return found;
}

/// Offers wordings that say what a few added or removed nodes lie between, and what they feed.
void offer_surroundings(Site& site, const NodeRefs& nodes, Side side, const Context& context) {
  const Phrase above = neighbour_phrase(site.records, nodes, true);
  const Phrase below = neighbour_phrase(site.records, nodes, false);
  site.fuller = {Phrase(site.summary)
                     .append(above)
                     .words(above.empty() || below.empty() ? "" : " and")
                     .append(below),
                 Phrase(site.summary).append(above), Phrase(site.summary).append(below)};

  const std::optional<graph::Use> use = only_reader(nodes, context[side]);
  const graph::NodeId partner = use ? context.matching.nodes[side][use->node] : graph::kNone;
  if (partner == graph::kNone) return;
  if (const Phrase operand = operand_phrase(context[side], *use); !operand.empty()) {
    site.fuller.insert(
        site.fuller.begin(),
        Phrase(site.summary).words(side == Side::Head ? " on " : " from ").append(operand));
  }
  Sides<ValueId> read;
  read[side] = context[side].nodes[use->node].input(use->slot);
  read[opposite(side)] = context[opposite(side)].nodes[partner].input(use->slot);
  // They caused the new shape only if their input has the shape that the other side reads.
  const auto starts_there = [&](const diff::NodeRef* node) {
    Sides<ValueId> start = read;
    start[side] = context[side].nodes[node->id].input(0);
    return shapes_phrase(start, context).empty();
  };
  if (const Phrase shapes = shapes_phrase(read, context);
      !shapes.empty() && std::ranges::any_of(nodes, starts_there))
    offer_ending(site, Phrase().words(": ").append(shapes));
}

/// For nodes that only `side` has: as whole layers, as a module, or else op by op.
void word_one_sided(Site& site, const NodeRefs& nodes, Side side, Context& context) {
  const std::string_view verb = side == Side::Head ? " added" : " removed";
  const std::string module =
      nodes.size() >= kSmallestModule ? own_module(nodes, side, context) : "";
  const auto lie_in_module = [&](const Layers& layers) {
    return !layers.modules.empty() && !module.empty() &&
           std::ranges::contains(DottedName(DottedName(layers.modules.front()).parent()).parts(),
                                 module);
  };
  if (auto layers = as_layers(nodes, side, context); layers && !lie_in_module(*layers)) {
    site.summary.words(layers->count == 1 ? "Whole layer" : counted(layers->count, "whole layer"));
    site.summary.words(verb).words(contents_text(nodes, context[side]));
    if (!layers->modules.empty()) site.modules = std::move(layers->modules);
    site.has_no_exceptions = site.is_one_edit = true;
    site.is_layer = count_own_weights(nodes, context[side]) > 0;
    return;
  }
  if (!module.empty()) {
    site.summary.words("Module ").code(module).words(verb).words(": ");
    site.summary.append(nodes_phrase(nodes, context[side]));
    site.is_one_edit = true;
    // Its "linear_1" and "linear_2" are no layers of the model.
    if (site.modules.size() > 1)
      site.modules = {std::string(DottedName(site.modules.front()).common(site.modules.back()))};
    std::erase(site.modules, "");
    return;
  }
  site.summary = nodes_phrase(nodes, context[side]).words(verb);
  if (nodes.size() <= kFewNodes && std::ranges::none_of(site.records, is_rewire))
    offer_surroundings(site, nodes, side, context);
}

Site site_of_region(const Records& region, Context& context) {
  const Sides edited{edited_nodes(region, Side::Base), edited_nodes(region, Side::Head)};
  const Side main_side = edited.head.empty() ? Side::Base : Side::Head;
  const bool only_rewires = edited[main_side].empty();
  const auto first = std::ranges::find_if(region, [&](const Record& record) {
    return only_rewires || record.node(main_side) == edited[main_side].front();
  });
  Site site = site_of(*first, context);
  site.severity = worst_of(region);
  site.is_rewrite = true;
  site.records = region;
  site.focus = focus_on(region);
  for (const Side side : kSides) {
    auto modules = modules_of(only_rewires ? nodes_of(region, side) : edited[side]);
    if (!modules.empty()) site.modules = std::move(modules);
  }

  if (only_rewires) {
    if (region.size() == 1) word_rewire(site, region.front(), context);
    if (region.size() > 1) site.summary = rewired_phrase(region);
    return site;
  }
  const bool replaces = !edited.base.empty() && !edited.head.empty();
  if (replaces) {
    site.summary = replacement_phrase(edited, context);
    const Phrase type = quantized_type(edited.head, context[Side::Head]);
    if (!type.empty() && type != quantized_type(edited.base, context[Side::Base]))
      site.summary.words(", quantized to ").append(type);
  } else {
    word_one_sided(site, edited[main_side], main_side, context);
  }
  Records rewired;
  std::ranges::copy_if(region, std::back_inserter(rewired), is_rewire);
  if (!rewired.empty()) site.summary.words(", with ").append(rewired_phrase(rewired));
  if (replaces) {
    offer_ending(site, start_phrase(edited, context));
  } else if (rewired.size() == 1 && rewired.front()->head) {
    offer_ending(site, Phrase().words(": ").append(slots_phrase(rewired.front(), context)));
  }
  return site;
}

}  // namespace

std::vector<Site> take_rewrites(Records& records, Context& context) {
  std::vector<Site> sites;
  for (const Records& region : edits_of(take(records, is_structural), context)) {
    sites.push_back(site_of_region(region, context));
  }
  return sites;
}

}  // namespace archdiff::findings
