#include "cli/inspect_listing.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>
#include <variant>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "graph/attribute_values.h"
#include "graph/tensor_data.h"
#include "support/text.h"

// Numbered values would make one new node renumber all that follow. So a node names what it reads
// by op, counting back: "Add" is the last Add above, "Add^2" the one before. Nodes with several
// readers may be read from far away, so they are marked "$" and counted apart from the rest.
namespace archdiff::cli {
namespace {

using graph::GraphId;
using graph::kNone;
using graph::NodeId;
using graph::ValueId;

/// Longer lists are summarised, so a digest stands for the rest of their values.
constexpr std::size_t kShortList = 6;
/// Marks a long string that was cut, which needs a digest too.
constexpr std::string_view kEllipsis = "…";

std::string digest_text(Hash hash) {
  return fmt::format("#{:08x}", hash >> 32U);
}

class Listing {
 public:
  Listing(const graph::Model& model, bool with_weights)
      : model_(model),
        with_weights_(with_weights),
        seen_(model.nodes.size()),
        ordinals_(model.nodes.size()),
        depths_(model.graphs.size()) {}

  std::string text() && {
    out_ += "\ngraph\n";
    list_unknown(model_.unknown_fields, 1);
    list_graph(graph::kMainGraph, 1);
    std::map<graph::Op, const graph::Function*> functions;
    for (const graph::Function& function : model_.functions) functions[function.id] = &function;
    for (const auto& [id, function] : functions) {
      out_ += '\n';
      line(0, fmt::format("function {}{}", to_string(id), attributes_text(function->parameters)));
      for (const auto& import : function->opsets) {
        const auto& [domain, version] = import;
        if (!std::ranges::contains(model_.opsets, import))
          line(1, fmt::format("imports {} {}", domain.empty() ? "ai.onnx" : domain, version));
      }
      list_graph(function->body, 1);
      list_subgraphs(function->parameters, 1);
    }
    return std::move(out_);
  }

 private:
  void line(std::size_t depth, std::string_view content) {
    out_.append(2 * depth, ' ').append(printable(content)).append("\n");
  }

  void list_unknown(std::string_view fields, std::size_t depth) {
    if (!fields.empty()) line(depth, graph::format_unknown_fields(fields));
  }

  std::size_t readers_of(NodeId node) const {
    std::size_t readers = 0;
    for (const ValueId output : model_.nodes[node].outputs) {
      if (output != kNone) readers += model_.uses_of(output).size();
    }
    return readers;
  }

  std::string label_of(NodeId node) const {
    return (readers_of(node) > 1 ? "$" : "") + model_.op_of(node).type;
  }

  /// git hands over an old revision without the files beside it, so their values are never shown.
  bool lies_in_the_file(const graph::Tensor& tensor) const {
    const auto* span = std::get_if<graph::FileSpan>(&tensor.data);
    return tensor.has_data() && (span == nullptr || *span->file == model_.path);
  }

  const std::string& tensor_text(graph::TensorId id) {
    std::string& text = tensor_texts_[id];
    if (!text.empty()) return text;
    const graph::Tensor& tensor = model_.tensors[id];
    text = to_string(type_of(tensor));
    if (tensor.is_weight && !with_weights_) return text;
    if (!lies_in_the_file(tensor)) return text += " external";
    if (!tensor.is_weight) text += " " + format_values(tensor);
    if (tensor.is_weight || tensor.elements > kShortList || text.contains(kEllipsis))
      text += " " + digest_text(digest(tensor));
    if (!tensor.unknown_fields.empty())
      text += " " + graph::format_unknown_fields(tensor.unknown_fields);
    return text;
  }

  std::string value_text(ValueId id, GraphId reader) {
    if (id == kNone) return "_";
    const graph::Value& value = model_.values[id];
    if (value.kind == graph::Value::Kind::Constant) return tensor_text(value.tensor);
    if (value.kind == graph::Value::Kind::Input) {
      if (value.graph == graph::kMainGraph) return fmt::format("@{}", value.name);
      const std::size_t outwards = depths_[reader] - depths_[value.graph];
      return fmt::format("@{}{}", value.slot, outwards > 0 ? fmt::format("^{}", outwards + 1) : "");
    }
    const auto& [counter, ordinal] = ordinals_[value.producer];
    const std::size_t back = counter->second - ordinal;
    return fmt::format("{}{}{}", counter->first, back > 1 ? fmt::format("^{}", back) : "",
                       value.slot > 0 ? fmt::format(".{}", value.slot) : "");
  }

  std::string attributes_text(std::span<const graph::Attribute> attributes) {
    std::string text;
    for (const graph::Attribute& attribute : attributes) {
      if (attribute.is_default || !attribute.graphs().empty()) continue;
      std::vector<std::string> tensors;
      for (const graph::TensorId id : attribute.tensors()) tensors.push_back(tensor_text(id));
      const std::string value = format_value(model_, attribute);
      if (!tensors.empty()) {
        text += fmt::format(" {}={}", attribute.name, fmt::join(tensors, ", "));
      } else if (length_of(attribute) > kShortList || value.contains(kEllipsis)) {
        text +=
            fmt::format(" {}={} {}", attribute.name, value, digest_text(digest(model_, attribute)));
      } else {
        text += fmt::format(" {}={}", attribute.name, value);
      }
    }
    return text;
  }

