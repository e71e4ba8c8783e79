#include "infer/defaults.h"

#include <algorithm>
#include <map>

#include "graph/attribute_values.h"

namespace archdiff::infer {
namespace {

/// The declared one serves where the assumed sizes gave no shape.
std::int64_t rank_of(const Call& call, std::size_t input) {
  require(call.has(input));
  const graph::TypeId declared = call.model.values[call.node.inputs[input]].type;
  if (call.inputs[input]->has_shape() || declared == graph::kNone ||
      !call.model.types[declared].shape) {
    return std::ssize(call.dims(input));
  }
  return std::ssize(*call.model.types[declared].shape);
}

/// Throws Unknowable.
bool fits(const Call& call, const graph::Attribute& attribute) {
  const auto length = static_cast<std::int64_t>(length_of(attribute));
  const graph::OpTraits& op = *call.model.op_traits[call.node.op];
  const std::string& name = attribute.name;
  if (name == "perm") return length == rank_of(call, 0);
  if (name == "activations") {
    const std::int64_t each = op.activations;
    // RNN's schema gives two, whatever the direction.
    return length == each * (call.text("direction") == "bidirectional" ? 2 : 1) ||
           (each == 1 && length == 2);
  }
  if (name.starts_with("scan_") || name == "directions") {
    const std::int64_t scanned = call.integer("num_scan_inputs", 0);
    if (!name.starts_with("scan_output")) return length == scanned;
    return length == plus(std::ssize(call.node.outputs) - std::ssize(call.inputs), scanned);
  }

  const std::int64_t per_axis = name == "pads" ? 2 : 1;
  if (op.has(graph::Trait::Pool)) {
    const auto kernel = call.ints("kernel_shape");
    return length ==
           per_axis * (kernel.empty() ? call.dim(1, 0) : std::ssize(kernel));  // Col2Im has none
  }
  if (!op.has(graph::Trait::Convolution)) return true;
  const std::size_t weight = op.has(graph::Trait::Quantized) ? op.operands[1].data : 1;
  if (length != per_axis * (rank_of(call, weight) - 2)) return false;
  return name != "kernel_shape" ||
         std::ranges::equal(std::span(call.dims(weight)).subspan(2), attribute.ints());
}

bool needs_confirming(const graph::Node& node, const graph::Attribute& attribute) {
  return attribute.is_default && attribute.is_list && node.callee == graph::kNone;
}

}  // namespace

void confirm_defaults(graph::Model& model, const Shapes& shapes) {
  std::vector<graph::Attribute*> doubtful;
  for (graph::Node& node : model.nodes) {
    for (graph::Attribute& attribute : node.attributes) {
      if (needs_confirming(node, attribute)) doubtful.push_back(&attribute);
    }
  }
  if (doubtful.empty()) return;

  // A function's body has a run for each way that it is called, and the default must fit them all.
  std::map<const graph::Attribute*, bool> fitting;
  for (const Run& run : shapes.runs) {
    for (std::size_t step = 0; step < run.steps.size(); ++step) {
      const Call call = run.call(model, step);
      for (const graph::Attribute& attribute : call.node.attributes) {
        if (!needs_confirming(call.node, attribute)) continue;
        bool& so_far = fitting.try_emplace(&attribute, true).first->second;
        try {
          so_far = so_far && fits(call, attribute);
        } catch (const Unknowable&) {
          so_far = false;
        }
      }
    }
  }
  for (graph::Attribute* attribute : doubtful) attribute->is_default = fitting[attribute];
}

}  // namespace archdiff::infer
