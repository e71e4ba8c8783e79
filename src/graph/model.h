#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/op.h"
#include "graph/op_traits.h"
#include "graph/origin.h"
#include "graph/size_expression.h"
#include "graph/tensor.h"
#include "graph/type.h"
#include "support/arena.h"

// A validated ONNX model in normal form. Everything lives in flat tables and refers to the rest by
// number, so names carry no meaning, a capture is an ordinary edge, and nesting costs no stack.
// Every string_view and span here points into the model's arena, and lives as long as the model.
namespace archdiff::graph {

using NodeId = std::uint32_t;
using ValueId = std::uint32_t;
using GraphId = std::uint32_t;
using TensorId = std::uint32_t;
using TypeId = std::uint32_t;
using FunctionId = std::uint32_t;
using OpId = std::uint32_t;
using SchemaId = std::uint32_t;

/// No such thing; in a node's inputs or outputs, an omitted optional.
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();
inline constexpr GraphId kMainGraph = 0;

struct Attribute {
  struct Tensors {
    std::vector<TensorId> ids;
  };
  struct Graphs {
    std::vector<GraphId> ids;
  };
  /// Takes its value from a parameter of the enclosing function.
  struct Reference {
    std::string parameter;
    std::int32_t type = 0;  // ONNX's AttributeType
  };
  /// A function's parameter that has no default.
  struct Unset {};

  std::string name;
  /// A single value is a list of one, with is_list false.
  std::variant<Unset, std::vector<std::int64_t>, std::vector<float>, std::vector<std::string>,
               std::vector<Type>, Tensors, Graphs, Reference>
      value;
  bool is_list = false;
  /// The file spells out what leaving the attribute off would mean.
  bool is_default = false;
  /// A field that its type does not select is set too, as `i` on a float. Runtimes refuse that.
  bool has_stray_value = false;
  /// The parameter that it names outside any function, where runtimes take its value instead.
  std::string stray_reference;
  std::string unknown_fields;  // from a newer ONNX, as wire bytes

  /// Each is empty for an attribute of another type.
  std::span<const std::int64_t> ints() const;
  std::span<const float> floats() const;
  std::span<const std::string> strings() const;
  std::span<const TensorId> tensors() const;
  std::span<const GraphId> graphs() const;
};

/// The definition of an op that runtimes implement, at the version that a graph imports.
struct Schema {
  std::int64_t since_version = 0;
  bool variadic_outputs = false;
  std::vector<Attribute> defaults;           // sorted by name
  std::vector<std::string> input_names;      // also for the runtime's own attention and experts
  std::vector<std::string> attribute_names;  // of a standard op
};

/// Constant nodes are not among these: they are constant values, like initializers. The one
/// exception is a Constant whose value is a reference to a function's parameter.
struct Node {
  /// What most nodes lack, or have in common with their neighbours.
  struct Extras {
    std::string_view scope;
    std::span<const ValueId> captures;
    std::string_view unknown_fields;
  };

  OpId op = kNone;
  SchemaId schema = kNone;
  GraphId graph = kNone;
  std::uint32_t index = 0;       // position in its graph in the file
  FunctionId callee = kNone;     // the model's own function that it calls
  std::uint32_t origin = kNone;  // in Model::origins
  std::string_view name;
  std::span<const ValueId> inputs;
  std::span<const ValueId> outputs;
  std::vector<Attribute> attributes;  // sorted by name
  const Extras* extras = nullptr;

  /// The dotted module path from the exporter's metadata; see module_path().
  std::string_view scope() const { return extras == nullptr ? "" : extras->scope; }
  /// The values, other than constants, that its subgraphs read from the node's own graph.
  std::span<const ValueId> captures() const {
    return extras == nullptr ? std::span<const ValueId>() : extras->captures;
  }
  std::string_view unknown_fields() const {
    return extras == nullptr ? "" : extras->unknown_fields;
  }

  /// kNone past the end too.
  ValueId input(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : kNone; }
  ValueId output(std::size_t slot) const { return slot < outputs.size() ? outputs[slot] : kNone; }
  const Attribute* attribute(std::string_view attribute_name) const;
  std::int64_t int_attribute(std::string_view attribute_name, std::int64_t fallback) const;
};

/// An input slot of a node, which may lie in a subgraph of the value's graph.
struct Use {
  NodeId node = kNone;
  std::uint32_t slot = 0;
};

struct Value {
  enum class Kind : std::uint8_t { Input, Computed, Constant };

