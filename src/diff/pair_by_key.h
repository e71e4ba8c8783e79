#pragma once

#include <map>
#include <utility>
#include <vector>

#include "diff/matched_models.h"
#include "support/hash.h"

namespace archdiff::diff {

using ValueLists = Sides<std::vector<graph::ValueId>>;

/// Takes the values with equal `key(side, value)` out of `lists`, and pairs them in order.
std::vector<Ids> pair_by_key(ValueLists& lists, auto key) {
  std::vector<Ids> pairs;
  if (lists.base.empty() || lists.head.empty()) return pairs;
  std::multimap<Hash, graph::ValueId*> in_head;
  for (graph::ValueId& value : lists.head) in_head.emplace(key(Side::Head, value), &value);
  for (graph::ValueId& value : lists.base) {
    const Hash wanted = key(Side::Base, value);
    const auto found = in_head.lower_bound(wanted);
    if (found == in_head.end() || found->first != wanted) continue;
    pairs.push_back({std::exchange(value, kNone), std::exchange(*found->second, kNone)});
    in_head.erase(found);
  }
  for (const Side side : kSides) std::erase(lists[side], kNone);
  return pairs;
}

}  // namespace archdiff::diff
