#include "trials/edits.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "graph/quantization.h"
#include "graph/tensor_data.h"
#include "trials/namesakes.h"

namespace archdiff::trials {
namespace {

using diff::Kind;
using graph::DataType;

double loss_of(DataType type, unsigned bits) {
  if (bits == 0 || bits >= 32) return 0;
  if (bits == 16) return type == DataType::Bfloat16 ? 0.1 : 0.02;
  return bits == 8 ? 0.2 : 0.5;
}

double loss_of_float(DataType type) {
  return is_floating(type) ? loss_of(type, bit_width(type)) : 0;
}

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

  Edit lossy_if(double loss) {
    edits_.loss = std::max(edits_.loss, loss);
    return loss > 0 ? Edit::Lossy : Edit::Changed;
  }

  void visit(const diff::Change& record) {
    for (const diff::Change& inner : record.changes) visit(inner);
    marked_ = &edits_.nodes_of_record[&record];
    if (record.tensor && !record.tensor->pairs.empty()) {
      for (const std::uint32_t number : record.tensor->pairs)
        visit_tensors(record, pair_.diff.tensors[number]);
    } else if (record.kind == Kind::OpsetChange) {
      mark_where(Edit::Redefined, [&](Side side, NodeId node) {
        return std::ranges::contains(record.moved_ops, pair_[side].op_of(node).type);
      });
    } else if (record.function) {
      const graph::Op id{record.function->domain, record.function->name, record.function->overload};
      mark_where(Edit::Changed,
                 [&](Side side, NodeId node) { return pair_[side].op_of(node) == id; });
    } else if (record.base || record.head) {
      const Edit edit = record.changes.empty() ? lossy_if(loss_of_nodes(record)) : Edit::Changed;
      if (record.base) mark(Side::Base, record.base->id, edit);
      if (record.head) mark(Side::Head, record.head->id, edit);
    }
  }

  /// A quantized op or a cast to a narrow type that came or went.
  double loss_of_nodes(const diff::Change& record) const {
    double loss = 0;
    for (const Side side : kSides) {
      const auto& ref = side == Side::Base ? record.base : record.head;
      if (!ref || record.kind == Kind::ChangedConnectivity) continue;
      const graph::Node& node = pair_[side].nodes[ref->id];
      const graph::OpTraits& traits = pair_[side].traits_of(ref->id);
      if (record.details.size() == 1 && record.details.front().name == traits.precision &&
          !traits.precision.empty())
        loss = std::max(loss, loss_of(DataType::Int8, 8));
      if (traits.has(graph::Trait::Converts))
        loss = std::max(loss, loss_of_float(static_cast<DataType>(node.int_attribute("to", 0))));
      if (record.kind == Kind::ChangedAttrs || !traits.has(graph::Trait::Quantized)) continue;
      loss = std::max(loss, loss_of(DataType::Int8, 8));
      for (const ValueId input : node.inputs) {
        if (pair_[side].constant(input) != nullptr)
          loss = std::max(loss, loss_of_tensor(side, input));
      }
    }
    return loss;
  }

  double loss_of_tensor(Side side, ValueId value) const {
    const DataType type = pair_.tensor(side, value).type;
    const auto quantization = quantization_of(pair_[side], value);
    return quantization ? loss_of(type, quantization->bits) : loss_of_float(type);
  }

  void visit_tensors(const diff::Change& record, const diff::TensorPair& tensors) {
    if (is_new_weight(pair_, record) && !edits_.as_shipped) return;
    const auto [base, head] = tensors.values;
    const bool is_retyped =
        pair_.tensor(Side::Base, base).type != pair_.tensor(Side::Head, head).type &&
        same_shape(pair_.tensor(Side::Base, base), pair_.tensor(Side::Head, head));
    const bool is_rounded = tensors.movement && tensors.movement->rounded;
    double loss = 0;
    if (is_rounded || (is_retyped && (!tensors.compared || record.tensor->is_weight))) {
      loss = std::max(loss_of_tensor(Side::Base, base), loss_of_tensor(Side::Head, head));
      if (loss == 0 && record.kind == Kind::WeightsChange) return;
    } else if (is_calibration(tensors)) {
      loss = loss_of(DataType::Int8, 8);
    }
    for (const Sides<NodeId> readers : tensors.readers) {
      for (const Side side : kSides) mark(side, readers[side], lossy_if(loss));
    }
  }

  /// A scale or a zero point, unless its integers are constants that stayed as they were.
  bool is_calibration(const diff::TensorPair& tensors) const {
    if (!is_quantization_parameter(pair_[Side::Head], tensors.values.head)) return false;
    return std::ranges::none_of(pair_.diff.tensors, [&](const diff::TensorPair& other) {
      if (other.movement || !other.compared || other.readers != tensors.readers) return false;
      const auto quantization = quantization_of(pair_[Side::Head], other.values.head);
      return quantization && (quantization->scale == tensors.values.head ||
                              quantization->zero_point == tensors.values.head);
    });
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
         !is_quantization_parameter(pair[Side::Head], tensors.values.head);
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
