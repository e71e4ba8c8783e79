#include "judge/examples.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

namespace archdiff::judge {
namespace {

/// Less is the last digits of a float32.
constexpr double kLeastShift = 1e-6;

std::string trouble_with(const Tally& tally) {
  if (tally.compared.empty() && !tally.uncompared)
    return "the model is too large to be run without its weights";
  const Observation& seen = tally.compared.empty() ? *tally.uncompared : tally.compared.front();
  for (const Side side : kSides) {
    const auto& error = seen.errors[side];
    if (!error) continue;
    if (error->is_over_limit()) return fmt::format("{} passed {}", name_of(side), error->what());
    if (!error->blames_model()) return error->what();
    return fmt::format(
        "{}: {}",
        seen.errors[opposite(side)] ? "neither side runs" : fmt::format("{} fails", name_of(side)),
        error->what());
  }
  for (const results::Objection& objection : seen.objections) {
    if (objection.cause == Cause::BaseNan) return "base computes NaN";
    if (seen.outcome != Outcome::Agreed && objection.cause != Cause::ValuesDiffer)
      return reason_for(objection.cause, objection.side, objection.detail);
  }
  return {};
}

}  // namespace

std::vector<Tally> run_examples(Meter& meter) {
  const bool can_run = meter.has_own_weights() || can_run_whole(meter.bench.subject);
  std::vector<Tally> tallies;
  for (const examples::Binding& example : meter.bench.inputs.examples())
    tallies.push_back(can_run ? meter.measure(example) : Tally());
  return tallies;
}

void weigh_examples(std::span<const Tally> tallies, Bench& bench, Rounds& rounds, bool compares) {
  for (const Tally& tally : tallies) {
    if (const auto& seen = tally.uncompared; seen && seen->errors.head && !seen->errors.base)
      rounds.add_example(*seen);
    if (!compares || tally.compared.empty() || tally.compared.front().outcome == Outcome::Agreed)
      continue;
    Seen seen = bench.observe(tally.compared.front().trial);
    bench.rule_out_rounding(seen);
    rounds.add_example(std::move(seen.observation));
  }
}

std::vector<results::ExampleRun> describe_examples(const Pair& pair,
                                                   std::span<const examples::Binding> examples,
                                                   std::span<const Tally> tallies) {
  std::vector<results::ExampleRun> runs;
  for (const auto& [example, tally] : std::views::zip(examples, tallies)) {
    results::ExampleRun& run = runs.emplace_back(example.example->name, tally.shifts());
    std::erase_if(run.outputs, [](const auto& shift) { return shift.relative < kLeastShift; });
    run.trouble = trouble_with(tally);
    for (const ValuePair root : trials::whole_models(pair).roots) {
      const auto is_fed = [&](Side side) {
        return root[side] != kNone && (pair[side].values[root[side]].tensor != kNone ||
                                       example.inputs.contains(pair[side].values[root[side]].name));
      };
      const Side side = root.head == kNone ? Side::Base : Side::Head;
      if (std::ranges::none_of(kSides, is_fed))
        run.generated.emplace_back(pair[side].values[root[side]].name);
    }
  }
  return runs;
}

}  // namespace archdiff::judge
