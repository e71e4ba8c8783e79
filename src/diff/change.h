#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/distance.h"
#include "graph/type.h"
#include "support/enum_names.h"
#include "support/sides.h"

// Change records: plain data that stands without the models.
namespace archdiff::diff {

enum class Severity : std::uint8_t { None, Minor, Moderate, Major };

constexpr auto enum_names(Severity /*unused*/) {
  return std::to_array<std::string_view>({"none", "minor", "moderate", "major"});
}

enum class Kind : std::uint8_t {
  InterfaceChange,
  AddedNode,
  RemovedNode,
  ReplacedNode,
  ChangedConnectivity,
  ChangedOutputs,
  AddedSubgraph,
  RemovedSubgraph,
  AddedFunction,
  RemovedFunction,
  OpsetChange,
  ChangedAttrs,
  InitializerChange,
  WeightsChange,
  SubgraphStructureChange,
  FunctionChange,
};

constexpr auto enum_names(Kind /*unused*/) {
  return std::to_array<std::string_view>(
      {"interface_change", "added_node", "removed_node", "replaced_node", "changed_connectivity",
       "changed_outputs", "added_subgraph", "removed_subgraph", "added_function",
       "removed_function", "opset_change", "changed_attrs", "initializer_change", "weights_change",
       "subgraph_structure_change", "function_change"});
}

struct NodeRef {
  std::string op;  // the bare op type
  std::string domain;
  std::string overload;
  std::string name;
  std::string module;       // see graph::module_path()
  std::uint32_t index = 0;  // position in its graph in the file
  std::uint32_t id = 0;     // its graph::NodeId; meaningless once the report is saved

  bool operator==(const NodeRef&) const = default;
};

/// The far end of an edge of an added or removed node.
struct Endpoint {
  enum class Kind : std::uint8_t { Node, Input, Output, Weight, Constant, Omitted };

  Kind kind = Kind::Node;
  std::string name;         // of the node, port or weight; for a small constant, its values
  std::string op;           // of a node
  std::uint32_t index = 0;  // of the node or port in its graph
  std::uint32_t slot = 0;   // the node's output that is read, or its input that reads

  bool operator==(const Endpoint&) const = default;
};

constexpr auto enum_names(Endpoint::Kind /*unused*/) {
  return std::to_array<std::string_view>(
      {"node", "input", "output", "weight", "constant", "omitted"});
}

/// The outputs that a node gives.
struct Outputs {
  std::uint32_t slots = 0;
  std::vector<std::uint32_t> omitted;

  bool operator==(const Outputs&) const = default;
};

/// What a detail is about, and the type of its values.
enum class Field : std::uint8_t {
  Attribute,      // or a function's parameter: a summary, since the value may be of any size
  Input,          // Endpoint
  Source,         // of a graph's output: Endpoint
  Outputs,        // Outputs
  Name,           // of a port or a function
  Type,           // graph::Type. On one side only for a port or an unread tensor that came or went
  Position,       // of a port: a number
  Overridable,    // bool
  Value,          // of a small constant: a summary
  SharedWith,     // a weight's name
  IrVersion,      // a number
  Opset,          // a number
  Nodes,          // of a subgraph or function that came or went: a number
  UnknownFields,  // a summary
  Saved,  // read from a saved report, which has only words: `name`, and a text for each side
};

/// One thing that differs, with its old and new value. A side that lacks it has none.
struct Detail {
  using Value = std::variant<std::string, bool, std::int64_t, graph::Type, Endpoint, Outputs>;

  Field field = Field::Attribute;
  Sides<std::optional<Value>> value;
  std::string name;        // of the attribute, or of the opset's domain
  std::uint32_t slot = 0;  // of the input

  /// Null on a side that lacks it.
  template <typename T>
  const T* get(Side side) const {
    return value[side] ? std::get_if<T>(&*value[side]) : nullptr;
  }

  /// The side that alone has it, if one does.
  std::optional<Side> only_side() const {
    if (value.base.has_value() == value.head.has_value()) return std::nullopt;
    return value.head ? Side::Head : Side::Base;
  }

  bool operator==(const Detail&) const = default;
};

struct PortRef {
  std::string name;  // head's, or base's for a removed port
  bool is_input = true;
  Sides<std::uint32_t> position;  // as match::PortPair; meaningless once the report is saved

  bool operator==(const PortRef&) const = default;
};

/// How far the values of a weight moved from base to head.
using Movement = graph::Distance;

struct TensorRef {
  Sides<std::string> name;  // empty on a side that lacks it
  std::string type;         // head's, as in "float32[16, 16]"
  bool is_weight = false;
  std::uint32_t readers = 0;  // input slots that this record covers
  std::optional<Movement> movement;
  std::vector<std::uint32_t> pairs;  // in Diff::tensors; meaningless once the report is saved

  bool operator==(const TensorRef&) const = default;
};

struct FunctionRef {
  std::string domain;  // head's, or base's for a removed function
  std::string name;
  std::string overload;
  std::uint32_t calls = 0;

  bool operator==(const FunctionRef&) const = default;
};

struct Change {
  Kind kind = Kind::ChangedAttrs;
  Severity severity = Severity::None;
  /// The node; in a tensor record, the first node that reads the tensor.
  std::optional<NodeRef> base;
  std::optional<NodeRef> head;
  /// Of a nested record: the parent's graph that it lies in, as in "then_branch" or "bodies[2]".
  /// Empty in a function's body, and for the parent's own attributes.
  std::string subgraph;
  std::optional<PortRef> port;
  std::optional<TensorRef> tensor;
  std::optional<FunctionRef> function;
  std::vector<Detail> details;
  std::vector<Endpoint> reads;         // of an added or removed node, by input slot
  std::vector<Endpoint> read_by;       // the same, for its outputs
  std::vector<std::string> moved_ops;  // of an opset change: ops in use whose definition moved
  std::vector<Change> changes;         // what changed inside the subgraphs or the function

  bool operator==(const Change&) const = default;
};

}  // namespace archdiff::diff
