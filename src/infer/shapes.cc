#include "infer/shapes.h"

#include <ranges>
#include <set>

namespace archdiff::infer {

std::vector<const Run*> runs_by_graph(const graph::Model& model, const Shapes& shapes) {
  std::vector<const Run*> runs(model.graphs.size());
  std::set<const Run*> dead;
  for (const Run& run : shapes.runs | std::views::reverse) {
    for (const Nested& nested : run.nested) {
      if (nested.never_taken) dead.insert(&shapes.runs[*nested.never_taken]);
    }
    if (runs[run.graph] == nullptr && !dead.contains(&run)) runs[run.graph] = &run;
  }
  return runs;
}

std::vector<const Fact*> facts_by_value(const graph::Model& model, const Shapes& shapes) {
  std::vector<const Fact*> facts(model.values.size());
  for (const Run* run : runs_by_graph(model, shapes)) {
    if (run == nullptr) continue;
    for (const auto& [port, fact] : std::views::zip(model.graphs[run->graph].inputs, run->inputs))
      facts[port.value] = fact;
    for (std::size_t step = 0; step < run->steps.size(); ++step) {
      const Call call = run->call(model, step);
      for (const auto& [value, fact] : std::views::zip(call.node.outputs, results_of(call))) {
        if (value != graph::kNone) facts[value] = fact;
      }
    }
  }
  return facts;
}

}  // namespace archdiff::infer
