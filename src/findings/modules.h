#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/dotted_name.h"
#include "graph/model.h"

namespace archdiff::findings {

using graph::DottedName;

/// Bounds on what may be reported as a whole module: its nodes, and the parts of its name.
inline constexpr std::size_t kSmallestModule = 3;
inline constexpr std::size_t kDeepestModule = 12;

/// The class of the module that a node lies in, without its package. May be empty.
std::string_view class_of(const graph::Model& model, graph::NodeId node);

/// The module tree of one model. It is built on first use, since most findings do without it.
class Modules {
 public:
  explicit Modules(const graph::Model& model) : model_(model) {}

  /// For a node that names no module, the one that its neighbours lie in. May be empty.
  std::string around(graph::NodeId node) const;

  /// The number of nodes in a module and below it.
  std::size_t size_of(std::string_view module);

  /// The nodes in a module and below it, also those that only their neighbours place there.
  std::vector<graph::NodeId> nodes_in(std::string_view module);

  /// Where most modules of a kind are among `changed`, the few that are not.
  std::vector<std::string> left_out_of(std::span<const std::string> changed);

 private:
  void build();
  std::vector<std::string> left_out_of_kind(std::span<const std::string> changed);

  const graph::Model& model_;
  std::multimap<std::string, graph::NodeId, std::less<>> nodes_;
  bool built_ = false;
  std::unordered_map<std::string, std::size_t> sizes_;
  std::unordered_map<std::string, std::vector<std::string_view>> by_masked_name_;
};

}  // namespace archdiff::findings
