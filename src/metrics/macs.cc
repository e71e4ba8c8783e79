#include <algorithm>
#include <iterator>
#include <limits>

#include "metrics/coverage.h"
#include "metrics/formulas.h"
#include "metrics/profile.h"
#include "support/checked.h"

// Runs are costed from the innermost out, so a function is costed once however often it is called.
// Then the number of times that each run happens flows back in, which gives each node its share.
namespace archdiff::metrics {
namespace {

using infer::RunId;

std::optional<std::uint64_t> evaluate(Formula formula, const infer::Call& call) {
  if (!call.has(0) || !call.inputs[0]->has_shape()) return std::nullopt;
  try {
    return formula(call);
  } catch (const infer::Unknowable&) {
    return std::nullopt;
  }
}

class MacCounter {
 public:
  MacCounter(const graph::Model& model, const infer::Shapes& shapes)
      : model_(model), shapes_(shapes), tally_(model, shapes) {
    std::ranges::transform(model.ops, std::back_inserter(formulas_), find_formula);
    for (RunId run = 0; run < shapes.runs.size(); ++run) costs_.push_back(cost_of(run));
  }

  Figure figure() const {
    Figure figure{.amount = costs_.back().total, .shares = shares()};
    tally_.write_to(figure);
    return figure;
  }

 private:
  struct Cost {
    std::uint64_t total = 0;
    std::vector<std::pair<graph::NodeId, std::uint64_t>> own;  // without nested graphs
  };

  RunId costliest(const infer::Nested& nested) const {
    return std::ranges::max(nested.runs, {}, [&](RunId run) { return costs_[run].total; });
  }

  Cost cost_of(RunId id) {
    const infer::Run& run = shapes_.runs[id];
    Cost cost;
    for (std::size_t i = 0; i < run.steps.size(); ++i) {
      const infer::Step& step = run.steps[i];
      const graph::NodeId node = model_.graphs[run.graph].nodes[i];
      std::optional<std::uint64_t> macs = 0;
      if (!step.understood) tally_.note(id, node, false);
      if (step.nested != graph::kNone) {
        const infer::Nested& nested = run.nested[step.nested];
        const std::uint64_t once = costs_[costliest(nested)].total;
        if (!nested.repeats && once > 0) tally_.note(id, node, false);
        macs = saturating_multiply(once, nested.repeats.value_or(1));
      } else if (const Formula formula = formulas_[model_.nodes[node].op]) {
        macs = evaluate(formula, run.call(model_, i));
        tally_.note(id, node, macs.has_value());
        cost.own.emplace_back(node, macs.value_or(0));
      }
      cost.total = saturating_add(cost.total, macs.value_or(0));
      if (cost.total == std::numeric_limits<std::uint64_t>::max()) tally_.note(id, node, false);
    }
    return cost;
  }

  std::vector<std::uint64_t> shares() const {
    std::vector<std::uint64_t> shares(model_.nodes.size());
    std::vector<std::uint64_t> happens(costs_.size());
    happens.back() = 1;
    for (std::size_t run = costs_.size(); run-- > 0;) {
      const auto add = [&](std::uint64_t& sum, std::uint64_t each) {
        sum = saturating_add(sum, saturating_multiply(happens[run], each));
      };
      for (const auto& [node, macs] : costs_[run].own) add(shares[node], macs);
      for (const infer::Nested& nested : shapes_.runs[run].nested) {
        add(happens[costliest(nested)], nested.repeats.value_or(1));
      }
    }
    return shares;
  }

  const graph::Model& model_;
  const infer::Shapes& shapes_;
  CoverageTally tally_;
  std::vector<Formula> formulas_;  // by op
  std::vector<Cost> costs_;        // by run
};

}  // namespace

Figure count_macs(const graph::Model& model, const infer::Shapes& shapes) {
  return MacCounter(model, shapes).figure();
}

}  // namespace archdiff::metrics
