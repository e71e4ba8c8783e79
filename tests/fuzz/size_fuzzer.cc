// Two size expressions, a line each. If they have one normal form, the differ calls them the same
// dimension, so they must be worth the same.

#include "fuzzer.h"
#include "graph/size_expression.h"
#include "support/hash.h"

void archdiff::fuzz(std::string_view input) {
  const auto [first, second] = split_at(input, "\n");
  const graph::SymbolSet known{"n", "m"};
  const graph::SizeExpression one(first, known);
  const graph::SizeExpression other(second, known);
  const bool are_same = one.normal_form() == other.normal_form();
  for (const Hash range : {2, 7, 1'000, INT32_MAX}) {
    const auto size_of = [&](std::string_view symbol) {
      return static_cast<std::int64_t>(mix(hash_bytes(symbol), range) % range);
    };
    const auto size = one.evaluate(size_of);
    const auto other_size = other.evaluate(size_of);
    require(size.value_or(0) >= 0);
    require(!are_same || !size || !other_size || size == other_size);
  }
}
