#include "judge/meter.h"

#include <algorithm>
#include <ranges>

#include "trials/ordinary.h"

namespace archdiff::judge {

using graph::Trait;
using graph::ValueId;
using trials::Scenario;
using Choices = results::Loss::Choices;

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
  std::optional<std::pair<results::Objection, Trial>> worst;
  for (const results::Loss& loss : losses) {
    std::optional<results::Objection> objection = loss.objection(limit);
    if (objection && (!worst || verdict_of(objection->cause) > verdict_of(worst->first.cause)))
      worst = {*std::move(objection), compared[loss.worst_sample()].trial};
  }
  return worst;
}

// Past a choice, the least rounding may change all. So what it is made from is measured too, and
// what follows it is measured again in a run where head is given base's choices.
Meter::Meter(Bench& of) : bench(of) {
  const Pair& pair = bench.pair;
  const graph::Model& head = pair[Side::Head];
  const std::vector<bool>& is_data = bench.subject.layouts.head.is_data;
  trials::Piece piece = trials::whole_models(pair);
  blank_.outputs = piece.exits.size();
  std::vector<Choices> behind(head.values.size());
  for (const NodeId id : head.main().nodes) {
    const graph::Node& node = head.nodes[id];
    Choices choices = Choices::None;
    bool reads_data = false;
    for (const ValueId value : std::array{node.inputs, node.captures()} | std::views::join) {
      if (value == kNone) continue;
      choices = std::max(choices, behind[value]);
      reads_data |= is_data[value];
    }
    if (reads_data && choices != Choices::Hidden &&
        runs_op(head, id, [](const graph::OpTraits& op) {
          return op.has(Trait::Chooses) || op.has(Trait::Experts);
        })) {
      for (std::uint32_t slot = 0; slot < node.inputs.size(); ++slot) {
        const ValueId value = node.inputs[slot];
        const ValueId other = head.producer_of(value) != kNone && is_data[value]
                                  ? pair.counterpart(Side::Head, value, {id, slot})
                                  : kNone;
        if (pair[Side::Base].producer_of(other) != kNone) piece.exits.push_back({other, value});
      }
      choices = note_choice(id) ? Choices::Checked : Choices::Hidden;
    }
    for (const ValueId output : node.outputs) {
      if (output != kNone) behind[output] = choices;
    }
  }
  for (const bool chooses_as_base : {false, true}) {
    for (const ValuePair exit : piece.exits) {
      const Choices choices = behind[exit.head];
      if (chooses_as_base && (choices != Choices::Checked ||
                              std::ranges::contains(choices_, exit.head, &ValuePair::head)))
        continue;
      probes_.push_back({exit, chooses_as_base});
      blank_.losses.emplace_back(std::string(head.values[exit.head].name),
                                 chooses_as_base ? Choices::None : choices);
    }
  }
  prepare(bench.subject, piece);
  piece_ = std::make_shared<const trials::Piece>(std::move(piece));
}

bool Meter::note_choice(NodeId node) {
  const Pair& pair = bench.pair;
  const NodeId partner = pair.matching.nodes.head[node];
  if (partner == kNone || !pair[Side::Head].traits_of(node).has(Trait::Chooses)) return false;
  for (const auto [base, head] : std::views::zip(pair[Side::Base].nodes[partner].outputs,
                                                 pair[Side::Head].nodes[node].outputs)) {
    if (base != kNone && head != kNone) choices_.push_back({base, head});
  }
  return true;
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
  std::optional<Seen> guided;
  if (probes_.size() > piece_->exits.size()) {
    Trial trial = seen->observation.trial;
    for (const ValuePair choice : choices_) {
      if (const infer::Fact* fact = trial.sizing->facts.head[choice.head])
        trial.forced.push_back({choice, fact->element.type});
    }
    guided.emplace(bench.observe(trial));
  }
  const results::Tolerance counted{.is_score = true, .padded = seen->standard.tolerance.padded};
  for (auto&& [probe, loss] : std::views::zip(probes_, tally.losses)) {
    Seen& run = probe.chooses_as_base && guided->observation.has_compared() ? *guided : *seen;
    loss.add(run.values.base[probe.exit.base], run.values.head[probe.exit.head], counted);
  }
  tally.compared.push_back(std::move(seen->observation));
}

}  // namespace archdiff::judge
