#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "findings/edits.h"
#include "findings/layers.h"
#include "findings/operands.h"
#include "findings/ops.h"
#include "findings/passes.h"
#include "findings/regions.h"
#include "findings/replacements.h"
#include "findings/rewires.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using diff::Kind;

using graph::Model;
using graph::ValueId;
using report::counted;

/// Up to this many nodes, the summary says what they lie between.
constexpr std::size_t kFewNodes = 4;
constexpr std::size_t kSmallestModule = 3;

/// The records of a region, by what they do.
struct Rewrite {
  Sides<NodeRefs> nodes;  // that only one side has, or has with another op
  Records rewired;

  explicit Rewrite(const Records& region) {
    for (const Record& record : region) {
      if (record->kind == Kind::ChangedConnectivity) {
        rewired.push_back(record);
        continue;
      }
      for (const Side side : kSides) {
        if (record.node(side)) nodes[side].push_back(record.node(side));
      }
    }
  }
  Side main_side() const {
    return nodes.head.empty() && !nodes.base.empty() ? Side::Base : Side::Head;
  }
};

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
  // The model's own count of nodes includes them, so the two would not add up.
  const bool has_constant_nodes =
      model.graphs[model.nodes[nodes.front()->id].graph].constant_nodes > 0;
  const std::size_t weights = count_own_weights(nodes, model);
  return fmt::format(" ({}{}{})", counted(nodes.size(), "node"),
                     has_constant_nodes ? " besides constants" : "",
                     weights > 0 ? ", " + counted(weights, "weight") : "");
}

/// " after `Conv`", for the one node or input that a few new or removed nodes compute from.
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

void word_one_sided(Site& site, const Rewrite& rewrite, const Records& region, Context& context) {
  const Side side = rewrite.main_side();
  const NodeRefs& nodes = rewrite.nodes[side];
  const std::string_view verb = side == Side::Head ? " added" : " removed";
  const std::string module =
      nodes.size() >= kSmallestModule ? own_module(nodes, side, context) : "";
  const auto holds = [&](const Layers& layers) {
    return !layers.modules.empty() && !module.empty() &&
           std::ranges::contains(DottedName(DottedName(layers.modules.front()).parent()).parts(),
                                 module);
  };
  if (auto layers = as_layers(nodes, side, context); layers && !holds(*layers)) {
    site.summary.words(layers->count == 1 ? "Whole layer" : counted(layers->count, "whole layer"));
    site.summary.words(verb).words(contents_text(nodes, context[side]));
    if (!layers->modules.empty()) site.modules = std::move(layers->modules);
    site.has_no_exceptions = site.is_one_edit = true;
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
  if (nodes.size() > kFewNodes || !rewrite.rewired.empty()) return;
  const Phrase above = neighbour_phrase(region, nodes, true);
  const Phrase below = neighbour_phrase(region, nodes, false);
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
  // The shape is their doing only if they start from the one that the other side has.
  const auto starts_there = [&](const diff::NodeRef* node) {
    Sides<ValueId> start = read;
    start[side] = context[side].nodes[node->id].input(0);
    return shapes_phrase(start, context).empty();
  };
  if (const Phrase shapes = shapes_phrase(read, context);
      !shapes.empty() && std::ranges::any_of(nodes, starts_there))
    offer_ending(site, Phrase().words(": ").append(shapes));
}

Site site_of_region(const Records& region, Context& context) {
  const Rewrite rewrite(region);
  const NodeRefs& main_nodes = rewrite.nodes[rewrite.main_side()];
  const auto first = std::ranges::find_if(region, [&](const Record& record) {
    return main_nodes.empty() || record.node(rewrite.main_side()) == main_nodes.front();
  });
  Site site = site_of(*first, context);
  site.severity = worst_of(region);
  site.is_rewrite = true;
  site.records = region;
  site.focus = focus_on(region);
  for (const Side side : kSides) {
    auto modules = modules_of(main_nodes.empty() ? nodes_of(region, side) : rewrite.nodes[side]);
    if (!modules.empty()) site.modules = std::move(modules);
  }

  if (main_nodes.empty()) {
    region.size() == 1 ? word_rewire(site, region.front(), context)
                       : void(site.summary = rewired_phrase(region));
    return site;
  }
  const bool replaces = !rewrite.nodes.base.empty() && !rewrite.nodes.head.empty();
  replaces ? void(site.summary = replacement_phrase(rewrite.nodes, context))
           : word_one_sided(site, rewrite, region, context);
  if (const Phrase type = quantized_type(rewrite.nodes.head, context[Side::Head]);
      replaces && !type.empty() &&
      type != quantized_type(rewrite.nodes.base, context[Side::Base])) {
    site.summary.words(", quantized to ").append(type);
  }
  if (!rewrite.rewired.empty())
    site.summary.words(", with ").append(rewired_phrase(rewrite.rewired));
  if (replaces) {
    offer_ending(site, start_phrase(rewrite.nodes, context));
  } else if (rewrite.rewired.size() == 1 && rewrite.rewired.front()->head) {
    offer_ending(site, Phrase().words(": ").append(slots_phrase(rewrite.rewired.front(), context)));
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
