#include "metrics/causes.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>
#include <tuple>

#include <fmt/format.h>

#include "graph/tensor_data.h"
#include "support/checked.h"
#include "support/text.h"

namespace archdiff::metrics {
namespace {

using graph::kNone;
using Kind = Cause::Kind;

constexpr std::size_t kMostCauses = 3;
/// Causes are listed until they make up this much of all that moved.
constexpr double kMost = 0.8;
constexpr std::size_t kMaxNameBytes = 200;
/// Beyond this, only the cheap grouping by op is tried.
constexpr std::size_t kMostItems = 20'000;

/// A tensor or a node whose amount differs between the sides.
struct Item {
  Kind kind = Kind::Tensor;  // what `path` names
  std::string path;
  std::string module;  // for a tensor, these two are of its reader
  std::string op;
  std::string retyped;
  Sides<std::uint64_t> amount;
};

/// Gives the cause that an item belongs to, without its amount.
using Grouping = Cause (*)(const Item&);

bool is_number(std::string_view part) {
  return !part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
}

Cause by_op(const Item& item) {
  return {.kind = Kind::Op, .name = item.op};
}

Cause at_path(const Item& item, std::string path) {
  if (path.empty()) return by_op(item);
  return {
      .kind = item.kind, .name = std::move(path), .op = item.kind == Kind::Module ? item.op : ""};
}

Cause by_name(const Item& item) {
  return at_path(item, item.path);
}

Cause by_type(const Item& item) {
  return item.retyped.empty() ? by_name(item) : Cause{.kind = Kind::Type, .name = item.retyped};
}

/// "layers.3.mlp.up" belongs to "layers.3", and so does a "val_12" that it reads.
Cause by_layer(const Item& item) {
  for (const std::string* path : {&item.path, &item.module}) {
    for (const std::string_view part : split(*path, '.')) {
      if (is_number(part))
        return {.kind = Kind::Module, .name = {path->data(), part.data() + part.size()}};
    }
  }
  return by_name(item);
}

/// "layers.3.mlp.up" belongs to "layers.*.mlp.up".
Cause by_role(const Item& item) {
  std::string pattern;
  for (const std::string_view part : split(item.path, '.')) {
    if (!pattern.empty()) pattern += '.';
    pattern += is_number(part) ? "*" : part;
  }
  return at_path(item, std::move(pattern));
}

double movement(const Cause& cause) {
  const auto [less, more] = std::minmax(cause.amount.base, cause.amount.head);
  return static_cast<double>(more - less);
}

/// Sorts the causes, and tells how many of them make up most of the movement.
std::size_t rank(std::vector<Cause>& causes) {
  std::erase_if(causes, [](const Cause& cause) { return movement(cause) == 0; });
  std::ranges::stable_sort(causes, std::greater(), movement);
  double rest =
      kMost * std::ranges::fold_left(causes | std::views::transform(movement), 0.0, std::plus());
  std::size_t needed = 0;
  while (rest > 0 && needed < causes.size()) rest -= movement(causes[needed++]);
  return needed;
}

std::vector<Cause> group(std::span<const Item> items, Grouping grouping) {
  std::map<std::tuple<Kind, std::string, std::string>, Sides<std::uint64_t>> sums;
  for (const Item& item : items) {
    Cause cause = grouping(item);
    auto& sum = sums[{cause.kind, std::move(cause.name), std::move(cause.op)}];
    for (const Side side : kSides) sum[side] = saturating_add(sum[side], item.amount[side]);
  }
  std::vector<Cause> causes;
  for (const auto& [key, amount] : sums) {
    const auto& [kind, name, op] = key;
    causes.push_back({.kind = kind, .name = name, .op = op, .amount = amount});
  }
  return causes;
}

/// The first grouping that needs only a few causes, or else the one that needs the fewest.
std::vector<Cause> summarise(std::span<const Item> items) {
  std::vector<Cause> best;
  std::size_t fewest = SIZE_MAX;
  for (const Grouping grouping : {by_name, by_type, by_layer, by_role, by_op}) {
    if (items.size() > kMostItems && grouping != by_op) continue;
    std::vector<Cause> causes = group(items, grouping);
    if (const std::size_t needed = rank(causes); needed < fewest) {
      fewest = needed;
      best = std::move(causes);
    }
    if (fewest <= kMostCauses) break;
  }
  keep_largest(best);
  return best;
}

std::string tensor_name(const graph::Model& model, graph::ValueId value) {
  return value == kNone ? "" : shorten(model.values[value].name, kMaxNameBytes);
}

std::string op_name(const graph::Model& model, graph::NodeId node) {
  return shorten(model.op_of(node).type, kMaxNameBytes);
}

Item tensor_item(Models models, const TensorPair& pair, Sides<std::uint64_t> amount) {
  const Side side = pair.ids.head == kNone ? Side::Base : Side::Head;
  const graph::ValueId value = pair.values[side];
  Item item{.path = tensor_name(*models[side], value), .amount = amount};
  if (value == kNone) {
    item.op = "attributes";
  } else if (const auto uses = models[side]->uses_of(value); !uses.empty()) {
    item.module = shorten(module_path(*models[side], uses.front().node), kMaxNameBytes);
    item.op = op_name(*models[side], uses.front().node);
  } else {
    item.op = "no node";
  }
  if (pair.ids.base != kNone && pair.ids.head != kNone) {
    const Sides types{models.base->tensors[pair.ids.base].type,
                      models.head->tensors[pair.ids.head].type};
    if (types.base != types.head)
      item.retyped = fmt::format("{} → {}", name_of(types.base), name_of(types.head));
  }
  return item;
}

/// Says of a weight that came or went whether it is a copy, or stands in for a shared one.
void explain_sharing(Models models, std::span<const TensorPair> pairs, Cause& cause) {
  const Side side = cause.amount.base == 0 ? Side::Head : Side::Base;
  const graph::Model& model = *models[side];
  const auto lone = std::ranges::find_if(pairs, [&](const TensorPair& pair) {
    return pair.ids[opposite(side)] == kNone && tensor_name(model, pair.values[side]) == cause.name;
  });
  if (lone == pairs.end()) return;
  const graph::Tensor& tensor = model.tensors[lone->ids[side]];
  if (!tensor.is_weight) return;
  cause.shared_with = tensor_name(*models[opposite(side)], lone->instead);

  const auto twin = std::ranges::find_if(pairs, [&](const TensorPair& pair) {
    return pair.ids.base != kNone && pair.ids.head != kNone && tensor.fingerprint != 0 &&
           model.tensors[pair.ids[side]].fingerprint == tensor.fingerprint &&
           (lone->instead == kNone || pair.values[opposite(side)] == lone->instead);
  });
  if (twin != pairs.end() && same_values(tensor, model.tensors[twin->ids[side]])) {
    cause.copy_of = tensor_name(model, twin->values[side]);
  }
}

}  // namespace

void keep_largest(std::vector<Cause>& causes) {
  const std::size_t needed = rank(causes);
  causes.resize(causes.size() <= kMostCauses ? causes.size() : std::min(needed, kMostCauses));
  while (causes.size() > needed && movement(causes.back()) < movement(causes.front()) / 20)
    causes.pop_back();
}

std::vector<Cause> tensor_causes(Models models, std::span<const TensorPair> pairs,
                                 TensorMeasure measure) {
  std::vector<Item> items;
  for (const TensorPair& pair : pairs) {
    Sides<std::uint64_t> amount;
    for (const Side side : kSides) {
      if (pair.ids[side] != kNone) amount[side] = measure(models[side]->tensors[pair.ids[side]]);
    }
    if (amount.base != amount.head) items.push_back(tensor_item(models, pair, amount));
  }
  std::vector<Cause> causes = summarise(items);
  for (Cause& cause : causes) {
    if (cause.kind == Kind::Tensor) explain_sharing(models, pairs, cause);
  }
  return causes;
}

std::vector<Cause> node_causes(Models models, const match::Matching& matching,
                               Sides<std::span<const std::uint64_t>> shares) {
  std::vector<Item> items;
  for (const Side side : {Side::Head, Side::Base}) {
    for (graph::NodeId node = 0; node < shares[side].size(); ++node) {
      const graph::NodeId partner = matching.nodes[side][node];
      if (side == Side::Base && partner != kNone) continue;
      Sides<std::uint64_t> amount;
      amount[side] = shares[side][node];
      if (partner != kNone) amount.base = shares.base[partner];
      if (amount.base == amount.head) continue;
      const std::string module = items.size() > kMostItems ? "" : module_path(*models[side], node);
      items.push_back({.kind = Kind::Module,
                       .path = shorten(module, kMaxNameBytes),
                       .op = op_name(*models[side], node),
                       .amount = amount});
    }
  }
  return summarise(items);
}

}  // namespace archdiff::metrics
