#include "diff/tensors.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "diff/describe.h"
#include "diff/pair_by_key.h"
#include "diff/quantized_pairs.h"
#include "diff/unread.h"
#include "graph/tensor_data.h"
#include "precision/converted_distance.h"
#include "precision/quantization.h"
#include "support/parallel.h"

namespace archdiff::diff {

using graph::Tensor;

const Tensor& TensorPairs::tensor(Side side, graph::ValueId value) const {
  return models_[side].tensor_of(value);
}

std::string TensorPairs::name_of(const TensorPair& pair, Side side) const {
  return std::string(models_[side].values[pair.values[side]].name);
}

bool TensorPairs::are_weights(const TensorPair& pair) const {
  return tensor(Side::Base, pair.values.base).is_weight &&
         tensor(Side::Head, pair.values.head).is_weight;
}

void TensorPairs::add(Ids values, Ids readers) {
  std::uint32_t number = first_pair_of_[values.head];
  if (number == kNone) {
    number = static_cast<std::uint32_t>(pairs_.size());
    first_pair_of_[values.head] = number;
  } else if (pairs_[number].values.base != values.base) {
    number = further_pairs_.try_emplace({values.base, values.head}, pairs_.size()).first->second;
  }
  if (number == pairs_.size()) pairs_.push_back({values});
  pairs_[number].readers.push_back(readers);
}

void TensorPairs::compare_values() {
  parallel_for(pairs_.size(), models_.options.threads, [&](std::size_t number) {
    TensorPair& pair = pairs_[number];
    const Tensor& base = tensor(Side::Base, pair.values.base);
    const Tensor& head = tensor(Side::Head, pair.values.head);
    const bool ignored = are_weights(pair) && models_.options.ignore_weights;
    if (ignored || !base.has_data() || !head.has_data()) return;
    const bool alike = same_type(base, head) && pair.basis == TensorPair::Basis::Place;
    if (alike && same_values(base, head)) {
      pair.compared = true;
      return;
    }
    const bool is_quantized = std::ranges::any_of(kSides, [&](Side side) {
      return precision::quantization_of(models_[side], pair.values[side]).has_value();
    });
    const bool is_in_code = std::ranges::any_of(kSides, [&](Side side) {
      return !precision::decoders_of(models_[side], pair.values[side]).empty();
    });
    if ((base.type != head.type || is_quantized) && !is_in_code) {
      pair.movement = precision::converted_distance(models_[Side::Base], pair.values.base,
                                                    models_[Side::Head], pair.values.head);
      pair.is_converted = pair.movement.has_value();
    }
    pair.compared = alike || pair.is_converted;
    pair.same_values = !alike && (!pair.is_converted || pair.movement->rounded);
  });
}

// A weight with several partners continues in the one most like it. The others gained or lost it.
void TensorPairs::find_sharing() {
  const auto likeness = [&](const TensorPair* pair) {
    const auto [base, head] = pair->values;
    return std::tuple(
        same_type(tensor(Side::Base, base), tensor(Side::Head, head)), pair->same_values,
        models_[Side::Base].values[base].name == models_[Side::Head].values[head].name);
  };
  for (const Side side : kSides) {
    std::vector<const TensorPair*> continuation(models_[side].values.size());
    for (const TensorPair& pair : pairs_) {
      const TensorPair*& best = continuation[pair.values[side]];
      if (are_weights(pair) && (best == nullptr || likeness(&pair) > likeness(best))) best = &pair;
    }
    for (TensorPair& pair : pairs_) {
      const TensorPair* best = continuation[pair.values[side]];
      if (are_weights(pair) && best != &pair) pair.shared[side] = true;
    }
  }
}

void TensorPairs::measure_movement() {
  parallel_for(pairs_.size(), models_.options.threads, [&](std::size_t number) {
    TensorPair& pair = pairs_[number];
    if (pair.shared.base || pair.shared.head) {
      pair.movement.reset();
    } else if (!pair.same_values && !pair.movement) {
      pair.movement =
          distance(tensor(Side::Base, pair.values.base), tensor(Side::Head, pair.values.head));
    }
  });
}

std::vector<Detail> TensorPairs::details_of(const TensorPair& pair) const {
  const Tensor& base = tensor(Side::Base, pair.values.base);
  const Tensor& head = tensor(Side::Head, pair.values.head);
  std::vector<Detail> details;
  if (pair.basis != TensorPair::Basis::Place) return details;
  if (!same_type(base, head)) details.push_back({Field::Type, {type_of(base), type_of(head)}});
  if (!are_weights(pair) && (!same_type(base, head) || !pair.same_values)) {
    const auto text = [](const Tensor& one) {
      return one.is_weight && one.fingerprint == 0 ? "weight" : format_values(one);
    };
    Detail values{Field::Value, {text(base), text(head)}};
    if (values.value.base != values.value.head || details.empty())
      details.push_back(std::move(values));
  }
  Detail sharing{Field::SharedWith};
  for (const Side side : kSides) {
    if (pair.shared[side]) sharing.value[side] = name_of(pair, side);
  }
  if (pair.shared.base || pair.shared.head) details.push_back(std::move(sharing));
  compare_unknown_fields(base.unknown_fields, head.unknown_fields, details);
  return details;
}

Change TensorPairs::record_of(const TensorPair& pair, std::vector<Detail> details) const {
  const Kind kind = details.empty() ? Kind::WeightsChange : Kind::InitializerChange;
  Change change = node_record(models_, kind, Severity::Minor,
                              pair.readers.empty() ? Ids{kNone, kNone} : pair.readers.front());
  change.details = std::move(details);
  change.tensor = TensorRef{.name = {name_of(pair, Side::Base), name_of(pair, Side::Head)},
                            .type = to_string(type_of(tensor(Side::Head, pair.values.head))),
                            .is_weight = are_weights(pair),

                            .movement = kind == Kind::WeightsChange ? pair.movement : std::nullopt};
  return change;
}

std::vector<PlacedChange> TensorPairs::compare(const std::vector<Ids>& graphs) {
  Sides<std::vector<bool>> paired{std::vector<bool>(models_[Side::Base].values.size()),
                                  std::vector<bool>(models_[Side::Head].values.size())};
  for (const TensorPair& pair : pairs_) {
    for (const Side side : kSides) paired[side][pair.values[side]] = true;
  }
  std::ranges::move(pair_quantized(models_, paired), std::back_inserter(pairs_));
  Unread unread = pair_unread(models_, graphs, std::move(paired));
  for (const Ids values : unread.pairs) pairs_.push_back({values});
  compare_values();
  find_sharing();
  measure_movement();

  std::vector<PlacedChange> records = std::move(unread.records);
  // One edit of a small constant is one record, whether or not its readers share it on each side.
  Sides<std::map<std::pair<graph::ValueId, Hash>, std::size_t>> record_of_edit;
  for (const TensorPair& pair : pairs_) {
    const std::vector<Detail> details = details_of(pair);
    if (details.empty() && pair.same_values) continue;
    const auto add = [&](std::size_t number, const std::vector<Detail>& own) {
      if (number == records.size() || records[number].change.details != own) {
        number = records.size();
        records.push_back(
            {models_[Side::Head].values[pair.values.head].graph, record_of(pair, own)});
      }
      TensorRef& covered = *records[number].change.tensor;
      covered.readers += static_cast<std::uint32_t>(pair.readers.size());
      covered.pairs.push_back(static_cast<std::uint32_t>(&pair - pairs_.data()));
    };
    if (are_weights(pair)) {
      add(records.size(), details);
      // A new type and new values are two changes.
      if (!details.empty() && pair.is_converted && pair.movement && !pair.same_values)
        add(records.size(), {});
      continue;
    }
    std::size_t number = records.size();
    for (const Side side : kSides) {
      const Hash became = content_key(tensor(opposite(side), pair.values[opposite(side)]));
      number = std::min(
          number,
          record_of_edit[side].try_emplace({pair.values[side], became}, number).first->second);
    }
    add(number, details);
  }
  return records;
}

std::vector<TensorPair> TensorPairs::pairs() && {
  const auto name = [&](Side side, graph::ValueId value) {
    return models_[side].values[value].name;
  };
  Sides<std::vector<bool>> taken{std::vector<bool>(models_[Side::Base].values.size()),
                                 std::vector<bool>(models_[Side::Head].values.size())};
  const auto make_primary = [&](auto wanted) {
    for (TensorPair& pair : pairs_) {
      const auto [base, head] = pair.values;
      if (taken.base[base] || taken.head[head] || !wanted(pair)) continue;
      pair.is_primary = taken.base[base] = taken.head[head] = true;
    }
  };
  make_primary([&](const TensorPair& pair) {
    return name(Side::Base, pair.values.base) == name(Side::Head, pair.values.head);
  });
  make_primary([](const TensorPair& pair) { return pair.compared && pair.same_values; });
  make_primary([](const TensorPair& /*pair*/) { return true; });

  ValueLists left;
  for (const Side side : kSides) {
    for (graph::ValueId value = 0; value < taken[side].size(); ++value) {
      if (!taken[side][value] && models_[side].values[value].tensor != kNone)
        left[side].push_back(value);
    }
  }
  const auto pair_by = [&](TensorPair::Basis basis, auto key) {
    for (const Ids values : pair_by_key(left, key))
      pairs_.push_back({.values = values, .basis = basis, .is_primary = true});
  };
  using enum TensorPair::Basis;
  pair_by(Values,
          [&](Side side, graph::ValueId value) { return content_key(tensor(side, value)); });
  pair_by(Name, [&](Side side, graph::ValueId value) { return hash_bytes(name(side, value)); });
  pair_by(Shape, [&](Side side, graph::ValueId value) { return shape_key(tensor(side, value)); });
  return std::move(pairs_);
}

}  // namespace archdiff::diff
