#include "graph/tensor.h"

#include <algorithm>
#include <utility>

namespace archdiff::graph {

Type type_of(const Tensor& tensor) {
  std::vector<Dim> shape;
  shape.reserve(tensor.dims.size());
  for (const std::int64_t size : tensor.dims) shape.push_back({.size = size});
  return {.element = tensor.type, .shape = std::move(shape)};
}

bool same_shape(const Tensor& first, const Tensor& second) {
  return std::ranges::equal(first.dims, second.dims);
}

bool same_type(const Tensor& first, const Tensor& second) {
  return first.type == second.type && same_shape(first, second);
}

Hash shape_key(const Tensor& tensor) {
  Hash hash = std::to_underlying(tensor.type);
  for (const std::int64_t size : tensor.dims) hash = mix(hash, size);
  return hash;
}

Hash content_key(const Tensor& tensor) {
  return mix(shape_key(tensor), tensor.fingerprint);
}

}  // namespace archdiff::graph
