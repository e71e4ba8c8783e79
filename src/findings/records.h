#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "diff/change.h"
#include "diff/pair.h"
#include "diff/tensor_pair.h"
#include "findings/modules.h"
#include "graph/model.h"
#include "infer/symbolic_shapes.h"
#include "match/matching.h"
#include "report/report.h"

namespace archdiff::findings {

using diff::Field;
using report::Finding;
using report::Phrase;

/// The two models that the records are about, and what the passes look up in them.
struct Context : diff::Pair {
  Sides<Modules> modules;
  infer::SymbolicShapes shapes;
  std::unordered_set<graph::NodeId> rewired;  // of base
};

/// The graph that a record lies in.
struct Scope {
  Phrase path;                                  // empty for the main graph
  const diff::NodeRef* owner = nullptr;         // the outermost node that holds it
  std::string_view module;                      // of the innermost such node that has one
  const diff::FunctionRef* function = nullptr;  // whose body it is
};

/// A change record, and where it lies.
struct Record {
  const diff::Change* change = nullptr;
  const Scope* scope = nullptr;
  std::uint32_t position = 0;  // in the sub-model's changes: its own, or that of what holds it
  /// Of a replacement: the side whose node another finding accounts for.
  std::optional<Side> explained;

  const diff::Change* operator->() const { return change; }
  /// Null on a side that has none.
  const diff::NodeRef* node(Side side) const {
    const auto& ref = side == Side::Base ? change->base : change->head;
    return ref && explained != side ? &*ref : nullptr;
  }

  /// The side that it is shown on.
  Side side() const { return node(Side::Head) != nullptr ? Side::Head : Side::Base; }
  /// Null if the record has no such detail.
  const diff::Detail* detail(Field field) const {
    const auto found = std::ranges::find(change->details, field, &diff::Detail::field);
    return found == change->details.end() ? nullptr : &*found;
  }
  bool is_model_port() const {
    return change->kind == diff::Kind::InterfaceChange && change->port && scope->path.empty();
  }
};

using Records = std::vector<Record>;
using NodeRefs = std::vector<const diff::NodeRef*>;

/// Whether a node, or an output of a graph, reads something else.
bool is_rewire(const Record& record);

/// Whether a record adds, removes, replaces or rewires a node.
bool is_structural(const Record& record);

NodeRefs nodes_of(const Records& records, Side side);

/// The nodes that only `side` has, or has with another op.
NodeRefs edited_nodes(const Records& structural, Side side);

/// A hash of the ops that came and went. Summed over a region, it is the same for its repeats.
Hash signature_of(const Record& structural);

/// The records at every depth. `scopes` holds what they point to.
Records flatten(const std::vector<diff::Change>& changes, std::deque<Scope>& scopes);

/// Moves the records for which `wanted` holds out of `records`.
Records take(Records& records, auto wanted) {
  Records taken;
  std::erase_if(records, [&](const Record& record) {
    if (!wanted(record)) return false;
    taken.push_back(record);
    return true;
  });
  return taken;
}

diff::Severity worst_of(const Records& records);

/// A finding with the severity, the positions and the clues of `records`, and no words yet.
Finding finding_for(const Records& records, const Context& context);
Finding finding_for(const Records& records, std::vector<report::Clue> clues);

/// Of a record about a tensor that both sides have.
const diff::TensorPair& pair_of(const Record& record, const Context& context);

}  // namespace archdiff::findings
