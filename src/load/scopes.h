#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/model.h"
#include "support/arena.h"

namespace archdiff::load {

/// What each name means in the graph being read, the innermost definition first. All graphs share
/// one table, so that a look-up costs the same at any depth. A binding lapses when its graph is
/// left, and the one that it hid comes back.
class Scopes {
 public:
  struct Binding {
    /// A copy: in the file it may lie beside a weight, whose pages each look-up would map again.
    std::string_view name;
    graph::ValueId value = graph::kNone;  // kNone: value_info declares the name, nothing defines it
    graph::TypeId declared = graph::kNone;
    graph::GraphId graph = graph::kNone;
    std::uint32_t depth = 0;
  };

  /// The names are kept in `arena`.
  explicit Scopes(Arena& arena) : arena_(arena) {}

  void enter(graph::GraphId graph, std::size_t expected_names);
  void leave();

  /// 0 in the main graph or a function's body.
  std::uint32_t depth() const { return static_cast<std::uint32_t>(open_.size() - 1); }

  /// Starts to fetch what a look-up of `name` will need. In a large graph that is a cache miss.
  void expect(std::string_view name) const;
  /// Null for a name that means nothing here.
  Binding* find(std::string_view name);

  /// The name's binding in the innermost graph: as it stands, or new and empty.
  Binding& bind(std::string_view name);

 private:
  struct Scope {
    graph::GraphId graph = graph::kNone;
    std::vector<std::pair<Binding*, Binding>> hidden;
  };
  /// Open addressing: with std::unordered_map, its cache misses were a quarter of a large diff.
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t binding = graph::kNone;
  };

  bool holds(const Binding& binding) const;
  Slot& slot_for(std::string_view name);
  void make_room(std::size_t names);

  Arena& arena_;
  std::deque<Binding> bindings_;
  std::vector<Slot> slots_;
  std::vector<Scope> open_;
};

}  // namespace archdiff::load
