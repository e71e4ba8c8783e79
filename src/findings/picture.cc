#include "findings/picture.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "report/wording.h"
#include "support/text.h"

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::Model;
using graph::NodeId;
using graph::ValueId;
using report::Box;

/// More nodes than this are drawn as one box.
constexpr std::size_t kMaxFocus = 24;
constexpr std::size_t kMaxNeighbours = 4;  // above, and below
constexpr std::size_t kMaxPorts = 3;       // inputs, and outputs
/// Of a node's inputs or a value's readers, which may be tens of thousands.
constexpr std::size_t kMaxEdges = 64;
constexpr std::size_t kMaxText = 60;

auto inputs_of(const Model& model, NodeId node) {
  return model.nodes[node].inputs | std::views::take(kMaxEdges);
}

Box box_of(std::string_view label, std::string_view note, bool changed) {
  return {shorten(label, kMaxText), shorten(note, kMaxText), changed};
}

struct Neighbours {
  std::set<NodeId> above;
  std::set<NodeId> below;
};

/// `focus` is sorted.
void add_neighbour(std::set<NodeId>& to, NodeId node, std::span<const NodeId> focus) {
  if (node == kNone || to.size() == kMaxNeighbours) return;
  if (!std::ranges::binary_search(focus, node)) to.insert(node);
}

Neighbours neighbours_of(const Model& model, std::span<const NodeId> focus) {
  Neighbours found;
  for (const NodeId node : focus) {
    for (const ValueId input : inputs_of(model, node)) {
      add_neighbour(found.above, model.producer_of(input), focus);
    }
    for (const ValueId output : model.nodes[node].outputs) {
      if (output == kNone) continue;
      for (const graph::Use& use : model.uses_of(output) | std::views::take(kMaxEdges)) {
        add_neighbour(found.below, use.node, focus);
      }
    }
  }
  return found;
}

class Drawer {
 public:
  Drawer(const Context& context, Side side, std::span<const NodeId> focus, std::string_view note)
      : shapes_(context.shapes), side_(side), model_(context[side]), focus_(focus), note_(note) {}

  std::vector<Box> draw(const Neighbours& around) && {
    std::set<NodeId> all = around.above;
    all.insert(around.below.begin(), around.below.end());
    if (focus_.size() <= kMaxFocus) {
      all.insert(focus_.begin(), focus_.end());
      for (const NodeId node : in_dataflow_order(model_, {all.begin(), all.end()})) {
        add_node(node, in_focus(node) || (focus_.empty() && around.below.contains(node)));
      }
    } else {
      for (const NodeId node : around.above) add_node(node, false);
      add_block();
      for (const NodeId node : around.below) add_node(node, false);
    }
    add_outputs(around);
    return std::move(boxes_);
  }

 private:
  bool in_focus(NodeId node) const { return std::ranges::binary_search(focus_, node); }

  std::uint32_t add(Box box, ValueId result = kNone) {
    box.shape = shorten(shapes_.text(side_, result), kMaxText);
    boxes_.push_back(std::move(box));
    return static_cast<std::uint32_t>(boxes_.size() - 1);
  }

  std::optional<std::uint32_t> source_of(ValueId value, bool with_ports) {
    if (value == kNone) return std::nullopt;
    const graph::Value& read = model_.values[value];
    if (read.kind == graph::Value::Kind::Input) {
      if (with_ports && !port_boxes_.contains(value) && port_boxes_.size() < kMaxPorts) {
        port_boxes_[value] = add(box_of(read.name, "input", false), value);
      }
      if (port_boxes_.contains(value)) return port_boxes_[value];
    }
    if (const auto found = node_boxes_.find(read.producer); found != node_boxes_.end()) {
      return found->second;
    }
    return in_focus(read.producer) ? block_ : std::nullopt;
  }

  void connect(Box& box, NodeId node, bool with_ports) {
    for (const ValueId input : inputs_of(model_, node)) {
      const auto source = source_of(input, with_ports);
      if (source && !std::ranges::contains(box.reads, *source)) box.reads.push_back(*source);
    }
  }

  void add_node(NodeId node, bool with_ports) {
    if (node_boxes_.contains(node)) return;
    Box box = box_of(model_.op_of(node).type, in_focus(node) ? note_ : "", in_focus(node));
    connect(box, node, with_ports);
    node_boxes_[node] = add(std::move(box), model_.nodes[node].output(0));
  }

  void add_block() {
    Box box = box_of(report::counted(focus_.size(), "node"), "", true);
    for (const NodeId node : focus_) connect(box, node, true);
    block_ = add(std::move(box));
  }

