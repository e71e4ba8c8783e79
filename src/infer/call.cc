#include "infer/call.h"

#include <iterator>

namespace archdiff::infer {

std::int64_t Call::opset() const {
  const graph::Opsets& opsets = model.opsets_of(node.graph);
  const auto found = opsets.find(model.ops[node.op].domain);
  return found == opsets.end() ? 1 : found->second;
}

const Dims& Call::dims(std::size_t input) const {
  require(has(input) && inputs[input]->has_shape());
  return *inputs[input]->dims;
}

const Values& Call::values(std::size_t input) const {
  require(has_values(input));
  return *inputs[input]->values;
}

Dims Call::integers(std::size_t input) const {
  Dims result;
  std::ranges::transform(values(input), std::back_inserter(result), to_integer);
  return result;
}

Dims Call::list(std::string_view name, std::size_t input) const {
  if (has(input)) return integers(input);
  const auto listed = ints(name);
  require(std::ssize(listed) <= kMaxValues);
  return {listed.begin(), listed.end()};
}

const graph::Attribute* Call::attribute(std::string_view name) const {
  const graph::Attribute* found = node.attribute(name);
  if (found == nullptr) return nullptr;
  const auto* reference = std::get_if<graph::Attribute::Reference>(&found->value);
  if (reference == nullptr) return found;
  if (bindings.empty()) return nullptr;
  const auto& parameters = model.functions[model.graphs[node.graph].function].parameters;
  const auto parameter =
      std::ranges::lower_bound(parameters, reference->parameter, {}, &graph::Attribute::name);
  if (parameter == parameters.end() || parameter->name != reference->parameter) return nullptr;
  return bindings[parameter - parameters.begin()];
}

std::int64_t Call::integer(std::string_view name, std::int64_t fallback) const {
  const auto listed = ints(name);
  return listed.empty() ? fallback : listed.front();
}

std::span<const std::int64_t> Call::ints(std::string_view name) const {
  const graph::Attribute* found = attribute(name);
  return found == nullptr ? std::span<const std::int64_t>() : found->ints();
}

std::string_view Call::text(std::string_view name) const {
  const graph::Attribute* found = attribute(name);
  if (found == nullptr || found->strings().empty()) return {};
  return found->strings().front();
}

}  // namespace archdiff::infer
