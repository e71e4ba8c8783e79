#include "infer/walker.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace archdiff::infer {
namespace {

using graph::kNone;

/// Subgraphs and calls inside one another.
constexpr std::size_t kMaxDepth = 2'500;
constexpr std::size_t kMostFaults = 8;

/// The inputs and outputs to visit before no more graphs are entered. Functions may call each other
/// with ever new shapes, and nested loops may each need a second look.
std::int64_t work_budget(const graph::Model& model) {
  return 1'000'000 +
         (16 * (std::ssize(model.uses) + std::ssize(model.values) + std::ssize(model.nodes)));
}

bool contradicts(const graph::Type& declared, const Fact& fact) {
  if (fact.element.certain && declared.element != graph::DataType::Undefined &&
      declared.element != fact.element.type)
    return true;
  const auto agree = [](const graph::Dim& dim, std::int64_t size) {
    return dim.size.value_or(size) == size;
  };
  return fact.has_shape() && declared.shape &&
         !std::ranges::equal(*declared.shape, *fact.dims, agree);
}

Fact::Kind kind_of(const graph::Type& type) {
  if (type.containers.empty()) return Fact::Kind::Tensor;
  const bool sequence = type.containers.size() == 1 && type.containers.front() == "sequence";
  return sequence ? Fact::Kind::Sequence : Fact::Kind::Other;
}

}  // namespace

Walker::Walker(const graph::Model& model, const DimValues& dims)
    : model_(model),
      symbols_(model, dims, 1),
      facts_(model.values.size()),
      bindings_(model.functions.size()),
      running_(model.graphs.size()),
      budget_(work_budget(model)) {
  for (const graph::Port& port : model.main().outputs) {
    if (port.type != kNone) declared_outputs_.insert(model.types[port.type].element);
  }
  for (const auto [op, traits] : std::views::zip(model.ops, model.op_traits)) {
    using enum graph::Trait;
    const Rule* rule = find_rule(op);
    methods_.emplace_back(rule != nullptr         ? Method::Rule
                          : traits->has(Copies)   ? Method::Identity
                          : traits->has(Branches) ? Method::If
                          : traits->has(Loops)    ? Method::Loop
                          : traits->has(Scans)    ? Method::Scan
                                                  : Method::Onnx,
                          rule);
  }
}

Shapes Walker::infer() && {
  Facts inputs;
  for (const graph::Port& port : model_.main().inputs) inputs.push_back(input_fact(port));
  run(graph::kMainGraph, std::move(inputs));
  for (const Fact* output : shapes_.runs.back().outputs) {
    const bool certain = output->kind != Fact::Kind::Other && output->element.certain;
    shapes_.output_elements.push_back(certain ? output->element.type : graph::DataType::Undefined);
  }
  shapes_.assumed = symbols_.used();
  shapes_.warnings = onnx_.warnings();
  return std::move(shapes_);
}

const Fact* Walker::input_fact(const graph::Port& port) {
  const graph::Value& value = model_.values[port.value];
  if (value.tensor != kNone) return intern(fact_of(model_.tensors[value.tensor]));
  if (port.type == kNone) return unknown_;
  const graph::Type& type = model_.types[port.type];
  return intern({.kind = kind_of(type),
                 .element = {type.element, type.element != graph::DataType::Undefined},
                 .dims = symbols_.assume(type, value.name)});
}

const Fact* Walker::fact_at(graph::ValueId value) {
  if (value == kNone || facts_[value] == &omitted_) return nullptr;
  if (facts_[value] == nullptr) {
    const graph::Tensor* constant = model_.constant(value);
    facts_[value] = constant == nullptr ? unknown_ : intern(fact_of(*constant));
  }
  return facts_[value];
}

const Fact* Walker::annotated(const Fact* fact, graph::TypeId declared) {
  const bool typed = fact->element.type != graph::DataType::Undefined;
  if (declared == kNone || (typed && fact->dims)) return fact;
  const graph::Type& type = model_.types[declared];
  Fact completed = *fact;
  if (!typed) {
    completed.kind = kind_of(type);
    completed.element = {type.element, false};
  }
  if (!completed.dims) completed.dims = symbols_.look_up(type);
  used_annotation_ |= completed.dims != fact->dims;
  return intern(std::move(completed));
}

