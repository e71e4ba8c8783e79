#include "graph/op.h"

#include <algorithm>

#include "support/text.h"

namespace archdiff::graph {

std::string to_string(const Op& op) {
  std::string text = op.domain.empty() ? op.type : op.domain + "::" + op.type;
  return op.overload.empty() ? text : text + ":" + op.overload;
}

bool is_among(const Op& op, std::string_view ops) {
  if (op.type.contains('.') || !ops.contains(op.type)) return false;
  const char* prefix = op.domain == "com.microsoft" ? "ms."
                       : op.domain == "ai.onnx.ml"  ? "ml."
                                                    : "";
  return (op.domain.empty() || *prefix != '\0') &&
         std::ranges::contains(split(ops, ' '), prefix + op.type);
}

}  // namespace archdiff::graph
