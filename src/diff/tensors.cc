#include "diff/tensors.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "diff/describe.h"
#include "diff/unread.h"
#include "graph/tensor_data.h"
#include "support/parallel.h"

namespace archdiff::diff {
namespace {

using graph::Tensor;

bool same_type(const Tensor& base, const Tensor& head) {
  return base.type == head.type && base.dims == head.dims;
}

Movement movement_between(const Tensor& base, const Tensor& head) {
  const graph::Distance moved = distance(base, head);
  return {head.elements, std::min(moved.differing, head.elements), moved.non_finite, moved.max_abs,
          moved.relative};
}

}  // namespace

const Tensor& TensorPairs::tensor(Side side, graph::ValueId value) const {
  return models_[side].tensors[models_[side].values[value].tensor];
}

bool TensorPairs::are_weights(const Entry& entry) const {
  return tensor(Side::Base, entry.values.base).is_weight &&
         tensor(Side::Head, entry.values.head).is_weight;
}

void TensorPairs::add(Ids values, Ids readers) {
  std::uint32_t number = first_entry_of_[values.head];
  if (number == kNone) {
    number = static_cast<std::uint32_t>(entries_.size());
    first_entry_of_[values.head] = number;
  } else if (entries_[number].values.base != values.base) {
    number =
        further_entries_.try_emplace({values.base, values.head}, entries_.size()).first->second;
  }
  if (number == entries_.size()) entries_.push_back({values, readers});
  ++entries_[number].readers;
}

void TensorPairs::compare_values() {
  parallel_for(entries_.size(), models_.options.threads, [&](std::size_t number) {
    Entry& entry = entries_[number];
    const Tensor& base = tensor(Side::Base, entry.values.base);
    const Tensor& head = tensor(Side::Head, entry.values.head);
    const bool ignored = are_weights(entry) && models_.options.ignore_weights;
    if (ignored || !same_type(base, head) || !base.has_data() || !head.has_data()) return;
    entry.same_values = same_values(base, head);
  });
}

// A weight with several partners continues in the one most like it. The others gained or lost it.
void TensorPairs::find_sharing() {
  const auto likeness = [&](const Entry* entry) {
    const auto [base, head] = entry->values;
    return std::tuple(same_type(tensor(Side::Base, base), tensor(Side::Head, head)),
                      entry->same_values,
                      models_.base.values[base].name == models_.head.values[head].name);
  };
  for (const Side side : kSides) {
    std::vector<const Entry*> continuation(models_[side].values.size());
    for (const Entry& entry : entries_) {
      const Entry*& best = continuation[entry.values[side]];
      if (are_weights(entry) && (best == nullptr || likeness(&entry) > likeness(best)))
        best = &entry;
    }
    for (Entry& entry : entries_) {
      const Entry* best = continuation[entry.values[side]];
      if (are_weights(entry) && best != &entry) entry.shared[side] = true;
    }
  }
}

void TensorPairs::measure_movement() {
  parallel_for(entries_.size(), models_.options.threads, [&](std::size_t number) {
    Entry& entry = entries_[number];
    if (entry.same_values || !are_weights(entry) || entry.shared.base || entry.shared.head) return;
    entry.movement = movement_between(tensor(Side::Base, entry.values.base),
                                      tensor(Side::Head, entry.values.head));
  });
}

std::vector<Detail> TensorPairs::details_of(const Entry& entry) const {
  const Tensor& base = tensor(Side::Base, entry.values.base);
  const Tensor& head = tensor(Side::Head, entry.values.head);
  std::vector<Detail> details;
  if (!same_type(base, head))
    details.push_back({"type", to_string(type_of(base)), to_string(type_of(head))});
  if (!are_weights(entry) && (!same_type(base, head) || !entry.same_values)) {
    const auto text = [](const Tensor& one) {
      return one.is_weight && one.fingerprint == 0 ? "weight" : format_values(one);
    };
    Detail values{"value", text(base), text(head)};
    if (values.base != values.head || details.empty()) details.push_back(std::move(values));
  }
  Detail sharing{"shared with"};
  for (const Side side : kSides) {
    if (entry.shared[side]) on_side(sharing, side) = models_[side].values[entry.values[side]].name;
  }
  if (sharing.base || sharing.head) details.push_back(std::move(sharing));
  compare_unknown_fields(base.unknown_fields, head.unknown_fields, details);
  return details;
}

Change TensorPairs::record_of(const Entry& entry, std::vector<Detail> details) const {
  const Kind kind = details.empty() ? Kind::WeightsChange : Kind::InitializerChange;
  Change change = node_record(models_, kind, Severity::Minor, entry.first_readers);
  change.details = std::move(details);
  change.tensor = TensorRef{.name = {models_.base.values[entry.values.base].name,
                                     models_.head.values[entry.values.head].name},
                            .type = to_string(type_of(tensor(Side::Head, entry.values.head))),
                            .is_weight = are_weights(entry),
                            .readers = entry.readers,
                            .movement = entry.movement};
  return change;
}

std::vector<PlacedChange> TensorPairs::compare(const std::vector<Ids>& graphs) {
  Sides<std::vector<bool>> paired{std::vector<bool>(models_.base.values.size()),
                                  std::vector<bool>(models_.head.values.size())};
  for (const Entry& entry : entries_) {
    for (const Side side : kSides) paired[side][entry.values[side]] = true;
  }
  Unread unread = pair_unread(models_, graphs, std::move(paired));
  for (const Ids values : unread.pairs) entries_.push_back({values, {kNone, kNone}});
  compare_values();
  find_sharing();
  measure_movement();

  std::vector<PlacedChange> records = std::move(unread.records);
  // One edit of a small constant is one record, whether or not its readers share it on each side.
  Sides<std::map<std::pair<graph::ValueId, Hash>, std::size_t>> record_of_edit;
  for (const Entry& entry : entries_) {
    std::vector<Detail> details = details_of(entry);
    if (details.empty() && entry.same_values) continue;
    std::size_t number = records.size();
    for (const Side side : kSides) {
      if (are_weights(entry)) break;
      const Hash became = content_key(tensor(opposite(side), entry.values[opposite(side)]));
      number = std::min(
          number,
          record_of_edit[side].try_emplace({entry.values[side], became}, number).first->second);
    }
    if (number < records.size() && records[number].change.details == details) {
      records[number].change.tensor->readers += entry.readers;
    } else {
      records.push_back(
          {models_.head.values[entry.values.head].graph, record_of(entry, std::move(details))});
    }
  }
  return records;
}

}  // namespace archdiff::diff
