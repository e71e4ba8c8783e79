#include "graph/op.h"

#include <algorithm>
#include <ranges>

namespace archdiff::graph {

std::string to_string(const Op& op) {
  std::string text = op.domain.empty() ? op.type : op.domain + "::" + op.type;
  return op.overload.empty() ? text : text + ":" + op.overload;
}

bool is_among(const Op& op, std::string_view ops) {
  const std::string_view prefix = op.domain == "com.microsoft" ? "ms."
                                  : op.domain == "ai.onnx.ml"  ? "ml."
                                                               : "";
  if (!ops.contains(op.type) || op.type.contains('.') || (prefix.empty() && !op.domain.empty()))
    return false;
  return std::ranges::any_of(ops | std::views::split(' '), [&](const auto word) {
    const std::string_view name(word);
    return name.starts_with(prefix) && name.substr(prefix.size()) == op.type;
  });
}

}  // namespace archdiff::graph
