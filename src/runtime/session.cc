#include "runtime/session.h"

#include <set>

namespace archdiff::runtime {

Session::Session(Worker& worker, Side side, const graph::Model& model,
                 const match::Matching& matching, bool optimize, WeightSource weights)
    : worker_(worker),
      side_(side),
      optimize_(optimize),
      weights_(std::move(weights)),
      writer_(model, [side, &matching](graph::NodeId node) {
        const graph::NodeId in_base = side == Side::Base ? node : matching.nodes.head[node];
        return in_base == graph::kNone
                   ? static_cast<std::uint32_t>(matching.nodes.base.size() + node)
                   : in_base;
      }) {}

Values Session::run(const Fragment& fragment, const Feeds& inputs, const Feeds& forced) {
  WrittenModel written = writer_.write(fragment, inputs, forced);
  // A random op goes on from where its last run ended.
  if (written.bytes != loaded_ || written.draws) {
    std::vector<std::string> outputs;
    for (const graph::ValueId value : fragment.outputs) outputs.push_back(writer_.name_of(value));
    loaded_.clear();
    worker_.load(side_, written.bytes, outputs, optimize_);
    loaded_ = std::move(written.bytes);
  }

  std::map<std::string, const Array*> arrays;
  for (const auto& [value, array] : inputs) arrays[writer_.name_of(value)] = &array;
  for (const auto& [value, array] : forced) arrays[writer_.forced_name(value)] = &array;
  std::map<std::string, std::uint64_t> stored;
  for (const graph::ValueId weight : written.weights)
    stored[writer_.name_of(weight)] = weights_(weight);

  std::vector<Result> results = worker_.run(side_, arrays, stored);
  results.resize(fragment.outputs.size());
  Values values;
  for (std::size_t i = 0; i < results.size(); ++i)
    values[fragment.outputs[i]] = std::move(results[i]);
  return values;
}

std::vector<graph::ValueId> output_values(const graph::Model& model) {
  std::set<graph::ValueId> values;
  for (const graph::Port& port : model.main().outputs) values.insert(port.value);
  return {values.begin(), values.end()};
}

}  // namespace archdiff::runtime
