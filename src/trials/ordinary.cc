#include "trials/ordinary.h"

#include <algorithm>
#include <ranges>

#include "graph/tensor_data.h"

namespace archdiff::trials {
namespace {

constexpr std::size_t kMostSymbols = 8;

}  // namespace

std::vector<Scenario> first_scenarios() {
  return {
      {.plan = {2, 5, 3, 32, true}},
      {.plan = {3, 12, 7, 64, true}, .seed = 1, .is_positive = true, .cleared_flags = ~0U},
      {.plan = {1, 1, 1, 1}, .seed = 2},
      {.plan = {1, 7, 4, 32}, .seed = 3},
      {.plan = {2, 1, 6, 32}, .seed = 4},
      {.plan = {3, 6, 0, 64}, .seed = 5},
  };
}

std::vector<Scenario> spare_scenarios(const Inputs& inputs, const Trial& refused) {
  std::vector<Scenario> scenarios = inputs.counted(refused);
  scenarios.push_back({.plan = {1, 64, 0, 224}, .seed = 6});
  scenarios.push_back({.plan = {1, 512, 0, 256}, .seed = 7});
  scenarios.push_back({.plan = {1, 8, 0, 32}, .seed = 8, .is_positive = true});
  return scenarios;
}

std::vector<Scenario> given_scenarios(const examples::Binding* example) {
  const bool is_given = example == nullptr || example->example->is_measured;
  std::vector<Scenario> scenarios;
  for (const infer::SizePlan& plan : {infer::SizePlan{2, 5, 3, 32, true},
                                      {1, 7, 4, 32},
                                      {1, 1, 1, 1},
                                      {1, 6, 0, 64},
                                      {1, 64, 0, 224},
                                      {1, 512, 0, 256}})
    scenarios.push_back({.plan = plan, .is_given = is_given, .example = example});
  return scenarios;
}

std::vector<Scenario> other_shapes(const Inputs& inputs, const Trial& anchor) {
  std::vector<Scenario> scenarios;
  std::vector starts{anchor.scenario};
  for (const Symbol& symbol : inputs.symbols() | std::views::take(kMostSymbols)) {
    const auto size = anchor.sizing->dims.find(symbol.name);
    if (size == anchor.sizing->dims.end()) continue;
    const auto add = [&](std::int64_t wanted) {
      scenarios.push_back(inputs.resized(anchor, symbol.name, symbol.range.at_least(wanted)));
    };
    add(size->second + 1);
    // A network may take odd sides, or only even ones, and halves them several times.
    if (symbol.kind == infer::Axis::Kind::Image) {
      for (const std::int64_t more : {2, 8, 16}) add(size->second + more);
    }
    if (symbol.range.contains(0)) add(0);
    // Only without a cache does a padded token see nothing but padding.
    if (symbol.range.contains(0) && symbol.kind == infer::Axis::Kind::Past)
      starts.push_back(scenarios.back());
  }
  for (const Scenario& start : starts) {
    for (const Padding padding : {Padding::Right, Padding::Left, Padding::Whole})
      scenarios.emplace_back(start).padding = padding;
  }
  const auto flags = static_cast<unsigned>(std::min<std::size_t>(inputs.flags().size(), 16));
  for (unsigned cleared = 1; cleared < 1U << flags; ++cleared) {
    const auto count = static_cast<unsigned>(std::popcount(cleared));
    if (flags <= 4 || count == 1 || count + 1 >= flags)
      scenarios.emplace_back(anchor.scenario).cleared_flags = cleared;
  }
  scenarios.emplace_back(anchor.scenario).overrides_defaults = true;
  return scenarios;
}

std::vector<Scenario> past_weakened_masks(const Subject& subject, const Trial& anchor) {
  const Pair& pair = subject.pair;
  const auto scalar = [&](Side side, ValueId value) {
    const graph::Tensor* tensor = pair[side].constant(value);
    return tensor != nullptr && is_floating(tensor->type) ? number_of(tensor).value_or(0) : 0;
  };
  // No model's own scores come near the 10,000 that older ones subtract, but its inputs may.
  const double deepest = anchor.piece->is_whole() ? -1e5 : -1e3;
  double depth = 0;
  for (const NodeId node : anchor.piece->nodes(Side::Head)) {
    const NodeId partner = pair.matching.nodes.head[node];
    if (partner == kNone || subject.edits.nodes.head[node] != Edit::Changed) continue;
    const auto operands = std::views::zip(pair[Side::Base].nodes[partner].inputs,
                                          pair[Side::Head].nodes[node].inputs);
    const auto is_recast = [&](const auto& operand) {
      const auto [before, now] = operand;
      return !pair[Side::Base].constant(before) != !pair[Side::Head].constant(now);
    };
    if (std::ranges::any_of(operands, is_recast)) continue;  // it masks in another way now
    for (const auto [before, now] : operands) {
      const double mask = scalar(Side::Head, now);
      if (mask >= deepest && scalar(Side::Base, before) < std::min(mask, -1e3))
        depth = std::max(depth, -mask);
    }
  }
  std::vector<Scenario> scenarios;
  for (const Padding padding : {Padding::None, Padding::Left}) {
    if (depth == 0) break;
    Scenario& scenario = scenarios.emplace_back(anchor.scenario);
    scenario.scale = 64 * depth;
    scenario.padding = padding;
  }
  return scenarios;
}

std::vector<Scenario> other_values(const Trial& anchor) {
  std::vector<Scenario> scenarios;
  const auto add = [&](double scale, bool is_positive = false) {
    Scenario& scenario = scenarios.emplace_back(anchor.scenario);
    scenario.scale = scale;
    scenario.is_positive |= is_positive;
  };
  add(16);
  add(0x1p-8);
  add(0);
  scenarios.emplace_back(anchor.scenario).has_zeros = true;
  if (anchor.piece->is_whole()) return scenarios;
  add(0x1p-16);
  add(1, /*is_positive=*/true);
  add(-1, /*is_positive=*/true);
  return scenarios;
}

}  // namespace archdiff::trials