  void list_subgraphs(std::span<const graph::Attribute> attributes, std::size_t depth) {
    for (const graph::Attribute& attribute : attributes) {
      for (const GraphId graph : attribute.graphs()) {
        line(depth, attribute.name + ":");
        list_graph(graph, depth + 1);
      }
    }
  }

  void list_node(NodeId id, std::size_t depth) {
    const graph::Node& node = model_.nodes[id];
    std::vector<std::string> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) inputs.push_back(value_text(input, node.graph));
    const std::string label = label_of(id);
    line(depth,
         fmt::format("{}{}({}){}{}", label.starts_with('$') ? "$" : "", to_string(model_.op_of(id)),
                     fmt::join(inputs, ", "), attributes_text(node.attributes),
                     node.outputs.size() == 1 ? "" : fmt::format(" -> {}", node.outputs.size())));
    auto& counter = *counters_.try_emplace(label).first;
    list_unknown(node.unknown_fields(), depth + 1);
    list_subgraphs(node.attributes, depth + 1);
    ordinals_[id] = {&counter, counter.second++};
  }

  /// Lists what `root` needs, depth first and slot by slot, and then `root`.
  void list_cone(NodeId root, GraphId graph, std::size_t depth) {
    std::vector<std::pair<NodeId, std::size_t>> path;
    const auto enter = [&](NodeId node) {
      if (node == kNone || seen_[node] || model_.nodes[node].graph != graph) return;
      seen_[node] = true;
      path.emplace_back(node, 0);
    };
    for (enter(root); !path.empty();) {
      const NodeId id = path.back().first;
      const graph::Node& node = model_.nodes[id];
      const std::size_t slot = path.back().second++;
      const std::size_t inputs = node.inputs.size();
      if (slot < inputs + node.captures().size()) {
        enter(
            model_.producer_of(slot < inputs ? node.inputs[slot] : node.captures()[slot - inputs]));
      } else {
        list_node(id, depth);
        path.pop_back();
      }
    }
  }

  void list_unused(GraphId id, std::size_t depth) {
    const graph::Graph& graph = model_.graphs[id];
    std::vector<NodeId> ends;
    std::ranges::copy_if(graph.nodes, std::back_inserter(ends),
                         [&](NodeId node) { return !seen_[node] && readers_of(node) == 0; });
    std::ranges::stable_sort(ends, {}, [&](NodeId node) -> auto& { return model_.op_of(node); });
    for (const NodeId node : ends) list_cone(node, id, depth);

    std::vector<std::string> unread;
    for (const ValueId constant : graph.constants) {
      if (!model_.uses_of(constant).empty()) continue;
      unread.push_back(tensor_text(model_.values[constant].tensor));
    }
    std::ranges::sort(unread);
    for (const std::string& tensor : unread) line(depth, "unread " + tensor);
  }

  void list_graph(GraphId id, std::size_t depth) {
    const graph::Graph& graph = model_.graphs[id];
    const bool is_main = id == graph::kMainGraph;
    depths_[id] = graph.parent == kNone ? 0 : depths_[graph.parent] + 1;
    for (const auto [slot, port] : std::views::enumerate(graph.inputs)) {
      const graph::Value& value = model_.values[port.value];
      if (value.tensor != kNone) {
        line(depth, fmt::format("{} defaults to {}", value_text(port.value, id),
                                tensor_text(value.tensor)));
      }
      if (is_main) continue;
      line(depth, fmt::format("input @{}{}", slot,
                              port.type == kNone ? "" : " " + to_string(model_.types[port.type])));
    }
    for (const graph::Port& port : graph.outputs) {
      list_cone(model_.producer_of(port.value), id, depth);
      const std::string name =
          is_main && port.value != kNone ? fmt::format(" {}", model_.values[port.value].name) : "";
      const std::string type =
          is_main || port.type == kNone ? "" : " " + to_string(model_.types[port.type]);
      line(depth, fmt::format("output{}{} = {}", name, type, value_text(port.value, id)));
    }
    list_unused(id, depth);
    list_unknown(graph.unknown_fields, depth);
  }

  using Counters = std::unordered_map<std::string, std::size_t>;

  const graph::Model& model_;
  bool with_weights_;
  std::string out_;
  std::vector<bool> seen_;
  Counters counters_;  // how many nodes of each label have been listed
  std::vector<std::pair<const Counters::value_type*, std::size_t>> ordinals_;
  std::vector<std::size_t> depths_;
  std::unordered_map<graph::TensorId, std::string> tensor_texts_;
};

}  // namespace

std::string list_nodes(const graph::Model& model, bool with_weights) {
  return Listing(model, with_weights).text();
}

}  // namespace archdiff::cli