  void add_outputs(const Neighbours& around) {
    const NodeId any = !focus_.empty()        ? focus_.front()
                       : around.above.empty() ? kNone
                                              : *around.above.begin();
    if (any == kNone) return;
    std::size_t drawn = 0;
    for (const graph::Port& port : model_.graphs[model_.nodes[any].graph].outputs) {
      const NodeId producer = model_.producer_of(port.value);
      const bool wanted = focus_.empty() ? around.above.contains(producer) : in_focus(producer);
      if (!wanted || drawn++ >= kMaxPorts) continue;
      Box box = box_of(model_.values[port.value].name, "output", false);
      box.reads.push_back(*source_of(port.value, false));
      add(std::move(box));
    }
  }

  const infer::SymbolicShapes& shapes_;
  Side side_;
  const Model& model_;
  std::span<const NodeId> focus_;
  std::string_view note_;
  std::vector<Box> boxes_;
  std::map<NodeId, std::uint32_t> node_boxes_;
  std::map<ValueId, std::uint32_t> port_boxes_;
  std::optional<std::uint32_t> block_;
};

std::vector<Box> port_drawing(const Model& model, std::uint32_t position, bool is_input) {
  if (position == kNone) return {};
  const graph::Port* port = &(is_input ? model.main().inputs : model.main().outputs)[position];
  std::vector<Box> boxes;
  Box box = box_of(model.values[port->value].name,
                   port->type == kNone ? "" : to_string(model.types[port->type]), true);
  if (const NodeId producer = model.producer_of(port->value); producer != kNone) {
    boxes.push_back(box_of(model.op_of(producer).type, "", false));
    box.reads = {0};
  }
  boxes.push_back(std::move(box));
  if (!is_input) return boxes;
  for (const graph::Use& use : model.uses_of(port->value) | std::views::take(kMaxNeighbours)) {
    boxes.push_back(box_of(model.op_of(use.node).type, "", false));
    boxes.back().reads = {0};
  }
  return boxes;
}

}  // namespace

Focus focus_on(const Record& record) {
  Focus focus;
  for (const Side side : kSides) {
    if (record.node(side)) focus.nodes[side] = {record.node(side)->id};
    if (record->tensor) focus.note[side] = record->tensor->name[side];
    if (record->details.empty()) continue;
    const report::DetailText detail = report::text_of(record->details.front());
    focus.note[side] = detail[side] ? fmt::format("{} = {}", detail.field, *detail[side]) : "";
  }
  return focus;
}

Focus focus_on(const Records& region) {
  const bool only_rewires = std::ranges::all_of(region, is_rewire);
  Focus focus;
  for (const Record& record : region) {
    if (is_rewire(record) && !only_rewires) continue;
    for (const Side side : kSides) {
      if (record.node(side)) focus.nodes[side].push_back(record.node(side)->id);
    }
  }
  return focus;
}

report::Picture picture_of(const Focus& focus, const Context& context) {
  Sides<std::vector<NodeId>> nodes = focus.nodes;
  Sides<Neighbours> own;
  for (const Side side : kSides) {
    std::ranges::sort(nodes[side]);
    own[side] = neighbours_of(context[side], nodes[side]);
  }
  report::Picture picture;
  for (const Side side : kSides) {
    Neighbours around = own[side];
    const std::vector<NodeId>& partners = context.matching.nodes[opposite(side)];
    for (const auto part : {&Neighbours::above, &Neighbours::below}) {
      for (const NodeId node : own[opposite(side)].*part) {
        add_neighbour(around.*part, partners[node], nodes[side]);
      }
    }
    picture[side] = Drawer(context, side, nodes[side], focus.note[side]).draw(around);
  }
  return picture;
}

report::Picture picture_of_port(const Record& record, const Context& context) {
  const auto& [name, is_input, position] = *record->port;
  return {port_drawing(context[Side::Base], position.base, is_input),
          port_drawing(context[Side::Head], position.head, is_input)};
}

std::vector<NodeId> in_dataflow_order(const Model& model, std::vector<NodeId> nodes) {
  std::ranges::stable_sort(nodes, {}, [&](NodeId node) -> auto& { return model.op_of(node); });
  for (auto next = nodes.begin(); next != nodes.end(); ++next) {
    const auto ready = std::find_if(next, nodes.end(), [&](NodeId node) {
      return std::ranges::none_of(inputs_of(model, node), [&](ValueId input) {
        return std::find(next, nodes.end(), model.producer_of(input)) != nodes.end();
      });
    });
    if (ready != nodes.end()) std::rotate(next, ready, ready + 1);
  }
  return nodes;
}

}  // namespace archdiff::findings
