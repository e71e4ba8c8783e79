#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diff/matched_models.h"
#include "diff/moved_attributes.h"
#include "diff/tensors.h"

namespace archdiff::diff {

/// The function parameter that a Constant node refers to; null for any other node, or kNone. Like
/// other constants, such a node shows only in the records of its readers.
const std::string* parameter_behind(const graph::Model& model, graph::NodeId node);

/// Paired values, equal small constants, or weights of one type and shape. Either may be kNone.
bool are_plainly_same(const MatchedModels& models, Ids values);

/// Decides whether the two sides read the same value. Pairs of constants go to `tensors`.
class Wiring {
 public:
  Wiring(const MatchedModels& models, TensorPairs& tensors);

  /// One detail for each input of a pair of nodes that reads another value.
  std::vector<Detail> compare_inputs(Ids nodes, std::span<const MovedAttribute> moved);

  /// Also true where only removed nodes in base, and only added nodes in head, lie between the
  /// readers and one value: those nodes have records, and their readers need none.
  bool reads_same(Ids values, Ids readers);

 private:
  using Inputs = Sides<std::span<const graph::ValueId>>;
  struct Trace {
    std::vector<graph::ValueId> reached;
    std::size_t expanded = 0;
    std::vector<graph::ValueId> constants;
    bool reaches_pair = false;
  };

  Sides<std::size_t> line_up(const Inputs& inputs, Ids nodes);
  bool trace_back(Ids values, Ids readers);
  bool step_back(Side side);
  bool reach(Side side, graph::ValueId value);
  std::optional<Ids> same_constant(Ids values) const;
  bool is_tensor(Side side, graph::ValueId value) const;

  const MatchedModels& models_;
  TensorPairs& tensors_;
  Sides<Trace> traces_;
  Sides<std::vector<std::uint32_t>> reached_in_;  // by value: the number of the last such trace
  std::uint32_t trace_number_ = 0;
  /// Tracing may take this many steps in all, and after that only a few each time. A trace that is
  /// cut short gives a record, so the limit can only lengthen a report.
  std::uint64_t steps_left_ = 4'000'000;
};

}  // namespace archdiff::diff
