#include "judge/amplify.h"

#include <memory>

#include "results/shift.h"

namespace archdiff::judge {
namespace {

constexpr std::int64_t kLongSize = 32;
constexpr double kPlainShift = 0.01;

std::vector<trials::Scenario> beyond(const Trial& witness, const trials::Inputs& inputs) {
  std::vector<trials::Scenario> scenarios;
  for (const int factor : {2, 4}) {
    for (const trials::Symbol& symbol : inputs.symbols()) {
      const auto size = witness.sizing->dims.find(symbol.name);
      if (size != witness.sizing->dims.end() && size->second >= kLongSize &&
          symbol.range.contains(factor * size->second))
        scenarios.push_back(inputs.resized(witness, symbol.name, factor * size->second));
    }
  }
  if (witness.piece->is_whole() && witness.scenario.scale > 1)
    scenarios.emplace_back(witness.scenario).scale *= 4;
  return scenarios;
}

double largest(const std::vector<results::Shift>& shifts) {
  return shifts.empty() ? 0 : shifts.front().relative;
}

}  // namespace

std::vector<results::Shift> amplify(Bench& bench, const Trial& witness,
                                    std::vector<results::Shift> shifts) {
  if (largest(shifts) > kPlainShift || witness.is_of_example()) return shifts;
  const auto whole = std::make_shared<trials::Piece>(trials::whole_models(bench.pair));
  prepare(bench.subject, *whole);
  for (trials::Scenario& scenario : beyond(witness, bench.inputs)) {
    if (largest(shifts) > kPlainShift) break;
    if (!witness.piece->is_whole()) scenario.planted.reset();  // it was a root of the window
    const Seen seen = bench.observe(bench.inputs.trial_of(whole, scenario));
    if (!seen.observation.has_compared()) continue;
    results::Shifts further;
    add_shifts(further, seen);
    if (largest(further.list()) > largest(shifts)) shifts = further.list();
  }
  return shifts;
}

}  // namespace archdiff::judge
