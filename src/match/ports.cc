#include "match/ports.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace archdiff::match {
namespace {

using Kind = Vertex::Kind;

graph::Port port_at(const Flow& flow, VertexId vertex) {
  const Vertex& port = flow[vertex];
  const graph::Graph& graph = flow.model->graphs[flow[port.body].id];
  return (port.kind == Kind::Input ? graph.inputs : graph.outputs)[port.id];
}

graph::Type type_of(const Flow& flow, VertexId vertex) {
  return flow.model->type_of(port_at(flow, vertex));
}

std::string_view name_of(const Flow& flow, VertexId vertex) {
  return flow.model->values[port_at(flow, vertex).value].name;
}

/// Whether a node of one op, or an input, gives or reads both ports.
bool serve_alike(const Pairing& pairing, Pair ports) {
  const auto same_op = [&](VertexId base) {
    return base != kNone && !pairing.is_unpaired(Side::Base, base) &&
           pairing.base()[base].op == pairing.head()[pairing.partner(Side::Base, base)].op;
  };
  if (pairing.base()[ports.base].kind == Kind::Output) {
    const Operand& source = pairing.base().inputs(ports.base).front();
    return same_op(source.from) && pairing.agree(source, pairing.head().inputs(ports.head).front());
  }
  return std::ranges::any_of(pairing.base().readers(ports.base), [&](const Reader& reader) {
    return same_op(reader.to) &&
           std::ranges::contains(pairing.head().inputs(pairing.partner(Side::Base, reader.to)),
                                 ports.head, &Operand::from);
  });
}

/// A renamed port may also be of another width, or have other sizes if it is used as before.
bool may_be_renamed(const Pairing& pairing, Pair ports) {
  const graph::Type base = type_of(pairing.base(), ports.base);
  const graph::Type head = type_of(pairing.head(), ports.head);
  const auto family = [](graph::DataType type) {
    return is_floating(type) ? 0 : type == graph::DataType::String ? 1 : 2;
  };
  const bool are_typed =
      base.element != graph::DataType::Undefined && head.element != graph::DataType::Undefined;
  if (are_typed &&
      (base.containers != head.containers || family(base.element) != family(head.element)))
    return false;
  if (!base.shape || !head.shape) return true;
  if (base.shape->size() != head.shape->size()) return false;
  const auto agree = [](const graph::Dim& one, const graph::Dim& other) {
    return !one.size || !other.size || one.size == other.size;
  };
  return std::ranges::equal(*base.shape, *head.shape, agree) || serve_alike(pairing, ports);
}

void pair_by_name(Pairing& pairing, const Vertices& members) {
  Sides<std::map<std::pair<Kind, std::string_view>, VertexId>> named;
  for (const Side side : kSides) {
    for (const VertexId member : members[side]) {
      const Vertex& port = pairing.flow(side)[member];
      if (port.is_named && port.attributes == 0)
        named[side][{port.kind, name_of(pairing.flow(side), member)}] = member;
    }
  }
  for (const auto& [name, base] : named.base) {
    const auto head = named.head.find(name);
    if (head == named.head.end()) continue;
    const Pair ports{base, head->second};
    for (const Side side : kSides) {
      if (!pairing.is_unpaired(side, ports[side]))
        pairing.unpair(pairing.pair_of(side, ports[side]));
    }
    pairing.join(ports);
  }
}

}  // namespace

void pair_remaining_ports(Pairing& pairing, Growth& growth, const Vertices& vertices) {
  for (const bool by_name : {true, false}) {
    const auto key = [&](Side side, VertexId vertex) -> Hash {
      const Vertex& port = pairing.flow(side)[vertex];
      const Hash place = place_key(pairing, side, vertex);
      if (place == 0 || port.kind == Kind::Node) return 0;
      return mix(place, by_name ? port.name : port.id,
                 std::to_underlying(type_of(pairing.flow(side), vertex).element));
    };
    for_each_bucket(pairing, vertices, key, [&](const Vertices& bucket) {
      const Pair ports{bucket.base.front(), bucket.head.front()};
      if (pairing.can_join(ports)) growth.commit(ports);
    });
  }
  growth.grow();
}

void settle_model_ports(Pairing& pairing, bool ignore_names) {
  Vertices members;
  for (const Side side : kSides)
    members[side] = pairing.flow(side).members(pairing.flow(side).body_of_graph[graph::kMainGraph]);
  if (!ignore_names) pair_by_name(pairing, members);

  for (const VertexId member : members.base) {
    if (!pairing.base()[member].is_named || pairing.is_unpaired(Side::Base, member)) continue;
    const Pair ports = pairing.pair_of(Side::Base, member);
    if (name_of(pairing.base(), ports.base) != name_of(pairing.head(), ports.head) &&
        !may_be_renamed(pairing, ports))
      pairing.unpair(ports);
  }
}

}  // namespace archdiff::match