std::optional<RunId> Walker::run(graph::GraphId id, Facts inputs) {
  if (running_[id] || depth_ == kMaxDepth || budget_ < 0) return std::nullopt;
  const graph::Graph& graph = model_.graphs[id];
  Run run{.graph = id, .inputs = std::move(inputs)};
  if (graph.function != kNone) run.bindings = bindings_[graph.function];
  budget_ -= 1 + std::ssize(graph.inputs) + std::ssize(graph.outputs) + std::ssize(run.bindings);

  run.inputs.resize(graph.inputs.size());
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const graph::Port& port = graph.inputs[i];
    if (run.inputs[i] != nullptr) run.inputs[i] = annotated(run.inputs[i], port.type);
    if (port.value != kNone)
      facts_[port.value] = run.inputs[i] == nullptr ? &omitted_ : run.inputs[i];
  }

  running_[id] = true;
  ++depth_;
  subgraphs_ += graph.parent == kNone ? 0 : 1;
  run.steps.reserve(graph.nodes.size());
  run.facts.reserve(3 * graph.nodes.size());
  for (const graph::NodeId node : graph.nodes) step(run, model_.nodes[node]);
  --depth_;
  subgraphs_ -= graph.parent == kNone ? 0 : 1;
  running_[id] = false;

  for (const graph::Port& port : graph.outputs) {
    const Fact* fact = fact_at(port.value);
    run.outputs.push_back(annotated(fact == nullptr ? unknown_ : fact, port.type));
  }
  shapes_.runs.push_back(std::move(run));
  return static_cast<RunId>(shapes_.runs.size() - 1);
}

void Walker::step(Run& run, const graph::Node& node) {
  Step step{.facts = static_cast<std::uint32_t>(run.facts.size())};
  budget_ -= 1 + std::ssize(node.inputs) + std::ssize(node.outputs) + std::ssize(node.attributes);
  for (const graph::ValueId input : node.inputs) run.facts.push_back(fact_at(input));
  run.facts.resize(run.facts.size() + node.outputs.size());
  const std::span facts = std::span(run.facts).subspan(step.facts);
  const Call call{model_, node, run.bindings, facts.first(node.inputs.size())};

  // A function that defines an op with a schema is only a fallback for it.
  const Rule* rule =
      node.callee == kNone || node.schema != kNone ? methods_[node.op].second : nullptr;
  std::optional<Contradiction> contradiction;
  const bool is_certain = subgraphs_ == 0 && !used_annotation_;
  Outcome outcome;
  if (rule == nullptr) outcome = outcome_of(call);
  for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
    const graph::ValueId value = node.outputs[slot];
    if (value == kNone) continue;
    const Fact* fact = rule != nullptr ? intern(apply(*rule, call, slot, contradiction))
                       : slot < outcome.outputs.size() ? outcome.outputs[slot]
                                                       : unknown_;
    const graph::TypeId declared = model_.values[value].type;
    if (declared != kNone && contradicts(model_.types[declared], *fact))
      shapes_.misdeclared.push_back(value);
    facts[node.inputs.size() + slot] = facts_[value] = annotated(fact, declared);
    shapes_.known += facts_[value]->dims ? 1 : 0;
  }
  if (contradiction || (rule != nullptr && mixes_types(*rule, call)))
    note_fault(call, contradiction, is_certain);

  step.understood = outcome.understood;
  if (!outcome.nested.runs.empty()) {
    step.nested = static_cast<std::uint32_t>(run.nested.size());
    run.nested.push_back(std::move(outcome.nested));
  }
  run.steps.push_back(step);
}

void Walker::note_fault(const Call& call, const std::optional<Contradiction>& shapes,
                        bool is_certain) {
  if (shapes_.faults.size() == kMostFaults) return;
  Fault fault{.node = static_cast<graph::NodeId>(&call.node - model_.nodes.data()),
              .shapes = shapes,
              .is_certain = !shapes || is_certain};
  for (const Fact* input : call.inputs | std::views::take(kMostFaults)) {
    if (input != nullptr) fault.inputs += (fault.inputs.empty() ? "" : ", ") + to_string(*input);
  }
  shapes_.faults.push_back(std::move(fault));
}

Walker::Outcome Walker::outcome_of(const Call& call) {
  if (call.node.callee != kNone) return call_function(call);
  switch (methods_[call.node.op].first) {
    case Method::Identity: return {.outputs = {call.has(0) ? call.inputs[0] : unknown_}};
    case Method::If: return branch(call);
    case Method::Loop: return loop(call);
    case Method::Scan: return scan(call);
    default: break;
  }
  Outcome outcome = run_unknown_bodies(call);
  outcome.understood = outcome.understood && OnnxInference::knows(call);
  if (outcome.understood && outcome.nested.runs.empty()) {
    for (Fact& fact : onnx_.infer(call)) outcome.outputs.push_back(intern(std::move(fact)));
  }
  return outcome;
}

std::string to_string(const Fact& fact) {
  return name_of(fact.element.type) +
         (fact.dims ? fmt::format("[{}]", fmt::join(*fact.dims, ", ")) : "");
}

Shapes infer_shapes(const graph::Model& model, const DimValues& dims) {
  return Walker(model, dims).infer();
}

}  // namespace archdiff::infer
