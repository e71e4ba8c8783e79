#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "graph/model.h"
#include "match/matching.h"
#include "runtime/job.h"

namespace archdiff::runtime {

struct WrittenModel {
  struct Output {
    std::string name;
    graph::ValueId value;
  };
  /// An external tensor that the worker draws itself.
  struct SeededWeight {
    std::string name;
    Array shape;
    Seeded seeded;
  };

  std::string bytes;
  std::vector<Output> outputs;
  std::vector<SeededWeight> seeded;
  bool draws = false;  // it has random ops
};

/// Turns one side's model in normal form back into ONNX.
class ModelWriter {
 public:
  enum class Storage : std::uint8_t {
    /// Large tensors are external data, whose locations count from the root of the file system.
    InPlace,
    Inline,
  };

  /// A random op gets a seed that its partner gets too.
  ModelWriter(const graph::Model& model, Side side, const match::Matching& matching)
      : model_(model), side_(side), matching_(matching) {}

  /// Throws RunError if a tensor has no values.
  WrittenModel write(const Job& job, Storage storage = Storage::InPlace);

  /// The value's own name, if no other has taken it.
  std::string name_of(graph::ValueId value);
  /// Gives a value another name than its own. Call it before anything is written.
  void rename(graph::ValueId value, std::string name) { renamed_[value] = std::move(name); }
  /// Of the input that stands in for a value.
  std::string forced_name(graph::ValueId value) { return name_of(value) + " (of base)"; }
  /// The node that has a name in the runtime's messages, or kNone.
  graph::NodeId node_named(std::string_view name) const;

 private:
  class Pass;

  const graph::Model& model_;
  Side side_;
  const match::Matching& matching_;
  std::unordered_map<graph::ValueId, std::string> renamed_;
  // A name goes to the first that is written with it, so a window costs nothing for the rest.
  std::unordered_map<std::string_view, graph::ValueId> named_values_;
  std::unordered_map<std::string_view, graph::NodeId> named_nodes_;
};

}  // namespace archdiff::runtime
