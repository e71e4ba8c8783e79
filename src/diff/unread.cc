#include "diff/unread.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "diff/pair_by_key.h"

namespace archdiff::diff {
namespace {

using graph::ValueId;

class UnreadPairing {
 public:
  UnreadPairing(const MatchedModels& models, const std::vector<Ids>& graphs,
                Sides<std::vector<bool>> taken)
      : models_(models), taken_(std::move(taken)) {
    for (const Side side : kSides) {
      for (const Ids pair : graphs) collect(side, pair[side]);
    }
  }

  Unread run() && {
    if (unread_.base.empty() && unread_.head.empty()) return {};
    const auto name = [&](Side side, ValueId value) {
      return hash_bytes(models_[side].values[value].name);
    };
    const auto content = [&](Side side, ValueId value) {
      return content_key(*models_[side].constant(value));
    };
    pair_by([&](Side side, ValueId value) { return mix(name(side, value), content(side, value)); });
    pair_by(content);
    // An unread Constant node is nothing to report, so only initializers are paired by less.
    for (const Side side : kSides) {
      std::erase_if(unread_[side],
                    [&](ValueId value) { return !models_[side].values[value].is_initializer; });
    }
    drop_surviving();
    pair_by(name);
    pair_by([&](Side side, ValueId value) { return shape_key(*models_[side].constant(value)); });
    for (const Side side : kSides) {
      for (const ValueId value : unread_[side])
        result_.records.push_back(came_or_went(side, value));
    }
    return std::move(result_);
  }

 private:
  void collect(Side side, graph::GraphId id) {
    const graph::Model& model = models_[side];
    std::set<ValueId> outputs;
    for (const graph::Port& port : model.graphs[id].outputs) outputs.insert(port.value);
    for (const ValueId value : model.graphs[id].constants) {
      if (!taken_[side][value] && model.uses_of(value).empty() && !outputs.contains(value))
        unread_[side].push_back(value);
    }
  }

  template <typename Key>
  void pair_by(Key key) {
    std::ranges::copy(pair_by_key(unread_, key), std::back_inserter(result_.pairs));
  }

  /// A tensor that the other side has as often, read or not, neither came nor went.
  void drop_surviving() {
    std::map<Hash, Sides<std::size_t>> counts;
    for (const Side side : kSides) {
      for (const graph::Tensor& tensor : models_[side].tensors) ++counts[content_key(tensor)][side];
    }
    for (const Side side : kSides) {
      std::erase_if(unread_[side], [&](ValueId value) {
        Sides<std::size_t>& count = counts[content_key(*models_[side].constant(value))];
        if (count[side] <= count[opposite(side)]) return true;
        --count[side];
        return false;
      });
    }
  }

  PlacedChange came_or_went(Side side, ValueId id) const {
    const graph::Value& value = models_[side].values[id];
    const graph::Tensor& tensor = *models_[side].constant(id);
    Change change{
        .kind = Kind::InitializerChange, .severity = Severity::Minor, .details = {{Field::Type}}};
    change.tensor = TensorRef{.type = to_string(type_of(tensor)), .is_weight = tensor.is_weight};
    change.tensor->name[side] = value.name;
    change.details.front().value[side] = type_of(tensor);
    return {side == Side::Head ? value.graph : models_.matching.graphs.base[value.graph],
            std::move(change)};
  }

  const MatchedModels& models_;
  Sides<std::vector<bool>> taken_;
  ValueLists unread_;
  Unread result_;
};

}  // namespace

Unread pair_unread(const MatchedModels& models, const std::vector<Ids>& graphs,
                   Sides<std::vector<bool>> taken) {
  return UnreadPairing(models, graphs, std::move(taken)).run();
}

}  // namespace archdiff::diff
