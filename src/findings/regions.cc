#include "findings/regions.h"

#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "support/hash.h"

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
      : records_(records), context_(context), parent_(records.size()) {
    std::ranges::iota(parent_, 0U);
    for (const Side side : kSides) {
      record_at_[side].assign(context[side].nodes.size(), kNone);
      for (Index i = 0; i < records.size(); ++i) {
        const diff::NodeRef* node = records[i].node(side);
        if (!node) continue;
        Index& known = record_at_[side][node->id];
        known == kNone ? void(known = i) : join(known, i);
      }
    }
  }

  std::vector<Records> find() && {
    for (Index i = 0; i < records_.size(); ++i) {
      for (const Side side : kSides) follow_readers(i, side);
      join_at_outputs(i);
    }
    join_fans();
    std::vector<Index> region_of(records_.size(), kNone);
    std::vector<Records> regions;
    for (Index i = 0; i < records_.size(); ++i) {
      Index& region = region_of[root(i)];
      if (region == kNone) {
        region = static_cast<Index>(regions.size());
        regions.emplace_back();
      }
      regions[region].push_back(records_[i]);
    }
    return regions;
  }

 private:
  struct FanEdge {
    Index source = 0;
    Index reader = 0;
    std::size_t repeats = 0;  // this many alike regions keep the reader apart
  };

  Index root(Index i) {
    while (parent_[i] != i) i = parent_[i] = parent_[parent_[i]];
    return i;
  }

  void join(Index first, Index second) {
    if (records_[first].scope == records_[second].scope) parent_[root(second)] = root(first);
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
        const Index reader = record_at_[side][use.node];
        if (reader == kNone || !may_join(records_[source], records_[reader], side)) continue;
        const std::size_t repeats = repeats_to_part(source, reader, side, uses.size());
        repeats == 0 ? join(source, reader) : fan_edges_.push_back({source, reader, repeats});
      }
    }
  }

  bool may_join(const Record& source, const Record& reader, Side side) const {
    // The matcher may pair a Concat at one end of base with one at the other end of head.
    const auto has_moved = [&](const Record& record) {
      return record->kind == Kind::ChangedConnectivity &&
             record->base->module != record->head->module &&
             context_[Side::Base].traits_of(record->base->id).has(graph::Trait::Plumbing);
    };
    if (side == Side::Base && (has_moved(source) || has_moved(reader))) return false;
    // A rewired node is where one edit ends. What reads it in another module is another edit.
    const std::string& from = source.node(side)->module;
    const std::string& to = reader.node(side)->module;
    return source->kind != Kind::ChangedConnectivity || from == to || from.empty() || to.empty();
  }

  /// How many alike regions it takes to keep the ends of an edge apart. 0: nothing does.
  std::size_t repeats_to_part(Index source, Index reader, Side side, std::size_t fan) const {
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
    const std::vector<graph::ValueId>& inputs = head.nodes[reader].inputs;
    if (use.slot >= inputs.size() || inputs[use.slot] == kNone) return;
    const NodeId producer = head.values[inputs[use.slot]].producer;
    const Index added = producer == kNone ? kNone : record_at_.head[producer];
    // A replaced reader is joined by its edges, and its slots need not mean the same.
    const Index own = record_at_.head[reader];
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
    for (Index i = 0; i < records_.size(); ++i) {
      if (records_[i]->kind == Kind::ChangedConnectivity) continue;
      for (const Side side : kSides) {
        const diff::NodeRef* node = records_[i].node(side);
        if (node) signatures[root(i)] += mix(hash_bytes(node->op), side == Side::Head ? 1 : 0);
      }
    }
    std::vector<bool> is_counted(records_.size());
    std::unordered_map<Hash, std::size_t> alike;
    for (FanEdge& edge : fan_edges_) {
      edge.reader = root(edge.reader);
      if (!is_counted[edge.reader]) ++alike[signatures[edge.reader]];
      is_counted[edge.reader] = true;
    }
    for (const auto& [source, reader, repeats] : fan_edges_) {
      if (signatures[reader] == 0 || alike[signatures[reader]] < repeats) join(source, reader);
    }
  }

  const Records& records_;
  const Context& context_;
  std::vector<Index> parent_;
  Sides<std::vector<Index>> record_at_;  // by node
  std::vector<FanEdge> fan_edges_;
  std::map<std::tuple<const Scope*, std::string_view, Index>, Index> at_output_;
};

}  // namespace

bool is_structural(const Record& record) {
  return record->kind == Kind::AddedNode || record->kind == Kind::RemovedNode ||
         record->kind == Kind::ReplacedNode || record->kind == Kind::ChangedConnectivity;
}

std::vector<Records> regions_of(const Records& records, const Context& context) {
  if (records.empty()) return {};
  return Regions(records, context).find();
}

}  // namespace archdiff::findings
