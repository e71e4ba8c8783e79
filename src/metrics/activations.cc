#include <algorithm>
#include <optional>
#include <ranges>

#include "metrics/coverage.h"
#include "metrics/profile.h"
#include "support/checked.h"

// A value is alive from the node that makes it to the last one that reads it. That depends on the
// order of the nodes, and the order in the file must not matter, so each node runs when an output
// first needs it: depth first, inputs from left to right.
namespace archdiff::metrics {
namespace {

using graph::kNone;
using graph::NodeId;
using graph::ValueId;

std::optional<std::uint64_t> bytes_of(const infer::Fact& fact) {
  if (fact.kind == infer::Fact::Kind::Other) return 0;
  if (!fact.has_shape() || !is_known(fact.element.type)) return std::nullopt;
  const auto bits = checked_multiply(infer::product(*fact.dims), bit_width(fact.element.type));
  return bits.transform([](std::uint64_t count) { return (count / 8) + (count % 8 == 0 ? 0 : 1); });
}

class Activations {
 public:
  Activations(const graph::Model& model, const infer::Shapes& shapes)
      : model_(model),
        shapes_(shapes),
        tally_(model, shapes),
        orders_(model.graphs.size()),
        step_of_(model.nodes.size(), kNone),
        scheduled_(model.nodes.size()),
        is_folded_(model.nodes.size()),
        last_read_(model.values.size(), kNone),
        bytes_(model.values.size()) {
    for (graph::GraphId id = 0; id < model.graphs.size(); ++id) schedule(id);
    for (infer::RunId run = 0; run < shapes.runs.size(); ++run) peaks_.push_back(peak_of(run));
  }

  Figure figure() const {
    const Peak& peak = peaks_.back();
    Figure figure{.amount = peak.bytes, .shares = std::vector<std::uint64_t>(model_.nodes.size())};
    const auto& order = orders_[graph::kMainGraph];
    for (std::uint32_t time = 0; time < peak.time; ++time) {
      std::uint64_t& share = figure.shares[order[time]];
      for (const ValueId value : model_.nodes[order[time]].outputs) {
        if (value != kNone && last_read_[value] >= peak.time)
          share = saturating_add(share, bytes_[value]);
      }
    }
    if (!order.empty()) figure.shares[order[peak.time]] = peak.of_node;
    tally_.write_to(figure);
    return figure;
  }

 private:
  struct Peak {
    std::uint64_t bytes = 0;
    std::uint32_t time = 0;
    std::uint64_t of_node = 0;  // what the node that runs at that time adds
  };

  struct Task {
    NodeId node = kNone;
    bool ready = false;  // all that it reads is scheduled
  };

  void schedule(graph::GraphId id) {
    const graph::Graph& graph = model_.graphs[id];
    for (std::uint32_t step = 0; step < graph.nodes.size(); ++step)
      step_of_[graph.nodes[step]] = step;
    std::vector<Task> stack;
    for (need_outputs(id, stack); !stack.empty();) {
      const Task task = stack.back();
      stack.pop_back();
      if (task.ready) {
        append(task.node);
      } else if (!scheduled_[task.node]) {
        scheduled_[task.node] = true;
        stack.push_back({task.node, true});
        need_reads(model_.nodes[task.node], stack);
      }
    }
    for (const graph::Port& output : graph.outputs) {
      if (output.value != kNone && model_.values[output.value].graph == id)
        last_read_[output.value] = kNone;
    }
  }

  void need(ValueId value, std::vector<Task>& stack) const {
    const NodeId producer = model_.producer_of(value);
    if (producer != kNone && !scheduled_[producer]) stack.push_back({producer});
  }

  void need_outputs(graph::GraphId id, std::vector<Task>& stack) const {
    for (const graph::Port& output : model_.graphs[id].outputs | std::views::reverse)
      need(output.value, stack);
  }

  /// Pushes last what comes first. Captured values come in the order that the subgraphs need them.
  void need_reads(const graph::Node& node, std::vector<Task>& stack) const {
    for (const ValueId value : node.captures()) need(value, stack);
    for (const graph::Attribute& attribute : node.attributes) {
      for (const graph::GraphId inner : attribute.graphs()) need_outputs(inner, stack);
    }
    for (const ValueId value : node.inputs | std::views::reverse) need(value, stack);
  }

