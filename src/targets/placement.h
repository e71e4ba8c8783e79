#pragma once

#include <cstddef>
#include <vector>

#include "infer/shapes.h"
#include "targets/kernels.h"

namespace archdiff::targets {

/// The nodes that have one cause in common. One in a function stands once for each call.
struct Group {
  Cause cause;
  std::vector<graph::NodeId> nodes;
  std::size_t copies = 0;  // that they give or read
  /// They work on the model's data, and not only on its sizes.
  bool is_heavy = false;
};

/// Where a build puts a model's nodes, with its optimizations left aside.
struct Placement {
  std::vector<Group> refusals;  // why it does not load
  std::vector<Group> costs;     // what runs on the CPU, and leads to copies
  std::vector<Group> branches;  // the nodes that run a subgraph
  std::size_t copies = 0;
  std::size_t on_gpu = 0;
  std::size_t on_cpu = 0;
  bool is_whole = true;  // false past our limit of nodes

  bool loads() const { return refusals.empty(); }
  /// For a placement that was made to capture.
  bool can_capture(const Table& table) const {
    return loads() && copies == 0 && branches.empty() && (on_gpu > 0 || table.captures_cpu);
  }
};

/// `shapes` are at any sizes.
Placement place(const graph::Model& model, const infer::Shapes& shapes, const Table& table,
                bool captures = false);

}  // namespace archdiff::targets
