#include "load/normal_form.h"

#include <algorithm>
#include <array>

#include "graph/attribute_values.h"
#include "graph/tensor_data.h"
#include "graph/tensor_stream.h"
#include "load/attribute_reader.h"
#include "load/schemas.h"
#include "precision/quantization.h"

namespace archdiff::load {
namespace {

using namespace graph;

constexpr std::uint64_t kLargestSmallFloatTensor = 6;
constexpr std::uint64_t kLargestSmallTensor = 64;

bool is_weight_by_size(const Tensor& tensor) {
  return tensor.elements >
         (is_floating(tensor.type) ? kLargestSmallFloatTensor : kLargestSmallTensor);
}

/// Finds the values that only ever serve as learned operands, also through calls. One that has
/// any other use stays a small constant, so that ignoring weights cannot hide a change to it.
class LearnedValues {
 public:
  explicit LearnedValues(const Model& model) : model_(model) {
    for (const Function& function : model.functions) {
      std::vector<bool> inputs;
      for (const Port& port : model.graphs[function.body].inputs)
        inputs.push_back(contains(port.value));
      function_inputs_.push_back(std::move(inputs));
    }
  }

  bool contains(ValueId value) const {
    const auto uses = model_.uses_of(value);
    return !uses.empty() && std::ranges::all_of(uses, [&](const Use& use) {
      const FunctionId callee = model_.nodes[use.node].callee;
      if (callee == kNone) return is_learned(use) || is_dequantized_to_learned(use);
      return use.slot < function_inputs_[callee].size() && function_inputs_[callee][use.slot];
    });
  }

 private:
  bool is_learned(const Use& use) const {
    return model_.traits_of(use.node).learned.contains(use.slot);
  }

  bool is_dequantized_to_learned(const Use& use) const {
    const ValueId real = model_.nodes[use.node].output(0);
    return use.slot == 0 && real != kNone && model_.traits_of(use.node).has(Trait::Dequantizes) &&
           !model_.uses_of(real).empty() &&
           std::ranges::all_of(model_.uses_of(real),
                               [&](const Use& next) { return is_learned(next); });
  }

  const Model& model_;
  std::vector<std::vector<bool>> function_inputs_;
};

}  // namespace

void classify_tensors(Model& model, bool read_weights) {
  for (Tensor& tensor : model.tensors) {
    tensor.is_weight = is_weight_by_size(tensor);
    if (!tensor.is_weight && is_known(tensor.type) &&
        std::holds_alternative<FileSpan>(tensor.data)) {
      tensor.data = model.arena.keep_text(read_all(tensor));
    }
    if (read_weights || !tensor.is_weight) tensor.fingerprint = fingerprint(tensor);
  }
  const LearnedValues learned(model);
  for (ValueId id = 0; id < model.values.size(); ++id) {
    if (model.values[id].tensor == kNone) continue;
    Tensor& tensor = model.tensors[model.values[id].tensor];
    if (tensor.is_weight) continue;
    const bool stands_for_floats =
        tensor.elements > kLargestSmallFloatTensor && precision::quantization_of(model, id);
    if (!stands_for_floats && !learned.contains(id)) continue;
    tensor.is_weight = true;
    if (!read_weights) tensor.fingerprint = 0;
  }
}

void attach_compiled_networks(Model& model, ExternalData& external) {
  const auto is_compiled = [](const OpTraits* op) { return op->has(Trait::Compiled); };
  if (std::ranges::none_of(model.op_traits, is_compiled)) return;
  for (Node& node : model.nodes) {
    if (node.int_attribute("embed_mode", 1) != 0 || !is_compiled(model.op_traits[node.op]))
      continue;
    const Attribute* named = node.attribute("ep_cache_context");
    if (named == nullptr || named->strings().size() != 1 || named->strings().front().empty())
      continue;
    const std::string& file = named->strings().front();

    Tensor& contents = model.tensors.emplace_back(DataType::Uint8);
    if (const auto span = external.locate({file}, std::nullopt)) {
      contents.elements = contents.bytes = span->length;
      contents.data = *span;
    }
    contents.dims = model.arena.keep_list(std::array{static_cast<std::int64_t>(contents.elements)});
    contents.fingerprint = fingerprint(contents);
    node.attributes.push_back(
        {"file " + file, Attribute::Tensors{{static_cast<TensorId>(model.tensors.size() - 1)}}});
    sort_attributes(node.attributes);
  }
}

void bind_schemas(Model& model) {
  std::map<std::pair<OpId, std::int64_t>, SchemaId> known;
  for (Node& node : model.nodes) {
    const Opsets& opsets = model.opsets_of(node.graph);
    const auto import = opsets.find(model.ops[node.op].domain);
    if (node.schema != kNone || import == opsets.end()) continue;
    const auto [entry, is_new] = known.try_emplace({node.op, import->second}, kNone);
    if (auto found = is_new ? find_schema(model.ops[node.op], import->second) : std::nullopt) {
      entry->second = static_cast<SchemaId>(model.schemas.size());
      model.schemas.push_back(*std::move(found));
    }
    node.schema = entry->second;
  }
}

void mark_defaults(Model& model) {
  for (NodeId id = 0; id < model.nodes.size(); ++id) {
    for (Attribute& attribute : model.nodes[id].attributes) {
      if (!attribute.graphs().empty()) continue;
      const Attribute* fallback = model.default_of(id, attribute.name);
      attribute.is_default =
          (fallback != nullptr && same_value(model, attribute, model, *fallback)) ||
          (model.nodes[id].callee == kNone && is_prose_default(model, id, attribute));
    }
  }
}

}  // namespace archdiff::load
