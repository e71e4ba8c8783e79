#include "load/functions.h"

#include <algorithm>
#include <map>

#include "load/dependency_order.h"
#include "load/refusal.h"
#include "load/runtime_schemas.h"

namespace archdiff::load {
namespace {

using namespace graph;

void find_callees(Model& model) {
  std::map<Op, FunctionId> by_id;
  for (FunctionId id = 0; id < model.functions.size(); ++id) {
    if (!by_id.emplace(model.functions[id].id, id).second) {
      throw Refusal("defines the function " + quote(to_string(model.functions[id].id)) + " twice",
                    "Give each function a name or an overload of its own.");
    }
  }
  std::vector<FunctionId> callee_of_op;
  for (const Op& op : model.ops) {
    const auto found = by_id.find(op);
    callee_of_op.push_back(found == by_id.end() ? kNone : found->second);
  }
  for (Node& node : model.nodes) {
    node.callee = callee_of_op[node.op];
    if (node.callee != kNone) ++model.functions[node.callee].calls;
  }
}

/// Adds the parameters that `graph` refers to, at any depth, as needs.
void add_references(const Model& model, const Function& function, GraphId graph,
                    Dependencies& dependencies) {
  for (const NodeId node : model.graphs[graph].nodes) {
    for (const Attribute& attribute : model.nodes[node].attributes) {
      for (const GraphId inner : attribute.graphs())
        add_references(model, function, inner, dependencies);
      const auto* reference = std::get_if<Attribute::Reference>(&attribute.value);
      if (reference == nullptr) continue;
      if (const Attribute* parameter = find_attribute(function.parameters, reference->parameter)) {
        dependencies.add_need(static_cast<std::uint32_t>(parameter - function.parameters.data()));
      }
    }
  }
}

void refuse_attribute_cycles(const Model& model, const Function& function) {
  Dependencies dependencies;
  for (const Attribute& parameter : function.parameters) {
    dependencies.add_item();
    for (const GraphId graph : parameter.graphs())
      add_references(model, function, graph, dependencies);
  }
  dependencies.order("among the graph attributes of function " + quote(function.id.type),
                     [&](std::uint32_t item) { return function.parameters[item].name; });
}

void mark_fallbacks(Model& model) {
  std::vector<std::vector<FunctionId>> callers(model.functions.size());
  for (const Node& node : model.nodes) {
    if (node.callee == kNone) continue;
    model.functions[node.callee].is_fallback |= node.schema != kNone;
    callers[node.callee].push_back(model.graphs[node.graph].function);
  }
  const auto is_fallback = [&](FunctionId id) {
    return id != kNone && model.functions[id].is_fallback;
  };
  for (std::size_t id = model.functions.size(); id-- > 0;) {
    Function& function = model.functions[id];
    function.is_fallback |= callers[id].empty() ? find_runtime_schema(function.id).has_value()
                                                : std::ranges::all_of(callers[id], is_fallback);
  }
}

std::vector<FunctionId> callees_first(const Model& model) {
  std::vector<std::vector<FunctionId>> callees(model.functions.size());
  for (const Node& node : model.nodes) {
    const FunctionId caller = model.graphs[node.graph].function;
    if (caller != kNone && node.callee != kNone) callees[caller].push_back(node.callee);
  }
  Dependencies dependencies;
  for (const auto& needs : callees) {
    dependencies.add_item();
    for (const FunctionId callee : needs) dependencies.add_need(callee);
  }
  return dependencies.order("of function calls", [&](FunctionId id) {
    const Op& op = model.functions[id].id;
    return op.overload.empty() ? op.type : op.type + ":" + op.overload;
  });
}

}  // namespace

void link_functions(Model& model) {
  if (model.functions.empty()) return;
  find_callees(model);
  for (const Function& function : model.functions) refuse_attribute_cycles(model, function);

  std::vector<Function> sorted;
  std::vector<FunctionId> new_ids(model.functions.size());
  for (const FunctionId id : callees_first(model)) {
    new_ids[id] = static_cast<FunctionId>(sorted.size());
    sorted.push_back(std::move(model.functions[id]));
  }
  model.functions = std::move(sorted);
  for (Node& node : model.nodes) {
    if (node.callee != kNone) node.callee = new_ids[node.callee];
  }
  for (Graph& graph : model.graphs) {
    if (graph.function != kNone) graph.function = new_ids[graph.function];
  }
  mark_fallbacks(model);
}

}  // namespace archdiff::load
