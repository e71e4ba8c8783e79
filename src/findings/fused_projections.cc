// Three products of one input become one whose weight is as large as theirs together, and whose
// result is cut apart. The matcher may pair it with any of the three, or with none, so the records
// differ from layer to layer. They are found from the weights' sizes instead.
#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "findings/passes.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::Model;
using graph::NodeId;
using graph::ValueId;

constexpr std::size_t kMostParts = 8;

/// The weight of a product, which may be transposed first. Null for any other node.
const graph::Tensor* weight_of(const Model& model, NodeId node) {
  if (!model.traits_of(node).has(graph::Trait::Product)) return nullptr;
  ValueId value = model.nodes[node].input(1);
  if (const NodeId transpose = model.producer_of(value);
      transpose != kNone && model.traits_of(transpose).has(graph::Trait::Transposes))
    value = model.nodes[transpose].input(0);
  const graph::Tensor* tensor = model.constant(value);
  return tensor != nullptr && tensor->is_weight ? tensor : nullptr;
}

bool is_bias(const Model& model, NodeId node) {
  return node != kNone && model.traits_of(node).adds() &&
         std::ranges::any_of(model.nodes[node].inputs,
                             [&](ValueId input) { return model.constant(input) != nullptr; });
}

enum class Bias : std::uint8_t { None, Perhaps, Some };

/// Looks past what only moves the result about. A fused op there may add the bias itself.
Bias bias_after(const Model& model, NodeId product) {
  constexpr std::size_t kMostNodes = 64;
  if (model.nodes[product].input(2) != kNone) return Bias::Some;
  Bias bias = Bias::None;
  std::vector reached{product};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const ValueId output : model.nodes[reached[next]].outputs) {
      if (output == kNone) continue;
      for (const auto [reader, slot] : model.uses_of(output)) {
        if (is_bias(model, reader)) return Bias::Some;
        const graph::OpTraits& op = model.traits_of(reader);
        if (op.has(graph::Trait::Fused) || reached.size() == kMostNodes) {
          bias = Bias::Perhaps;
        } else if (op.has(graph::Trait::Plumbing)) {
          reached.push_back(reader);
        }
      }
    }
  }
  return bias;
}

class Finder {
 public:
  Finder(const Records& records, const Context& context) : records_(records), context_(context) {
    for (std::size_t i = 0; i < records.size(); ++i) {
      const bool is_resized = records[i]->tensor && records[i].detail(Field::Type) != nullptr;
      for (const Side side : kSides) {
        if (records[i].node(side) != nullptr && (is_resized || is_structural(records[i])))
          at_[side].emplace(records[i].node(side)->id, i);
      }
    }
  }

  std::vector<Site> find() {
    std::vector<Site> sites;
    for (const Side side : kSides) {
      NodeId last = kNone;
      for (const NodeId node : at_[side] | std::views::keys) {
        if (std::exchange(last, node) == node) continue;
        if (const std::vector<NodeId> parts = parts_of(side, node); !parts.empty()) {
          Site site = site_for(side, node, parts);
          if (!site.records.empty()) sites.push_back(std::move(site));
        }
      }
    }
    return sites;
  }

  bool has_taken(std::size_t record) const { return taken_.contains(record); }

 private:
  /// The products of the other side whose work `whole` does, in the order of the file.
  std::vector<NodeId> parts_of(Side side, NodeId whole) const {
    const graph::Tensor* weight = weight_of(context_[side], whole);
    const ValueId own = context_[side].nodes[whole].input(0);
    if (weight == nullptr || own == kNone) return {};
    const Model& other = context_[opposite(side)];
    const NodeId partner = context_.matching.nodes[side][whole];
    const ValueId input =
        partner != kNone ? other.nodes[partner].input(0) : context_.matching.values[side][own];
    if (input == kNone || other.uses_of(input).size() > 4 * kMostParts) return {};

    std::vector<NodeId> parts;
    std::uint64_t elements = 0;
    for (const graph::Use use : other.uses_of(input)) {
      const graph::Tensor* part = weight_of(other, use.node);
      if (part == nullptr || use.slot != 0 || !at_[opposite(side)].contains(use.node)) continue;
      parts.push_back(use.node);
      elements += part->elements;
    }
    return parts.size() > 1 && parts.size() <= kMostParts && elements == weight->elements
               ? parts
               : std::vector<NodeId>();
  }

