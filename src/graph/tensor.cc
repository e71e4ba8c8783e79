#include "graph/tensor.h"

namespace archdiff::graph {

Type type_of(const Tensor& tensor) {
  std::vector<Dim> shape;
  shape.reserve(tensor.dims.size());
  for (const std::int64_t size : tensor.dims) shape.push_back({.size = size});
  return {.element = tensor.type, .shape = std::move(shape)};
}

}  // namespace archdiff::graph
