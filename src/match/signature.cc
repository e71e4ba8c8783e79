#include "match/signature.h"

#include <ranges>

#include "support/large_table.h"

namespace archdiff::match {
namespace {

std::uint32_t fold(Hash seed, std::uint32_t value) {
  return static_cast<std::uint32_t>(((seed ^ value) * 0x9e3779b97f4a7c15U) >> 32U);
}

/// Adds a neighbour, and all that it sees further on. A sum, since readers have no order.
void add_neighbour(Neighbourhood& neighbourhood, Hash edge, const Vertex& neighbour,
                   const Neighbourhood& beyond) {
  const Hash label = mix(edge, neighbour.label);
  const Hash op = mix(edge, neighbour.op);
  for (std::size_t step = 0; step < Neighbourhood::kSteps; ++step) {
    neighbourhood.labels[step] += fold(label, step == 0 ? 0 : beyond.labels[step - 1]);
  }
  for (std::size_t step = 0; step < Neighbourhood::kOpSteps; ++step) {
    neighbourhood.ops[step] +=
        static_cast<std::uint16_t>(fold(op, step == 0 ? 0 : beyond.ops[step - 1]) >> 16U);
  }
  neighbourhood.cone += mix(label, beyond.cone);
}

}  // namespace

std::vector<Signature> signatures_of(const Flow& flow) {
  std::vector<Signature> signatures;
  reserve_table(signatures, flow.size());
  signatures.resize(flow.size());
  for (VertexId vertex = 0; vertex < flow.size(); ++vertex) {
    Signature& signature = signatures[vertex];
    signature.role = flow[vertex].label;
    for (std::uint32_t slot = 0; const Operand& operand : flow.all_operands(vertex)) {
      const Hash edge = mix(slot++, operand.from_slot);
      if (!operand.is_live()) continue;
      add_neighbour(signature.upstream, edge, flow[operand.from],
                    signatures[operand.from].upstream);
      signature.role = mix(signature.role, edge + signatures[operand.from].role);
    }
  }
  for (const VertexId vertex : std::views::iota(0U, flow.size()) | std::views::reverse) {
    Signature& signature = signatures[vertex];
    Hash fed = 0;
    for (const Reader& reader : flow.all_readers(vertex)) {
      const Hash edge = mix(reader.slot, reader.from_slot);
      add_neighbour(signature.downstream, edge, flow[reader.to], signatures[reader.to].downstream);
      fed += mix(edge, signatures[reader.to].role);
    }
    signature.role = mix(signature.role, fed);
  }
  return signatures;
}

}  // namespace archdiff::match
