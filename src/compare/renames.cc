#include "compare/renames.h"

#include <algorithm>
#include <functional>

namespace archdiff::compare {
namespace {

/// The mean share that the two have in common, over the counts that either has.
double likeness(const Sketch& base, const Sketch& head) {
  double sum = 0;
  int parts = 0;
  for (std::size_t part = 0; part < base.counts.size(); ++part) {
    std::uint64_t common = 0;
    std::uint64_t total = 0;
    for (const auto& [key, count] : head.counts.at(part)) total += count;
    for (const auto& [key, count] : base.counts.at(part)) {
      const auto other = head.counts.at(part).find(key);
      common += other == head.counts.at(part).end() ? 0 : std::min(count, other->second);
      total += count;
    }
    if (total == 0) continue;
    sum += 2 * static_cast<double>(common) / static_cast<double>(total);
    ++parts;
  }
  return parts == 0 ? 0 : sum / parts;
}

}  // namespace

void Sketch::add(const graph::Model& model) {
  auto& [ops, ports, shapes] = counts;
  for (const graph::Node& node : model.nodes) ++ops[hash_bytes(model.ops[node.op].type)];
  for (const auto* list : {&model.main().inputs, &model.main().outputs}) {
    for (const graph::Port& port : *list) ++ports[hash_bytes(model.values[port.value].name)];
  }
  for (const graph::Tensor& tensor : model.tensors) {
    if (tensor.is_weight) ++shapes[mix(tensor.dims.size(), tensor.elements)];
    values += tensor.fingerprint;
  }
}

std::vector<Sides<std::size_t>> pair_alike(const Sides<std::vector<Sketch>>& sketches,
                                           double least_likeness) {
  std::multimap<std::pair<double, bool>, Sides<std::size_t>, std::greater<>> candidates;
  for (std::size_t base = 0; base < sketches.base.size(); ++base) {
    for (std::size_t head = 0; head < sketches.head.size(); ++head) {
      const double alike = likeness(sketches.base[base], sketches.head[head]);
      const bool same_values = sketches.base[base].values == sketches.head[head].values;
      if (alike >= least_likeness) candidates.insert({{alike, same_values}, {base, head}});
    }
  }
  Sides<std::vector<bool>> taken{std::vector<bool>(sketches.base.size()),
                                 std::vector<bool>(sketches.head.size())};
  std::vector<Sides<std::size_t>> pairs;
  for (const auto& [strength, pair] : candidates) {
    if (taken.base[pair.base] || taken.head[pair.head]) continue;
    taken.base[pair.base] = taken.head[pair.head] = true;
    pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace archdiff::compare
