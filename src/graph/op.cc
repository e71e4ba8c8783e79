#include "graph/op.h"

#include <algorithm>
#include <ranges>

namespace archdiff::graph {

std::string to_string(const Op& op) {
  std::string text = op.domain.empty() ? op.type : op.domain + "::" + op.type;
  return op.overload.empty() ? text : text + ":" + op.overload;
}

std::string listed_name(const Op& op) {
  if (op.type.contains('.')) return {};
  if (op.domain == "com.microsoft") return "ms." + op.type;
  if (op.domain == "ai.onnx.ml") return "ml." + op.type;
  return op.domain.empty() ? op.type : "";
}

bool is_among(const Op& op, std::string_view ops) {
  if (!ops.contains(op.type)) return false;
  const std::string name = listed_name(op);
  return std::ranges::any_of(ops | std::views::split(' '),
                             [&](const auto word) { return std::string_view(word) == name; });
}

}  // namespace archdiff::graph
