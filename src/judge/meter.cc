#include "judge/meter.h"

#include <algorithm>
#include <ranges>

#include "trials/ordinary.h"

namespace archdiff::judge {

using graph::Trait;
using graph::ValueId;
using trials::Scenario;

std::vector<results::Shift> Tally::shifts() const {
  std::vector<results::Shift> shifts;
  for (const results::Loss& loss : losses | std::views::take(outputs)) {
    if (loss.shift().relative > 0) shifts.push_back(loss.shift());
  }
  std::ranges::stable_sort(shifts, std::greater(), &results::Shift::relative);
  return shifts;
}

std::optional<std::pair<results::Objection, Trial>> Tally::excess(
    const results::LossLimit& limit) const {
  if (compared.empty()) return std::nullopt;
  for (const results::Loss& loss : losses) {
    if (std::optional<results::Objection> objection = loss.objection(limit))
      return std::pair(*std::move(objection), compared[loss.worst_sample()].trial);
  }
  return std::nullopt;
}

// Past a choice, the least rounding may change all. So what it is made from is measured too.
Meter::Meter(Bench& of) : bench(of) {
  const Pair& pair = bench.pair;
  const graph::Model& head = pair[Side::Head];
  const std::vector<bool>& is_data = bench.subject.layouts.head.is_data;
  trials::Piece piece = trials::whole_models(pair);
  blank_.outputs = piece.exits.size();
  std::vector<bool> follows_choice(head.values.size());
  for (const NodeId id : head.main().nodes) {
    const graph::Node& node = head.nodes[id];
    const auto reads = std::array{node.inputs, node.captures()} | std::views::join |
                       std::views::filter([](ValueId value) { return value != kNone; }) |
                       std::ranges::to<std::vector>();
    const bool follows =
        std::ranges::any_of(reads, [&](ValueId value) { return follows_choice[value]; });
    bool chooses = runs_op(head, id, [](const graph::OpTraits& op) {
      return op.has(Trait::Chooses) || op.has(Trait::Experts);
    });
    chooses &= std::ranges::any_of(reads, [&](ValueId value) { return is_data[value]; });
    for (std::uint32_t slot = 0; chooses && !follows && slot < node.inputs.size(); ++slot) {
      const ValueId value = node.inputs[slot];
      const ValueId other = head.producer_of(value) != kNone && is_data[value]
                                ? pair.counterpart(Side::Head, value, {id, slot})
                                : kNone;
      if (pair[Side::Base].producer_of(other) != kNone) piece.exits.push_back({other, value});
    }
    for (const ValueId output : node.outputs) {
      if (output != kNone) follows_choice[output] = follows || chooses;
    }
  }
  for (const ValuePair exit : piece.exits)
    blank_.losses.emplace_back(std::string(head.values[exit.head].name), follows_choice[exit.head]);
  prepare(bench.subject, piece);
  piece_ = std::make_shared<const trials::Piece>(std::move(piece));
}

Tally Meter::measure(std::span<const Scenario> scenarios) {
  Tally tally = blank_;
  std::unordered_set<Hash> fed;
  for (const Scenario& scenario : scenarios) add(tally, scenario, fed);
  return tally;
}

Tally Meter::measure(const examples::Binding& example) {
  Tally tally = blank_;
  std::unordered_set<Hash> fed;
  for (const Scenario& scenario : trials::given_scenarios(&example)) {
    if (tally.compared.empty()) add(tally, scenario, fed);
  }
  return tally;
}

void Meter::add(Tally& tally, const Scenario& scenario, std::unordered_set<Hash>& fed) {
  std::optional<Seen> seen = bench.observe_if_new(bench.inputs.trial_of(piece_, scenario), fed);
  if (!seen) return;
  if (!seen->observation.has_compared()) {
    if (!tally.uncompared) tally.uncompared = std::move(seen->observation);
    return;
  }
  const results::Tolerance counted{.is_score = true, .padded = seen->standard.tolerance.padded};
  for (auto&& [exit, loss] : std::views::zip(piece_->exits, tally.losses))
    loss.add(seen->values.base[exit.base], seen->values.head[exit.head], counted);
  tally.compared.push_back(std::move(seen->observation));
}

}  // namespace archdiff::judge
