#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/model.h"

namespace archdiff::load {

/// What each name means in the graph being read, the innermost definition first. One table with an
/// undo log, so that a look-up costs the same at any depth.
class Scopes {
 public:
  struct Binding {
    graph::ValueId value = graph::kNone;  // kNone: value_info declares the name, nothing defines it
    graph::TypeId declared = graph::kNone;
    graph::GraphId graph = graph::kNone;
    std::uint32_t depth = 0;
  };

  void enter(std::size_t expected_names);
  void leave();

  /// 0 in the main graph or a function's body.
  std::uint32_t depth() const { return static_cast<std::uint32_t>(marks_.size() - 1); }

  /// Null for a name that means nothing here.
  Binding* find(std::string_view name);

  /// The name's binding in `graph`, the innermost one: as it stands, or new and empty.
  Binding& bind(std::string_view name, graph::GraphId graph);

 private:
  struct Entry {
    /// A copy: in the file it may lie beside a weight, whose pages each look-up would map again.
    std::string name;
    Binding binding;
  };
  /// Open addressing: with std::unordered_map, its cache misses were a quarter of a large diff.
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t entry = graph::kNone;
  };

  Slot& slot_for(std::string_view name);
  void make_room(std::size_t names);

  std::deque<Entry> entries_;
  std::vector<Slot> slots_;
  std::vector<std::pair<Binding*, Binding>> undo_;
  std::vector<std::size_t> marks_;
};

}  // namespace archdiff::load
