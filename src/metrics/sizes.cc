#include "metrics/sizes.h"

#include "precision/quantization.h"
#include "support/checked.h"

namespace archdiff::metrics {
namespace {

std::uint64_t size_of(const graph::Tensor& tensor, Size size) {
  if (size == Size::Parameters) return tensor.is_weight ? tensor.elements : 0;
  if (size == Size::Bytes) return tensor.bytes;
  if (const graph::SparseData* sparse = tensor.sparse()) return sparse->values.bytes;
  return tensor.has_data() ? tensor.bytes : 0;
}

/// `is_learned`: its lists of numbers and strings count too.
std::uint64_t size_of(const graph::Model& model, const graph::Attribute& attribute, Size size,
                      bool is_learned) {
  if (attribute.is_default) return 0;  // spelled out, which is no change
  std::uint64_t sum = 0;
  for (const graph::TensorId id : attribute.tensors())
    sum = saturating_add(sum, size_of(model.tensors[id], size));
  if (!is_learned || (!attribute.is_list && attribute.name != "ep_cache_context")) return sum;
  if (size == Size::Parameters) return saturating_add(sum, attribute.floats().size());
  for (const std::string& text : attribute.strings()) sum += text.size();
  return saturating_add(sum, attribute.floats().size_bytes() + attribute.ints().size_bytes());
}

}  // namespace

std::uint64_t size_of_value(const graph::Model& model, graph::ValueId value, Size size) {
  const graph::Value& held = model.values[value];
  if (held.tensor == graph::kNone ||
      (size != Size::StoredBytes && model.lies_in_fallback(held.graph)))
    return 0;
  const graph::Tensor& tensor = model.tensors[held.tensor];
  if (size != Size::Parameters || !tensor.is_weight) return size_of(tensor, size);
  return precision::is_quantization_parameter(model, value)
             ? 0
             : precision::real_elements(model, value);
}

std::uint64_t size_of_attributes(const graph::Model& model, graph::NodeId node, Size size) {
  if (size != Size::StoredBytes && model.lies_in_fallback(model.nodes[node].graph)) return 0;
  const bool is_learned = model.traits_of(node).has(graph::Trait::AttributeParameters);
  std::uint64_t sum = 0;
  for (const graph::Attribute& attribute : model.nodes[node].attributes) {
    sum = saturating_add(sum, size_of(model, attribute, size, is_learned));
  }
  return sum;
}

ModelSizes::ModelSizes(const graph::Model& model) {
  const auto add = [&](auto size_as) {
    for (const Size size : {Size::Bytes, Size::StoredBytes, Size::Parameters}) {
      std::uint64_t& sum = sums_.at(std::to_underlying(size));
      sum = saturating_add(sum, size_as(size));
    }
  };
  for (graph::ValueId value = 0; value < model.values.size(); ++value) {
    if (model.values[value].tensor != graph::kNone)
      add([&](Size size) { return size_of_value(model, value, size); });
  }
  for (graph::NodeId node = 0; node < model.nodes.size(); ++node) {
    if (!model.nodes[node].attributes.empty())
      add([&](Size size) { return size_of_attributes(model, node, size); });
  }
  for (const graph::Function& function : model.functions) {
    for (const graph::Attribute& parameter : function.parameters)
      add([&](Size size) { return size_of(model, parameter, size, false); });
  }
}

}  // namespace archdiff::metrics