  Kind kind = Kind::Computed;
  bool is_initializer = false;  // rather than a Constant node
  GraphId graph = kNone;        // where it is defined
  NodeId producer = kNone;      // of a computed value
  std::uint32_t slot = 0;       // among the producer's outputs, or the graph's inputs
  TensorId tensor = kNone;      // of a constant, or the default of an overridable input
  TypeId type = kNone;          // as the file declares it, which may be stale
  std::string_view name;
};

struct Port {
  ValueId value = kNone;
  TypeId type = kNone;
};

/// The main graph, a subgraph, a function's body, or a graph-valued default.
struct Graph {
  GraphId parent = kNone;       // whose values it may read
  NodeId owner = kNone;         // the node whose attribute it is
  FunctionId function = kNone;  // the function it lies in, at any depth
  std::vector<Port> inputs;     // before IR 4, without the initializers that had to be listed
  std::vector<Port> outputs;
  std::vector<NodeId> nodes;       // in dataflow order, counting captures
  std::vector<ValueId> constants;  // initializers and Constant nodes, read or not
  std::uint32_t constant_nodes = 0;
  std::string unknown_fields;
};

/// Domain to version.
using Opsets = std::map<std::string, std::int64_t, std::less<>>;

struct Function {
  Op id;
  GraphId body = kNone;
  std::vector<Attribute> parameters;  // sorted by name, with their defaults
  Opsets opsets;
  std::uint32_t calls = 0;  // nodes that call it, anywhere in the file
  /// It defines an op that runtimes implement, for those that do not; or only such functions call
  /// it.
  bool is_fallback = false;
};

struct Model {
  std::filesystem::path path;        // empty for a model that was made from another
  std::uint64_t file_bytes = 0;      // the model's own file
  std::uint64_t external_bytes = 0;  // the external data files that it names
  std::uint64_t trace_bytes = 0;     // the stack traces and other metadata of its nodes
  std::string producer;
  std::string producer_version;
  std::map<std::string, std::string> metadata;
  SizeRanges size_ranges;  // that the exporter promised, for dimensions of the inputs
  std::int64_t ir_version = 0;
  Opsets opsets;

  std::vector<Graph> graphs;  // a graph comes after its parent
  std::vector<Node> nodes;
  std::vector<Value> values;
  std::vector<Tensor> tensors;
  std::vector<Type> types;
  std::vector<Op> ops;
  std::vector<const OpTraits*> op_traits;  // by op
  std::vector<Schema> schemas;
  std::vector<std::shared_ptr<const Origin>> origins;  // a report keeps those of its findings
  std::vector<Function> functions;                     // callees before their callers

  /// All uses, ordered by value: those of value v start at use_starts[v].
  std::vector<Use> uses;
  std::vector<std::uint32_t> use_starts;

  std::string unknown_fields;             // also training_info, which is compared as bytes
  std::vector<std::string> data_files;    // that it names as its external data, sorted
  std::vector<std::string> absent_files;  // among those
  std::string absent_values;              // a warning, if any tensor lacks values that are needed
  std::vector<std::string> warnings;

  Arena arena;

  const Graph& main() const { return graphs[kMainGraph]; }
  const Op& op_of(NodeId node) const { return ops[nodes[node].op]; }
  const OpTraits& traits_of(NodeId node) const { return *op_traits[nodes[node].op]; }

  std::span<const Use> uses_of(ValueId value) const {
    return std::span(uses).subspan(use_starts[value], use_starts[value + 1] - use_starts[value]);
  }
  /// As the file declares it; a type that says nothing if there is none.
  Type type_of(const Port& port) const { return port.type == kNone ? Type() : types[port.type]; }

  /// Of a constant, or of an input that has a default.
  const Tensor& tensor_of(ValueId value) const { return tensors[values[value].tensor]; }
  /// Null unless `value` is a constant. It may be kNone.
  const Tensor* constant(ValueId value) const {
    if (value == kNone || values[value].kind != Value::Kind::Constant) return nullptr;
    return &tensor_of(value);
  }
  /// kNone for an input, a constant, or kNone.
  NodeId producer_of(ValueId value) const {
    return value == kNone ? kNone : values[value].producer;
  }

  /// Null if the exporter left none.
  const Origin* origin_of(NodeId node) const {
    return nodes[node].origin == kNone ? nullptr : origins[nodes[node].origin].get();
  }
  bool lies_in_fallback(GraphId graph) const {
    return graphs[graph].function != kNone && functions[graphs[graph].function].is_fallback;
  }

  /// The imports that bind the ops of a graph: its function's, or the model's.
  const Opsets& opsets_of(GraphId graph) const;
  /// What leaving an attribute off means, by the op's schema or the called function. May be null.
  const Attribute* default_of(NodeId node, std::string_view attribute_name) const;
};

/// Null if `attributes`, which are sorted by name, have none of that name.
const Attribute* find_attribute(std::span<const Attribute> attributes, std::string_view name);

/// Fills in Model::uses, from the nodes.
void index_uses(Model& model);

/// The attribute or function whose graph defines a value, such as "else_branch". May be empty.
std::string place_of(const Model& model, ValueId value);

/// By node: an earlier one of its graph has its name, which ONNX Runtime refuses.
std::vector<bool> repeated_names(const Model& model);

/// Whether a node draws random numbers, or may.
bool draws_numbers(const Model& model, NodeId node);

/// Whether the op of a node is such a one, or that of any node in the graphs that it runs.
bool runs_op(const Model& model, NodeId node, bool (*is_such)(const OpTraits&));

/// The symbols that stand alone in a dimension of one of the model's ports.
SymbolSet port_symbols(const Model& model);

/// Where a node lies in the source model, such as "encoder.layer.3.attention": from the exporter's
/// metadata, else the node's name, else the name of a weight that it alone reads. May be empty.
std::string module_path(const Model& model, NodeId node);

}  // namespace archdiff::graph
