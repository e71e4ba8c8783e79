#include "results/overflow.h"

#include <algorithm>
#include <cmath>

#include "graph/tensor_data.h"
#include "results/effects.h"

namespace archdiff::results {
namespace {

constexpr std::uint64_t kLargestMask = 1U << 20U;

/// Of the finite numbers that one of base's values holds.
double largest_in(const graph::Model& base, const runtime::Values& values, ValueId value) {
  double largest = 0;
  const auto add = [&](double number) {
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  };
  if (const graph::Tensor* constant = base.constant(value)) {
    std::ranges::for_each(read_numbers(*constant, kLargestMask).value_or(std::vector<double>()),
                          add);
  } else if (const auto found = values.find(value); found != values.end()) {
    for (const runtime::Array& array : found->second) {
      for (std::size_t i = 0; i < array.numbers(); ++i) add(array.number(i));
    }
  }
  return largest;
}

}  // namespace

std::optional<Overflow> find_overflow(const Pair& pair, const runtime::Values& base,
                                      const trials::Sizing& sizing) {
  const graph::Model& head = pair[Side::Head];
  const std::vector<const infer::Fact*>& facts = sizing.facts.head;
  const auto largest = [&](ValueId value) { return largest_in(pair[Side::Base], base, value); };
  for (const NodeId node : head.main().nodes) {
    const ValueId result = head.nodes[node].output(0);
    if (result == kNone || facts[result] == nullptr) continue;
    const graph::DataType type = facts[result]->element.type;
    const double limit = precision_of(type).largest;
    if (limit == 0 || bit_width(type) != 16) continue;

    const bool is_cast = head.traits_of(node).has(graph::Trait::Converts);
    const ValueId same = is_cast ? head.nodes[node].input(0) : result;
    const ValueId before = same == kNone ? kNone : pair.matching.values.head[same];
    const NodeId source = pair[Side::Base].producer_of(before);
    if (source == kNone || largest(before) <= limit) continue;
    // A mask of -1e9 is a constant that does not fit, and has a note of its own.
    const auto is_too_large = [&](ValueId input) { return largest(input) > limit; };
    if (is_cast || (!head.traits_of(node).has(graph::Trait::Fills) &&
                    std::ranges::none_of(pair[Side::Base].nodes[source].inputs, is_too_large)))
      return Overflow{describe(pair[Side::Base], source), largest(before), type};
  }
  return std::nullopt;
}

}  // namespace archdiff::results
