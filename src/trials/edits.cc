#include "trials/edits.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "graph/tensor_data.h"
#include "precision/epsilon.h"
#include "precision/scheme.h"
#include "trials/namesakes.h"

namespace archdiff::trials {
namespace {

using diff::Kind;

class EditFinder {
 public:
  EditFinder(const Pair& pair, bool as_shipped) : pair_(pair), edits_{.as_shipped = as_shipped} {
    for (const Side side : kSides) edits_.nodes[side].resize(pair[side].nodes.size());
  }

  Edits find() && {
    for (const diff::Change& record : pair_.diff.changes) visit(record);
    marked_ = nullptr;
    mark_misplaced();
    for (const Side side : kSides) raise_owners(side);
    return std::move(edits_);
  }

 private:
  void mark(Side side, NodeId node, Edit edit) {
    if (node == kNone) return;
    edits_.nodes[side][node] = std::max(edits_.nodes[side][node], edit);
    if (marked_ != nullptr) (*marked_)[side].push_back(node);
  }

  void mark_where(Edit edit, auto applies) {
    for (const Side side : kSides) {
      for (NodeId node = 0; node < pair_[side].nodes.size(); ++node) {
        if (applies(side, node)) mark(side, node, edit);
      }
    }
  }

  void visit(const diff::Change& record) {
    for (const diff::Change& inner : record.changes) visit(inner);
    marked_ = &edits_.nodes_of_record[&record];
    if (record.tensor && !record.tensor->pairs.empty()) {
      for (const std::uint32_t number : record.tensor->pairs)
        visit_tensors(record, pair_.diff.tensors[number]);
    } else if (record.kind == Kind::OpsetChange) {
      mark_where(Edit::Slight, [&](Side side, NodeId node) {
        return std::ranges::contains(record.moved_ops, pair_[side].op_of(node).type);
      });
    } else if (record.function) {
      const graph::Op id{record.function->domain, record.function->name, record.function->overload};
      mark_where(Edit::Changed,
                 [&](Side side, NodeId node) { return pair_[side].op_of(node) == id; });
    } else if (record.base || record.head) {
      if (record.base) mark(Side::Base, record.base->id, Edit::Changed);
      if (record.head) mark(Side::Head, record.head->id, Edit::Changed);
    }
  }

  void visit_tensors(const diff::Change& record, const diff::TensorPair& tensors) {
    if (is_new_weight(pair_, record) && !edits_.as_shipped) return;
    // The last digits of a float32 need no trial.
    if (record.kind == Kind::WeightsChange && tensors.movement && tensors.movement->rounded &&
        precision::grain_of_tensor(pair_[Side::Head], tensors.values.head) ==
            precision::Grain::Exact)
      return;
    const Edit edit =
        precision::is_raised_epsilon(pair_.models, tensors.values) ? Edit::Slight : Edit::Changed;
    for (const Sides<NodeId> readers : tensors.readers) {
      for (const Side side : kSides) mark(side, readers[side], edit);
    }
  }

  void mark_misplaced() {
    std::unordered_map<ValueId, ValueId> namesake_of;
    for (const auto [base, head] : find_namesakes(pair_)) namesake_of.emplace(head, base);
    for (const diff::TensorPair& tensors : pair_.diff.tensors) {
      const auto namesake = namesake_of.find(tensors.values.head);
      if (namesake == namesake_of.end() || namesake->second == tensors.values.base) continue;
      for (const Sides<NodeId> readers : tensors.readers) {
        for (const Side side : kSides) mark(side, readers[side], Edit::Changed);
        edits_.misplaced = std::min(edits_.misplaced, tensors.values.head);
      }
    }
  }

  void raise_owners(Side side) {
    const graph::Model& model = pair_[side];
    std::vector<Edit> of_function(model.functions.size());
    std::vector<Edit>& edits = edits_.nodes[side];
    for (bool raised = true; std::exchange(raised, false);) {
      const auto raise = [&](Edit& edit, Edit to) {
        raised |= to > edit;
        edit = std::max(edit, to);
      };
      for (NodeId node = 0; node < edits.size(); ++node) {
        const graph::Graph& graph = model.graphs[model.nodes[node].graph];
        if (model.nodes[node].callee != kNone)
          raise(edits[node], of_function[model.nodes[node].callee]);
        if (graph.owner != kNone) raise(edits[graph.owner], edits[node]);
        if (graph.function != kNone) raise(of_function[graph.function], edits[node]);
      }
    }
  }

  const Pair& pair_;
  Edits edits_;
  NodeLists* marked_ = nullptr;  // of the record in hand
};

bool lies_near_change(const graph::Model& model, const std::vector<Edit>& edits, NodeId node,
                      int hops) {
  if (node == kNone) return false;
  if (edits[node] == Edit::Changed) return true;
  const auto is_near = [&](NodeId next) {
    return hops > 0 && lies_near_change(model, edits, next, hops - 1);
  };
  return std::ranges::any_of(model.nodes[node].inputs,
                             [&](ValueId input) { return is_near(model.producer_of(input)); }) ||
         std::ranges::any_of(model.nodes[node].outputs, [&](ValueId output) {
           return output != kNone &&
                  std::ranges::any_of(model.uses_of(output), is_near, &graph::Use::node);
         });
}

}  // namespace

bool Edits::any() const {
  return std::ranges::any_of(kSides, [&](Side side) {
    return std::ranges::any_of(nodes[side], [](Edit edit) { return edit != Edit::None; });
  });
}

bool is_new_weight(const Pair& pair, const diff::Change& record) {
  if (record.kind != Kind::WeightsChange) return false;
  const diff::TensorPair& tensors = pair.diff.tensors[record.tensor->pairs.front()];
  return !(tensors.movement && tensors.movement->rounded) &&
         !precision::is_quantization_parameter(pair[Side::Head], tensors.values.head);
}

bool holds_new_weight(const Pair& pair, const diff::Change& record) {
  return is_new_weight(pair, record) ||
         std::ranges::any_of(record.changes, [&](const diff::Change& inner) {
           return holds_new_weight(pair, inner);
         });
}

Edits find_edits(const Pair& pair, bool as_shipped) {
  return EditFinder(pair, as_shipped).find();
}

bool are_only_moved(const Pair& pair) {
  return std::ranges::all_of(pair.diff.changes, [&](const diff::Change& record) {
    if (!is_new_weight(pair, record)) return !holds_new_weight(pair, record);
    const graph::Tensor& now =
        pair.tensor(Side::Head, pair.diff.tensors[record.tensor->pairs.front()].values.head);
    return std::ranges::any_of(pair[Side::Base].tensors, [&](const graph::Tensor& was) {
      return same_type(was, now) && was.has_data() && same_values(was, now);
    });
  });
}

bool may_be_folded(const Pair& pair, const Edits& edits) {
  return std::ranges::all_of(pair.diff.changes, [&](const diff::Change& record) {
    return !holds_new_weight(pair, record) ||
           (record.changes.empty() && record.base && record.head &&
            (lies_near_change(pair[Side::Base], edits.nodes.base, record.base->id, 2) ||
             lies_near_change(pair[Side::Head], edits.nodes.head, record.head->id, 2)));
  });
}

}  // namespace archdiff::trials
