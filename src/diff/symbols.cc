#include "diff/symbols.h"

#include <algorithm>
#include <functional>
#include <set>

namespace archdiff::diff {

SymbolRenaming::SymbolRenaming(std::span<const TypePair> ports, const SymbolRenaming* outer) {
  using Symbols = std::pair<std::string, std::string>;
  std::map<Symbols, int> votes;
  for (const auto& [base, head] : ports) {
    if (!base.shape || !head.shape || base.shape->size() != head.shape->size()) continue;
    for (std::size_t axis = 0; axis < base.shape->size(); ++axis) {
      const Symbols symbols{(*base.shape)[axis].symbol, (*head.shape)[axis].symbol};
      ++uses_.base[symbols.first];
      ++uses_.head[symbols.second];
      if (!symbols.first.empty() && !symbols.second.empty()) ++votes[symbols];
    }
  }
  std::multimap<std::pair<int, bool>, Symbols, std::greater<>> best_first;
  for (const auto& [symbols, count] : votes) {
    best_first.insert({{count, symbols.first == symbols.second}, symbols});
  }
  std::set<std::string> taken;
  for (const auto& [symbol, count] : uses_.base) {
    if (outer == nullptr || !outer->renamed_.contains(symbol)) continue;
    taken.insert(renamed_[symbol] = outer->renamed_.at(symbol));
  }
  for (const auto& [strength, symbols] : best_first) {
    if (!renamed_.contains(symbols.first) && taken.insert(symbols.second).second)
      renamed_.insert(symbols);
  }
}

bool SymbolRenaming::same_dim(const graph::Dim& base, const graph::Dim& head, bool lenient) const {
  const Sides<bool> unknown{base == graph::Dim{}, head == graph::Dim{}};
  if (base.size || head.size) return base.size == head.size;
  if ((unknown.base && unknown.head) || (lenient && (unknown.base || unknown.head))) return true;
  if (unknown.base) return uses_.head.at(head.symbol) == 1;
  if (unknown.head) return uses_.base.at(base.symbol) == 1;
  const auto found = renamed_.find(base.symbol);
  return found != renamed_.end() && found->second == head.symbol;
}

bool SymbolRenaming::same_type(const TypePair& types, bool lenient) const {
  const auto& [base, head] = types;
  if (lenient && (base == graph::Type{} || head == graph::Type{})) return true;
  if (base.containers != head.containers || base.element != head.element) return false;
  if (!base.shape || !head.shape) return lenient || base.shape == head.shape;
  return std::ranges::equal(*base.shape, *head.shape,
                            [&](const graph::Dim& before, const graph::Dim& after) {
                              return same_dim(before, after, lenient);
                            });
}

}  // namespace archdiff::diff
