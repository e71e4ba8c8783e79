#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/model.h"
#include "match/port_names.h"
#include "support/hash.h"

namespace archdiff::match {

using graph::kNone;
using VertexId = std::uint32_t;

/// An input slot. A constant is no vertex, but a label on the slot that reads it.
struct Operand {
  VertexId from = kNone;
  std::uint32_t from_slot = 0;
  std::uint32_t constant =
      0;  // hashes type and shape, and a small constant's values; 0 if there is none

  bool is_live() const { return from != kNone; }
};

struct Reader {
  VertexId to = kNone;
  std::uint32_t slot = 0;
  std::uint32_t from_slot = 0;
};

struct Vertex {
  enum class Kind : std::uint8_t { Body, Input, Node, Output };

  Kind kind = Kind::Node;
  /// A port that is known by its name, not its position. If the name is an anchor,
  /// `attributes` is its hash, else 0.
  bool is_named = false;
  /// The other side has a node with the same weights.
  bool weights_survive = false;
  /// This side has more nodes of this op than the other.
  bool op_in_surplus = false;
  std::uint32_t id = 0;   // a GraphId, a NodeId or a port's position
  VertexId body = kNone;  // of the graph that it lies in
  /// What is nested in it lies between this vertex and that one: after a body, before a node.
  VertexId nest_bound = kNone;
  std::uint32_t arity = 0;  // its own inputs; a node's further operands are its subgraphs' outputs
  std::uint32_t name = 0;   // a short hash: it only breaks ties

  Hash op = 0;
  Hash attributes = 0;  // and the number of outputs
  Hash label = 0;       // op, attributes and constants
  Hash weights = 0;     // their values; 0 if it reads none, or they are ignored
};

/// A whole model as one dataflow graph, in topological order. Subgraphs lie inline before their
/// owner, so a capture is an edge like any other.
struct Flow {
  const graph::Model* model = nullptr;
  std::vector<Vertex> vertices;
  std::vector<VertexId> body_of_graph;

  std::vector<Operand> operands;
  std::vector<std::uint32_t> operand_starts;
  std::vector<Reader> reader_list;
  std::vector<std::uint32_t> reader_starts;

  const Vertex& operator[](VertexId vertex) const { return vertices[vertex]; }
  VertexId size() const { return static_cast<VertexId>(vertices.size()); }

  std::span<const Operand> inputs(VertexId vertex) const {
    return {operands.data() + operand_starts[vertex], vertices[vertex].arity};
  }
  std::span<const Operand> all_operands(VertexId vertex) const {
    return {operands.data() + operand_starts[vertex], operands.data() + operand_starts[vertex + 1]};
  }
  /// For a subgraph's output, the owner.
  std::span<const Reader> all_readers(VertexId vertex) const {
    return {reader_list.data() + reader_starts[vertex],
            reader_list.data() + reader_starts[vertex + 1]};
  }
  std::span<const Reader> readers(VertexId vertex) const {
    return vertices[vertex].kind == Vertex::Kind::Output ? std::span<const Reader>()
                                                         : all_readers(vertex);
  }
  /// The ports and nodes of a graph, without what is nested in them.
  std::vector<VertexId> members(VertexId body) const;
};

/// `other` tells which names of functions mean anything: those that both sides have.
Flow make_flow(const graph::Model& model, const graph::Model& other, const PortNames& port_names);

/// Sets weights_survive and op_in_surplus.
void mark_against(Flow& flow, const Flow& other);

}  // namespace archdiff::match
