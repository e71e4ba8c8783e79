#include <algorithm>
#include <unordered_map>

#include "metrics/causes.h"
#include "support/hash.h"

namespace archdiff::metrics {
namespace {

using graph::kNone;
using graph::TensorId;

/// Pairs by ever weaker evidence. A wrong pair costs no more than a less apt name in a cause.
class TensorPairing {
 public:
  TensorPairing(Models models, const match::Matching& matching) : models_(models) {
    for (const Side side : kSides) {
      entries_[side].resize(models[side]->tensors.size());
      for (graph::ValueId value = 0; value < models[side]->values.size(); ++value) {
        const TensorId tensor = models[side]->values[value].tensor;
        if (tensor != kNone) entries_[side][tensor].value = value;
      }
    }
    find_places(matching);
    pair_places([&](Sides<TensorId> ids) {
      return name(Side::Base, ids.base) == name(Side::Head, ids.head);
    });
    pair_places([&](Sides<TensorId> ids) {
      return tensor(Side::Base, ids.base).fingerprint == tensor(Side::Head, ids.head).fingerprint;
    });
    pair_places([](Sides<TensorId> /*ids*/) { return true; });
    pair_by([&](Side side, TensorId id) {
      return mix(shape_key(tensor(side, id)), tensor(side, id).fingerprint);
    });
    pair_by([&](Side side, TensorId id) { return hash_bytes(name(side, id)); });
    pair_by([&](Side side, TensorId id) { return shape_key(tensor(side, id)); });
  }

  std::vector<TensorPair> pairs() const {
    std::vector<TensorPair> pairs;
    for (const Side side : kSides) {
      for (TensorId id = 0; id < entries_[side].size(); ++id) {
        const Entry& entry = entries_[side][id];
        if (side == Side::Head && entry.partner != kNone) continue;
        TensorPair& pair = pairs.emplace_back();
        pair.ids[side] = id;
        pair.values[side] = entry.value;
        if (entry.partner == kNone) {
          pair.instead = entry.instead;
        } else {
          pair.ids.head = entry.partner;
          pair.values.head = entries_.head[entry.partner].value;
        }
      }
    }
    return pairs;
  }

 private:
  struct Entry {
    graph::ValueId value = kNone;
    TensorId partner = kNone;
    graph::ValueId instead = kNone;
  };

  const graph::Tensor& tensor(Side side, TensorId id) const { return models_[side]->tensors[id]; }

  std::string_view name(Side side, TensorId id) const {
    const graph::ValueId value = entries_[side][id].value;
    return value == kNone ? std::string_view() : models_[side]->values[value].name;
  }

  /// The tensors that matched nodes read in the same slot.
  void find_places(const match::Matching& matching) {
    for (graph::NodeId node = 0; node < models_.base->nodes.size(); ++node) {
      if (matching.nodes.base[node] == kNone) continue;
      const auto& base = models_.base->nodes[node].inputs;
      const auto& head = models_.head->nodes[matching.nodes.base[node]].inputs;
      for (std::size_t slot = 0; slot < std::min(base.size(), head.size()); ++slot) {
        if (base[slot] == kNone || head[slot] == kNone) continue;
        const Sides ids{models_.base->values[base[slot]].tensor,
                        models_.head->values[head[slot]].tensor};
        if (ids.base == kNone || ids.head == kNone) continue;
        places_.push_back(ids);
        entries_.base[ids.base].instead = head[slot];
        entries_.head[ids.head].instead = base[slot];
      }
    }
  }

  void link(Sides<TensorId> ids) {
    for (const Side side : kSides) entries_[side][ids[side]].partner = ids[opposite(side)];
  }

  void pair_places(auto agree) {
    for (const Sides<TensorId> ids : places_) {
      const bool open =
          entries_.base[ids.base].partner == kNone && entries_.head[ids.head].partner == kNone;
      if (open && agree(ids)) link(ids);
    }
  }

  void pair_by(auto key) {
    std::unordered_map<Hash, std::vector<TensorId>> waiting;
    for (auto id = static_cast<TensorId>(entries_.base.size()); id-- > 0;) {
      if (entries_.base[id].partner == kNone) waiting[key(Side::Base, id)].push_back(id);
    }
    for (TensorId id = 0; id < entries_.head.size(); ++id) {
      if (entries_.head[id].partner != kNone) continue;
      const auto found = waiting.find(key(Side::Head, id));
      if (found == waiting.end() || found->second.empty()) continue;
      link({found->second.back(), id});
      found->second.pop_back();
    }
  }

  Models models_;
  Sides<std::vector<Entry>> entries_;  // by tensor
  std::vector<Sides<TensorId>> places_;
};

}  // namespace

std::vector<TensorPair> pair_tensors(Models models, const match::Matching& matching) {
  return TensorPairing(models, matching).pairs();
}

}  // namespace archdiff::metrics
