#include "metrics/ceilings.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fnmatch.h>

namespace archdiff::metrics {
namespace {

/// The standard's ops go with or without their domain.
bool is_denied(const graph::Op& op, const OpCeilings& ceilings) {
  const std::string full = (op.domain.empty() ? "ai.onnx" : op.domain) + "::" + op.type;
  return std::ranges::any_of(ceilings.denied_ops, [&](const std::string& pattern) {
    const std::string wanted = pattern.contains("::") ? pattern : "ai.onnx::" + pattern;
    return ::fnmatch(wanted.c_str(), full.c_str(), FNM_CASEFOLD) == 0;
  });
}

std::map<std::string, std::uint64_t> count_denied(const graph::Model& model,
                                                  const OpCeilings& ceilings) {
  std::vector<std::uint64_t> nodes(model.ops.size());
  for (const graph::Node& node : model.nodes)
    nodes[node.op] += model.lies_in_fallback(node.graph) ? 0 : 1;
  std::map<std::string, std::uint64_t> counts;
  for (graph::OpId op = 0; op < nodes.size(); ++op) {
    if (nodes[op] > 0 && is_denied(model.ops[op], ceilings))
      counts[to_string(model.ops[op])] = nodes[op];
  }
  return counts;
}

std::uint64_t opset_of(const graph::Model& model) {
  const auto standard = model.opsets.find("");
  return standard == model.opsets.end() ? 0 : std::max<std::int64_t>(standard->second, 0);
}

}  // namespace

std::vector<Breach> breaches_of(const graph::Model* base, const graph::Model& head,
                                const OpCeilings& ceilings) {
  std::vector<Breach> breaches;
  if (ceilings.max_opset && std::cmp_greater(opset_of(head), *ceilings.max_opset)) {
    breaches.push_back(
        {.max = static_cast<std::uint64_t>(*ceilings.max_opset), .head = opset_of(head)});
    if (base != nullptr) breaches.back().base = opset_of(*base);
  }
  if (!ceilings.denied_ops.empty()) {
    std::map<std::string, std::uint64_t> before;
    if (base != nullptr) before = count_denied(*base, ceilings);
    for (const auto& [op, nodes] : count_denied(head, ceilings)) {
      breaches.push_back({.op = op, .head = nodes});
      if (base != nullptr) breaches.back().base = before[op];
    }
  }
  for (Breach& breach : breaches) breach.verdict = past_ceiling(breach.head > breach.base);
  return breaches;
}

}  // namespace archdiff::metrics
