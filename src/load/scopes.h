#pragma once

#include <cstddef>
#include <memory_resource>
#include <string_view>
#include <unordered_map>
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

  void enter(std::size_t expected_names) {
    if (marks_.empty()) table_.reserve(expected_names);
    marks_.push_back(undo_.size());
  }

  void leave() {
    for (; undo_.size() > marks_.back(); undo_.pop_back())
      *undo_.back().first = undo_.back().second;
    marks_.pop_back();
  }

  /// 0 in the main graph or a function's body.
  std::uint32_t depth() const { return static_cast<std::uint32_t>(marks_.size() - 1); }

  /// Null for a name that means nothing here.
  Binding* find(std::string_view name) {
    const auto found = table_.find(name);
    return found == table_.end() || found->second.graph == graph::kNone ? nullptr : &found->second;
  }

  /// The name's binding in `graph`, the innermost one: as it stands, or new and empty.
  Binding& bind(std::string_view name, graph::GraphId graph) {
    Binding& binding = table_[name];
    if (binding.graph != graph) {
      undo_.emplace_back(&binding, binding);
      binding = {.graph = graph, .depth = depth()};
    }
    return binding;
  }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::string_view, Binding> table_{&memory_};
  std::vector<std::pair<Binding*, Binding>> undo_;
  std::vector<std::size_t> marks_;
};

}  // namespace archdiff::load