  /// Takes the records of a product, of its bias, of what cuts its result, and of who reads that.
  void take_from(Side side, NodeId product, Records& taken) {
    const Model& model = context_[side];
    const auto take_at = [&](NodeId node) {
      const auto [first, last] = at_[side].equal_range(node);
      for (const auto& [id, record] : std::ranges::subrange(first, last)) {
        if (taken_.insert(record).second) taken.push_back(records_[record]);
      }
    };
    if (const NodeId transpose = model.producer_of(model.nodes[product].input(1));
        transpose != kNone)
      take_at(transpose);

    std::set<NodeId> seen;
    for (std::vector open{product}; !open.empty();) {
      const NodeId node = open.back();
      open.pop_back();
      take_at(node);
      for (const ValueId output : model.nodes[node].outputs) {
        for (const graph::Use use :
             output == kNone ? std::span<const graph::Use>() : model.uses_of(output)) {
          const auto record = at_[side].find(use.node);
          if (record == at_[side].end() || !seen.insert(use.node).second) continue;
          const bool is_rewired = is_rewire(records_[record->second]);
          const bool only_moves_data = !is_rewired && !records_[record->second]->tensor &&
                                       model.traits_of(use.node).has(graph::Trait::Plumbing);
          if ((node == product && is_bias(model, use.node)) || only_moves_data) {
            open.push_back(use.node);
          } else if (is_rewired) {
            take_at(use.node);
          }
        }
      }
    }
  }

  /// `parts` in the order in which a Split hands them out. Empty where that is not plain.
  std::vector<NodeId> unpacked(const Records& taken, const std::vector<NodeId>& parts) const {
    const Model& base = context_[Side::Base];
    const Model& head = context_[Side::Head];
    const auto split = std::ranges::find_if(taken, [&](const Record& record) {
      return record->head && head.traits_of(record->head->id).has(graph::Trait::Splits);
    });
    if (split == taken.end()) return {};
    std::vector<NodeId> order;
    for (const ValueId piece : head.nodes[(*split)->head->id].outputs) {
      if (piece == kNone || head.uses_of(piece).empty()) return {};
      const auto [reader, slot] = head.uses_of(piece).front();
      const NodeId partner = context_.matching.nodes.head[reader];
      NodeId source = partner == kNone ? kNone : base.producer_of(base.nodes[partner].input(slot));
      if (is_bias(base, source))
        source = std::min(base.producer_of(base.nodes[source].input(0)),
                          base.producer_of(base.nodes[source].input(1)));
      order.push_back(source);
    }
    return std::ranges::is_permutation(order, parts) ? order : std::vector<NodeId>();
  }

  /// "`q`, `k` and `v`". Empty unless each lies in a module of its own.
  Phrase names_of(Side side, const std::vector<NodeId>& parts) const {
    std::vector<std::string> names;
    for (const NodeId part : parts) {
      const std::string module = module_path(context_[side], part);
      const std::string name(DottedName(module).parts().back());
      if (name.empty() || std::ranges::contains(names, name)) return {};
      names.push_back(name);
    }
    return report::listed_names(names, kMostParts);
  }

  /// The records of a bias are taken along, so one that came or went has to be said here.
  std::string_view bias_words(Side side, NodeId whole, const std::vector<NodeId>& parts) const {
    Sides<Bias> bias;
    bias[side] = bias_after(context_[side], whole);
    for (const NodeId part : parts) {
      Bias& of_parts = bias[opposite(side)];
      of_parts = std::max(of_parts, bias_after(context_[opposite(side)], part));
    }
    if (bias == Sides{Bias::Some, Bias::None}) return ", without the bias";
    return bias == Sides{Bias::None, Bias::Some} ? ", with a bias" : "";
  }

  Site site_for(Side side, NodeId whole, const std::vector<NodeId>& parts) {
    Records taken;
    take_from(side, whole, taken);
    for (const NodeId part : parts) take_from(opposite(side), part, taken);
    if (taken.empty()) return {};

    Site site = site_of(taken.front(), context_);
    site.records = taken;
    site.severity = worst_of(taken);
    site.focus = focus_on(taken);
    site.is_rewrite = site.is_one_edit = true;
    const std::string first = module_path(context_[opposite(side)], parts.front());
    const std::string holder(
        DottedName(first).common(module_path(context_[opposite(side)], parts.back())));
    if (!holder.empty()) site.modules = {holder};

    Phrase names = names_of(opposite(side), parts);
    const bool has_names = !names.empty();
    if (!has_names) names.words(report::counted(parts.size(), "projection"));
    if (side == Side::Base) {
      site.summary.words("One weight split into ")
          .append(names)
          .words(bias_words(side, whole, parts));
      return site;
    }
    site.summary = names.words(" fused into one weight").words(bias_words(side, whole, parts));
    if (const std::vector<NodeId> order = unpacked(taken, parts);
        has_names && !order.empty() && order != parts)
      site.summary.words(", but unpacked as ").append(names_of(Side::Base, order));
    return site;
  }

  const Records& records_;
  const Context& context_;
  Sides<std::multimap<NodeId, std::size_t>> at_;  // the records of each node
  std::set<std::size_t> taken_;
};

}  // namespace

std::vector<Site> take_fused_projections(Records& records, const Context& context) {
  const auto is_product = [&](const Record& record) {
    return record.node(record.side()) != nullptr &&
           weight_of(context[record.side()], record.node(record.side())->id) != nullptr;
  };
  if (std::ranges::none_of(records, is_product)) return {};
  Finder finder(records, context);
  std::vector<Site> sites = finder.find();
  Records left;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!finder.has_taken(i)) left.push_back(records[i]);
  }
  records = std::move(left);
  return sites;
}

}  // namespace archdiff::findings
