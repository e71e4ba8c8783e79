#include "findings/regions.h"

#include <map>
#include <tuple>
#include <unordered_map>

#include "findings/disjoint_sets.h"
#include "support/grouped.h"

// Two records touch if an edge joins their nodes, or if a removed and an added node feed the same
// place. That alone would make one region of a new mask and the 32 rewritten layers that read it.
// So edges that fan out across layers are left for last, and join only what is not a repeat.
namespace archdiff::findings {
namespace {

using diff::Kind;
using graph::kNone;
using graph::NodeId;
using Index = std::uint32_t;

/// Where no names tell layers apart, this many alike readers of one value are taken for repeats.
constexpr std::size_t kWideFan = 4;

class Regions {
 public:
  Regions(const Records& records, const Context& context)
      : records_(records), context_(context), sets_(records.size()) {
    for (const Side side : kSides) {
      for (Index i = 0; i < records.size(); ++i) {
        if (const diff::NodeRef* node = records[i].node(side))
          join(first_records_[side].try_emplace(node->id, i).first->second, i);
      }
    }
  }

  std::vector<Records> find() && {
    for (Index i = 0; i < records_.size(); ++i) {
      for (const Side side : kSides) follow_readers(i, side);
      join_at_outputs(i);
    }
    join_fans();
    Grouped<std::size_t, Records> regions;
    for (Index i = 0; i < records_.size(); ++i) regions[sets_.root(i)].push_back(records_[i]);
    return std::move(regions).values();
  }

 private:
  struct FanEdge {
    Index source = 0;
    Index reader = 0;
    std::size_t repeats = 0;  // see repeats_to_stay_apart()
  };

  /// kNone for a node without one.
  Index record_at(Side side, NodeId node) const {
    const auto found = first_records_[side].find(node);
    return found == first_records_[side].end() ? kNone : found->second;
  }

  void join(Index first, Index second) {
    if (records_[first].scope == records_[second].scope) sets_.join(first, second);
  }

  void follow_readers(Index source, Side side) {
    const diff::NodeRef* node = records_[source].node(side);
    if (!node) return;
    const graph::Model& model = context_[side];
    for (const graph::ValueId output : model.nodes[node->id].outputs) {
      if (output == kNone) continue;
      const std::span<const graph::Use> uses = model.uses_of(output);
      for (const graph::Use& use : uses) {
        if (records_[source]->kind == Kind::RemovedNode) join_successor(source, use);
        const Index reader = record_at(side, use.node);
        if (reader == kNone || !may_join(records_[source], records_[reader], side)) continue;
        const std::size_t repeats = repeats_to_stay_apart(source, reader, side, uses.size());
        repeats == 0 ? join(source, reader) : fan_edges_.push_back({source, reader, repeats});
      }
    }
  }

  bool may_join(const Record& source, const Record& reader, Side side) const {
    // The matcher may pair a Concat at one end of base with one at the other end of head.
    const auto has_moved = [&](const Record& record) {
      return is_rewire(record) && record->base->module != record->head->module &&
             context_[Side::Base].traits_of(record->base->id).has(graph::Trait::Plumbing);
    };
    if (side == Side::Base && (has_moved(source) || has_moved(reader))) return false;
    // A rewired node is where one edit ends. What reads it in another module is another edit.
    const std::string& from = source.node(side)->module;
    const std::string& to = reader.node(side)->module;
    return !is_rewire(source) || from == to || from.empty() || to.empty();
  }

  /// The ends of an edge stay apart if the reader's region is one of this many alike. 0: they join.
  std::size_t repeats_to_stay_apart(Index source, Index reader, Side side, std::size_t fan) const {
    if (fan == 1) return 0;
    const Record& from = records_[source];
    const Record& to = records_[reader];
    const std::string_view from_layer = DottedName(from.node(side)->module).layer();
    const std::string_view to_layer = DottedName(to.node(side)->module).layer();
    if (from_layer == to_layer) return to_layer.empty() && fan >= kWideFan ? kWideFan : 0;
    // Layers that came or went in a row are one change.
    const bool in_a_row =
        !from_layer.empty() && !from.node(opposite(side)) && from->kind == to->kind;
    return in_a_row ? 0 : 2;
  }

  /// Joins a removed node with whatever new node feeds its reader now.
  void join_successor(Index removed, const graph::Use& use) {
    const NodeId reader = context_.matching.nodes.base[use.node];
    if (reader == kNone) return;
    const graph::Model& head = context_[Side::Head];
    const Index added = record_at(Side::Head, head.producer_of(head.nodes[reader].input(use.slot)));
    // A replaced reader is joined by its edges, and its slots need not mean the same.
    const Index own = record_at(Side::Head, reader);
    if (added == kNone || (own != kNone && records_[own]->kind == Kind::ReplacedNode)) return;
    if (records_[added]->kind == Kind::AddedNode) join(removed, added);
  }

  void join_at_outputs(Index i) {
    const Record& record = records_[i];
    const auto meet = [&](std::string_view name, Index position) {
      join(at_output_.try_emplace({record.scope, name, position}, i).first->second, i);
    };
    if (record->port) meet(record->port->name, kNone);
    for (const diff::Endpoint& reader : record->read_by) {
      if (reader.kind != diff::Endpoint::Kind::Output) continue;
      meet(reader.name, kNone);
      // The outputs of a subgraph pair by position.
      if (!record.scope->path.empty()) meet({}, reader.index);
    }
  }

  void join_fans() {
    if (fan_edges_.empty()) return;
    // A region of nothing but rewired nodes has no signature, and belongs to what it reads.
    std::vector<Hash> signatures(records_.size());
    for (Index i = 0; i < records_.size(); ++i)
      signatures[sets_.root(i)] += signature_of(records_[i]);
    std::vector<bool> is_counted(records_.size());
    std::unordered_map<Hash, std::size_t> alike;
    for (FanEdge& edge : fan_edges_) {
      edge.reader = static_cast<Index>(sets_.root(edge.reader));
      if (!is_counted[edge.reader]) ++alike[signatures[edge.reader]];
      is_counted[edge.reader] = true;
    }
    for (const auto& [source, reader, repeats] : fan_edges_) {
      if (signatures[reader] == 0 || alike[signatures[reader]] < repeats) join(source, reader);
    }
  }

  const Records& records_;
  const Context& context_;
  DisjointSets sets_;
  Sides<std::unordered_map<NodeId, Index>> first_records_;  // a table would cost all nodes per call
  std::vector<FanEdge> fan_edges_;
  std::map<std::tuple<const Scope*, std::string_view, Index>, Index> at_output_;
};

}  // namespace

std::vector<Records> regions_of(const Records& records, const Context& context) {
  return Regions(records, context).find();
}

}  // namespace archdiff::findings
