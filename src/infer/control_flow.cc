#include <algorithm>

#include "infer/walker.h"

namespace archdiff::infer {
namespace {

using graph::DataType;

std::optional<double> only_value(const Fact* fact) {
  if (fact == nullptr || !fact->values || fact->values->size() != 1) return std::nullopt;
  return fact->values->front();
}

bool is_true(const Fact* fact) {
  return only_value(fact).value_or(0) != 0;
}

std::int64_t axis_of(const Call& call, std::string_view attribute, std::size_t index) {
  const auto axes = call.ints(attribute);
  return index < axes.size() ? axes[index] : 0;
}

/// Where `axis` lies among `rank` axes, if it does.
std::optional<std::int64_t> resolved(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

/// Branches that disagree are invalid, but one of them did change what the model puts out if the
/// other has a type that the model declares.
Element either_element(const std::set<DataType>& declared, Element first, Element second) {
  if (!first.certain || !second.certain) {
    return {first.type == DataType::Undefined ? second.type : first.type};
  }
  if (first == second) return first;
  if (declared.contains(first.type) == declared.contains(second.type)) return {first.type};
  return declared.contains(first.type) ? second : first;
}

}  // namespace

const Fact* Walker::either(const Fact* first, const Fact* second) {
  if (first == second) return first;
  return intern({.kind = first->kind,
                 .element = either_element(declared_outputs_, first->element, second->element),
                 .dims = first->dims == second->dims ? first->dims : std::nullopt});
}

const Fact* Walker::without_values(const Fact* fact) {
  return fact == nullptr ? unknown_ : intern({fact->kind, fact->element, fact->dims});
}

const Fact* Walker::stacked(const Fact* slice, std::int64_t axis,
                            std::optional<std::uint64_t> count) {
  Fact fact{.element = slice->element};
  const auto at = slice->dims ? resolved(axis, std::ssize(*slice->dims) + 1) : std::nullopt;
  if (at && count) {
    fact.dims = slice->dims;
    fact.dims->insert(fact.dims->begin() + *at, static_cast<std::int64_t>(*count));
  }
  return intern(std::move(fact));
}

Walker::Outcome Walker::call_function(const Call& call) {
  const graph::Function& function = model_.functions[call.node.callee];
  if (running_[function.body] || budget_ < 0) return {.understood = false};
  Bindings bindings;
  bool reads_caller = false;  // a graph that is passed in may read any of the caller's values
  for (const graph::Attribute& parameter : function.parameters) {
    const graph::Attribute* given = call.attribute(parameter.name);
    const bool unset = std::holds_alternative<graph::Attribute::Unset>(parameter.value);
    bindings.push_back(given != nullptr || unset ? given : &parameter);
    reads_caller |= given != nullptr && !given->graphs().empty();
  }
  budget_ -= std::ssize(bindings);

  Facts inputs(call.inputs.begin(), call.inputs.end());
  std::tuple key{call.node.callee, inputs, bindings};
  std::optional<RunId> body;
  if (const auto earlier = calls_.find(key); earlier != calls_.end()) {
    body = earlier->second;
  } else {
    bindings_[call.node.callee] = std::move(bindings);
    body = run(function.body, std::move(inputs));
    if (!body) return {.understood = false};
    if (!reads_caller) calls_.emplace(std::move(key), *body);
  }
  const Facts& outputs = shapes_.runs[*body].outputs;
  const auto used = std::min(std::ssize(outputs), std::ssize(call.node.outputs));
  return {.outputs = {outputs.begin(), outputs.begin() + used}, .nested = {{*body}}};
}

std::optional<RunId> Walker::run_attribute(const Call& call, std::string_view name, Facts inputs) {
  const graph::Attribute* attribute = call.attribute(name);
  if (attribute == nullptr || attribute->graphs().size() != 1) return std::nullopt;
  return run(attribute->graphs().front(), std::move(inputs));
}

Walker::Outcome Walker::branch(const Call& call) {
  const auto yes = run_attribute(call, "then_branch", {});
  const auto no = run_attribute(call, "else_branch", {});
  if (!yes || !no) return {.understood = false};
  Outcome outcome{.nested = {{*yes, *no}}};
  const auto condition = call.has(0) ? only_value(call.inputs[0]) : std::nullopt;
  if (condition) outcome.nested.never_taken = *condition != 0 ? no : yes;

  const Facts& first = shapes_.runs[*yes].outputs;
  const Facts& second = shapes_.runs[*no].outputs;
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    Fact fact = *either(first[i], second[i]);
    if (condition) {
      const Fact* taken = *condition != 0 ? first[i] : second[i];
      fact.dims = taken->dims;
      fact.values = taken->values;
    }
    outcome.outputs.push_back(intern(std::move(fact)));
  }
  return outcome;
}

/// Runs a Loop's body, and again without the shape of each carried value whose shape it changes.
std::optional<RunId> Walker::run_until_stable(const Call& call, Facts& inputs) {
  while (const auto body = run_attribute(call, "body", inputs)) {
    const Facts& outputs = shapes_.runs[*body].outputs;
    if (outputs.size() + 1 < inputs.size()) break;
    bool stable = true;
    for (std::size_t i = 2; i < inputs.size(); ++i) {
      const Fact*& input = inputs[i];
      if (!input->dims || input->dims == outputs[i - 1]->dims) continue;
      input = intern({input->kind, input->element});
      stable = false;
    }
    if (stable) return body;
  }
  return std::nullopt;
}

Walker::Outcome Walker::loop(const Call& call) {
  // Whenever the body runs, its condition came in as true.
  Facts inputs{intern({.element = {DataType::Int64, true}, .dims = Dims()}),
               intern({.element = {DataType::Bool, true}, .dims = Dims(), .values = Values{1}})};
  for (std::size_t i = 2; i < call.inputs.size(); ++i)
    inputs.push_back(without_values(call.inputs[i]));
  const std::size_t carried = inputs.size() - 2;
  const auto body = run_until_stable(call, inputs);
  if (!body) return {.understood = false};

  const Facts& outputs = shapes_.runs[*body].outputs;
  Outcome outcome{.nested = {{*body}, std::nullopt}};
  const auto limit = call.has(0) ? only_value(call.inputs[0]) : std::nullopt;
  const bool never_breaks = !call.has(1) || (is_true(call.inputs[1]) && is_true(outputs[0]));
  // Exporters write a while loop with the largest integer as its limit.
  if (limit && never_breaks && *limit < 0x1p62)
    outcome.nested.repeats = to_integer(std::max(*limit, 0.0));
  for (std::size_t i = 1; i < outputs.size(); ++i) {
    outcome.outputs.push_back(i <= carried ? either(inputs[i + 1], outputs[i])
                                           : stacked(outputs[i], 0, outcome.nested.repeats));
  }
  return outcome;
}

Walker::Outcome Walker::scan(const Call& call) {
  const std::int64_t scanned = call.integer("num_scan_inputs", 0);
  if (call.opset() < 9 || scanned < 1 || scanned > std::ssize(call.inputs))
    return run_unknown_bodies(call);
  const std::size_t carried = call.inputs.size() - scanned;
  Facts inputs;
  std::optional<std::uint64_t> length;
  for (const Fact* input : call.inputs) {
    Fact fact = *without_values(input);
    if (inputs.size() >= carried && fact.dims) {
      const auto axis = resolved(axis_of(call, "scan_input_axes", inputs.size() - carried),
                                 std::ssize(*fact.dims));
      if (!axis) return run_unknown_bodies(call);
      length = (*fact.dims)[*axis];
      fact.dims->erase(fact.dims->begin() + *axis);
    }
    inputs.push_back(intern(std::move(fact)));
  }
  // Unlike a Loop's, a Scan's carried values keep their shapes.
  const auto body = run_attribute(call, "body", inputs);
  if (!body) return {.understood = false};

  const Facts& outputs = shapes_.runs[*body].outputs;
  Outcome outcome{.nested = {{*body}, length}};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (i >= carried) {
      outcome.outputs.push_back(
          stacked(outputs[i], axis_of(call, "scan_output_axes", i - carried), length));
    } else {
      outcome.outputs.push_back(
          intern({.element = either(inputs[i], outputs[i])->element,
                  .dims = inputs[i]->dims ? inputs[i]->dims : outputs[i]->dims}));
    }
  }
  return outcome;
}

/// The graphs of an op whose control flow we do not know, on their declared inputs.
Walker::Outcome Walker::run_unknown_bodies(const Call& call) {
  Outcome outcome{.nested = {.repeats = std::nullopt}};
  for (const graph::Attribute& own : call.node.attributes) {
    const graph::Attribute* attribute = call.attribute(own.name);
    if (attribute == nullptr) continue;
    for (const graph::GraphId id : attribute->graphs()) {
      const auto body = run(id, Facts(model_.graphs[id].inputs.size(), unknown_));
      if (!body) return {.understood = false};
      outcome.nested.runs.push_back(*body);
    }
  }
  return outcome;
}

}  // namespace archdiff::infer
