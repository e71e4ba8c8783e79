#include "diff/symbols.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <vector>

#include "graph/made_up_symbol.h"

namespace archdiff::diff {

namespace {

/// Of one expression, in any order.
constexpr std::size_t kMostNewSymbols = 5;

void for_each_dim(std::span<const TypePair> ports, auto visit) {
  for (const auto& [base, head] : ports) {
    if (!base.shape || !head.shape || base.shape->size() != head.shape->size()) continue;
    for (const auto& [before, after] : std::views::zip(*base.shape, *head.shape))
      visit(before, after);
  }
}

bool is_nameless(const graph::Dim& dim) {
  return dim.symbol.empty() || dim.symbol == "-1" || dim.symbol == "None";
}

}  // namespace

SymbolRenaming::SymbolRenaming(std::span<const TypePair> ports, std::size_t outputs,
                               const SymbolRenaming* outer) {
  for_each_dim(ports, [&](const graph::Dim& base, const graph::Dim& head) {
    known_.base.insert(base.symbol);
    known_.head.insert(head.symbol);
  });
  for (const Side side : kSides) {
    known_[side].erase("");
    for (const TypePair& input : ports.first(ports.size() - outputs)) {
      for (const graph::Dim& dim : input[side].shape.value_or(std::vector<graph::Dim>()))
        bound_[side].merge(graph::SizeExpression(dim.symbol, known_[side]).symbols());
    }
    bound_[side].erase("");
  }

  using Symbols = std::pair<std::string, std::string>;
  std::map<Symbols, int> votes;
  std::vector<Expressions> compound;
  for_each_dim(ports, [&](const graph::Dim& base, const graph::Dim& head) {
    if (base.symbol.empty() && head.symbol.empty()) return;
    const Expressions sizes = parse(base, head);
    bool has_vote = !base.symbol.empty() && !head.symbol.empty();
    for (const Side side : kSides) {
      for (const std::string& symbol : sizes[side].symbols()) {
        ++uses_[side][symbol];
        has_vote &= !is_placeholder(side, symbol);
      }
    }
    if (!has_vote) return;
    if (sizes.base.is_symbol() && sizes.head.is_symbol()) {
      ++votes[{*sizes.base.symbols().begin(), *sizes.head.symbols().begin()}];
    } else {
      compound.push_back(sizes);
    }
  });

  for (const auto& [symbol, count] : uses_.base) {
    if (outer != nullptr && outer->renamed_.contains(symbol))
      rename(symbol, outer->renamed_.at(symbol));
  }
  std::multimap<std::pair<int, bool>, Symbols, std::greater<>> best_first;
  for (const auto& [symbols, count] : votes)
    best_first.insert({{count, symbols.first == symbols.second}, symbols});
  for (const auto& [strength, symbols] : best_first) rename(symbols.first, symbols.second);
  for (const Expressions& sizes : compound) rename_within(sizes);
}

SymbolRenaming::Expressions SymbolRenaming::parse(const graph::Dim& base,
                                                  const graph::Dim& head) const {
  return {graph::SizeExpression(base.symbol, known_.base),
          graph::SizeExpression(head.symbol, known_.head)};
}

void SymbolRenaming::rename(const std::string& base, const std::string& head) {
  if (!renamed_.contains(base) && taken_.insert(head).second) renamed_.emplace(base, head);
}

/// For symbols that stand only in expressions: finds new names under which the two are equal.
void SymbolRenaming::rename_within(const Expressions& sizes) {
  Sides<std::vector<std::string>> open;
  for (const std::string& symbol : sizes.base.symbols()) {
    if (!renamed_.contains(symbol)) open.base.push_back(symbol);
  }
  for (const std::string& symbol : sizes.head.symbols()) {
    if (!taken_.contains(symbol)) open.head.push_back(symbol);
  }
  if (open.base.size() != open.head.size()) return;
  do {
    for (const auto& [base, head] : std::views::zip(open.base, open.head)) renamed_[base] = head;
    if (same_size(sizes)) return taken_.insert(open.head.begin(), open.head.end());
  } while (open.head.size() <= kMostNewSymbols && std::ranges::next_permutation(open.head).found);
  for (const std::string& symbol : open.base) renamed_.erase(symbol);
}

bool SymbolRenaming::same_size(const Expressions& sizes) const {
  const auto is_renamed = [&](const std::string& symbol) { return renamed_.contains(symbol); };
  return std::ranges::all_of(sizes.base.symbols(), is_renamed) &&
         sizes.base.normal_form([&](const std::string& symbol) { return renamed_.at(symbol); }) ==
             sizes.head.normal_form();
}

bool SymbolRenaming::is_placeholder(Side side, const std::string& symbol) const {
  return !bound_[side].contains(symbol) && (symbol.empty() || graph::is_made_up(symbol));
}

/// A placeholder may stand for any size. So may a symbol that no input binds, within an expression
/// whose form is the same on both sides.
bool SymbolRenaming::differ_in_placeholders(const Expressions& sizes) const {
  const Sides symbols{sizes.base.symbols(), sizes.head.symbols()};
  for (const Side side : kSides) {
    if (sizes[side].is_symbol() && is_placeholder(side, *symbols[side].begin())) return true;
  }
  graph::SymbolSet shared;  // by head's names
  const auto in_head = [&](Side side, const std::string& symbol) {
    if (side == Side::Head) return symbol;
    return renamed_.contains(symbol) ? renamed_.at(symbol) : std::string();
  };
  for (const std::string& symbol : symbols.base) {
    if (const std::string name = in_head(Side::Base, symbol); symbols.head.contains(name))
      shared.insert(name);
  }
  Sides<std::string> forms;
  Sides<bool> lost_a_bound_one{};
  for (const Side side : kSides) {
    forms[side] = sizes[side].normal_form([&](const std::string& symbol) {
      if (std::string name = in_head(side, symbol); shared.contains(name)) return name;
      lost_a_bound_one[side] |= bound_[side].contains(symbol);
      return std::string();
    });
  }
  return !sizes.base.is_symbol() && forms.base == forms.head &&
         !(lost_a_bound_one.base && lost_a_bound_one.head);
}

bool SymbolRenaming::same_dim(const graph::Dim& base, const graph::Dim& head,
                              Declaration declaration) const {
  const Sides<bool> unknown{base == graph::Dim{}, head == graph::Dim{}};
  if (base.size || head.size) return base.size == head.size;
  if (is_nameless(base) && is_nameless(head)) return true;
  if (declaration == Declaration::Inner && (unknown.base || unknown.head)) return true;
  const Expressions sizes = parse(base, head);
  if (declaration == Declaration::Output && differ_in_placeholders(sizes)) return true;
  for (const Side side : kSides) {
    if (unknown[opposite(side)])
      return sizes[side].is_symbol() && uses_[side].at(*sizes[side].symbols().begin()) == 1;
  }
  return same_size(sizes);
}

bool SymbolRenaming::same_type(const TypePair& types, Declaration declaration) const {
  const bool lenient = declaration == Declaration::Inner;
  const auto& [base, head] = types;
  if (lenient && (base == graph::Type{} || head == graph::Type{})) return true;
  if (base.containers != head.containers || base.element != head.element) return false;
  if (!base.shape || !head.shape) return lenient || base.shape == head.shape;
  return std::ranges::equal(*base.shape, *head.shape,
                            [&](const graph::Dim& before, const graph::Dim& after) {
                              return same_dim(before, after, declaration);
                            });
}

}  // namespace archdiff::diff