  void append(NodeId id) {
    const graph::Node& node = model_.nodes[id];
    const auto time = static_cast<std::uint32_t>(orders_[node.graph].size());
    for_own_values(node, [&](ValueId value) { last_read_[value] = time; });
    orders_[node.graph].push_back(id);
    is_folded_[id] = reads_only_weights(node);
  }

  /// A runtime computes such a node once, when it loads the model, and holds the result as a
  /// weight.
  bool reads_only_weights(const graph::Node& node) const {
    bool reads_weight = false;
    for (const ValueId input : node.inputs) {
      if (input == kNone) continue;
      const graph::Value& value = model_.values[input];
      if (value.tensor == kNone && (value.producer == kNone || !is_folded_[value.producer]))
        return false;
      reads_weight |= value.tensor == kNone || model_.tensors[value.tensor].is_weight;
    }
    return reads_weight && node.captures().empty();
  }

  /// The values of its own graph that a node reads or makes.
  void for_own_values(const graph::Node& node, auto visit) const {
    for (const auto values : {node.inputs, node.captures(), node.outputs}) {
      for (const ValueId value : values) {
        if (value != kNone && model_.values[value].graph == node.graph) visit(value);
      }
    }
  }

  /// The inputs of any other graph are values that its owner keeps alive.
  std::uint64_t take_inputs(const infer::Run& run) {
    if (run.graph != graph::kMainGraph) return 0;
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < run.inputs.size(); ++i) {
      const ValueId value = model_.main().inputs[i].value;
      if (model_.values[value].tensor != kNone) continue;
      bytes_[value] = bytes_of(*run.inputs[i]).value_or(0);
      total = saturating_add(total, bytes_[value]);
    }
    return total;
  }

  std::uint64_t take_outputs(infer::RunId run, NodeId node, std::uint32_t time) {
    if (is_folded_[node]) return 0;
    const infer::Call call = shapes_.runs[run].call(model_, step_of_[node]);
    std::uint64_t total = 0;
    bool known = true;
    for (std::size_t slot = 0; slot < call.node.outputs.size(); ++slot) {
      const ValueId value = call.node.outputs[slot];
      if (value == kNone) continue;
      const auto bytes = bytes_of(*results_of(call)[slot]);
      known &= bytes || last_read_[value] == time;  // nothing needs an output that nothing reads

      bytes_[value] = bytes.value_or(0);
      total = saturating_add(total, bytes_[value]);
    }
    tally_.note(run, node, known);
    return total;
  }

  Peak peak_of(infer::RunId id) {
    const infer::Run& run = shapes_.runs[id];
    const auto& order = orders_[run.graph];
    std::uint64_t alive = take_inputs(run);
    Peak peak{alive};
    std::vector<ValueId> freed;
    for (std::uint32_t time = 0; time < order.size(); ++time) {
      const std::uint64_t made = take_outputs(id, order[time], time);
      std::uint64_t needed = made;
      if (const std::uint32_t nested = run.steps[step_of_[order[time]]].nested; nested != kNone) {
        for (const infer::RunId inner : run.nested[nested].runs)
          needed = std::max(needed, peaks_[inner].bytes);
      }
      if (saturating_add(alive, needed) > peak.bytes)
        peak = {saturating_add(alive, needed), time, needed};
      alive = saturating_add(alive, made);

      freed.clear();
      for_own_values(model_.nodes[order[time]], [&](ValueId value) {
        if (last_read_[value] == time) freed.push_back(value);
      });
      std::ranges::sort(freed);
      freed.erase(std::ranges::unique(freed).begin(), freed.end());
      for (const ValueId value : freed) alive -= std::min(alive, bytes_[value]);
    }
    return peak;
  }

  const graph::Model& model_;
  const infer::Shapes& shapes_;
  CoverageTally tally_;
  std::vector<std::vector<NodeId>> orders_;  // by graph
  std::vector<std::uint32_t> step_of_;       // by node
  std::vector<bool> scheduled_;              // by node
  std::vector<bool> is_folded_;              // by node
  std::vector<std::uint32_t> last_read_;     // by value, as a time in its graph's order
  std::vector<std::uint64_t> bytes_;         // by value, in the latest run of its graph
  std::vector<Peak> peaks_;                  // by run
};

}  // namespace

Figure peak_activations(const graph::Model& model, const infer::Shapes& shapes) {
  return Activations(model, shapes).figure();
}

}  // namespace archdiff::metrics
