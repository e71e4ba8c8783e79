#include "infer/fact.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "graph/tensor_data.h"
#include "support/hash.h"

namespace archdiff::infer {

const Fact* FactPool::intern(Fact fact) {
  const auto elements = fact.dims ? count_elements(*fact.dims) : std::nullopt;
  if (!elements) fact.dims.reset();
  if (fact.values &&
      (elements != std::ssize(*fact.values) ||
       !std::ranges::all_of(*fact.values, [](double x) { return std::isfinite(x); }))) {
    fact.values.reset();
  }
  return &*facts_.insert(std::move(fact)).first;
}

std::size_t FactPool::Hasher::operator()(const Fact& fact) const {
  auto hash = static_cast<Hash>(fact.element.type);
  if (fact.dims) {
    for (const std::int64_t size : *fact.dims) hash = mix(hash, size);
  }
  if (fact.values) {
    // Adding zero turns -0.0, which compares equal to 0.0, into it.
    for (const double value : *fact.values) hash = mix(hash, std::bit_cast<Hash>(value + 0.0));
  }
  return hash;
}

std::optional<std::int64_t> count_elements(std::span<const std::int64_t> dims) {
  if (dims.size() > kMaxRank) return std::nullopt;
  // Zeros are left out of the product, so that the product of any of the dims is in range too.
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : dims) {
    empty |= size == 0;
    if (size < 0 || (size > 0 && __builtin_mul_overflow(product, size, &product))) return {};
  }
  return empty ? 0 : product;
}

Fact fact_of(const graph::Tensor& tensor) {
  Fact fact{.element = {tensor.type, true}, .dims = tensor.copy_dims()};
  if (!tensor.is_weight) fact.values = graph::read_numbers(tensor, kMaxValues);
  return fact;
}

}  // namespace archdiff::infer
