#include "graph/type.h"

namespace archdiff::graph {

std::string to_string(const Dim& dim) {
  return dim.size ? std::to_string(*dim.size) : dim.symbol.empty() ? "?" : dim.symbol;
}

std::string to_string(const Type& type) {
  std::string text;
  for (const std::string& container : type.containers) text += container + "<";
  text += name_of(type.element);
  if (type.shape) {
    std::string dims;
    for (const Dim& dim : *type.shape) {
      if (!dims.empty()) dims += ", ";
      dims += to_string(dim);
    }
    text += "[" + dims + "]";
  }
  return text.append(type.containers.size(), '>');
}

}  // namespace archdiff::graph
