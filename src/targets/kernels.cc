#include "targets/kernels.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include <fmt/format.h>

#include "support/text.h"

namespace archdiff::targets {
namespace {

constexpr Types kHalf = Types{1} << std::to_underlying(graph::DataType::Float16);
constexpr Types kFloat = Types{1} << std::to_underlying(graph::DataType::Float);

/// The CPU runs float16 in float32, between casts.
PortTypes in_float32(PortTypes types) {
  std::ranges::replace(types.inputs, kHalf, kFloat);
  std::ranges::replace(types.outputs, kHalf, kFloat);
  return types;
}

/// The first that no kernel takes at its port. Else it is how they combine, and the first stands
/// for them.
Types lacking_type(std::span<const Kernel> kernels, const PortTypes& types) {
  for (const auto ports : {&PortTypes::inputs, &PortTypes::outputs}) {
    for (std::size_t port = 0; port < (types.*ports).size(); ++port) {
      PortTypes alone;
      (alone.*ports).resize(port + 1);
      (alone.*ports).back() = (types.*ports)[port];
      if (find_kernel(kernels, alone) == nullptr) return (types.*ports)[port];
    }
  }
  return types.inputs.empty() ? 0 : types.inputs.front();
}

std::string veto_of_cudnn(const infer::Call& call, std::span<const std::string_view> activations) {
  for (const char* name : {"activation_alpha", "activation_beta", "clip"}) {
    if (call.attribute(name) != nullptr) return name;
  }
  const graph::Attribute* named = call.attribute("activations");
  for (std::size_t at = 0; named != nullptr && at < named->strings().size(); ++at) {
    if (lower_case(named->strings()[at]) != activations[at % activations.size()])
      return "activations";
  }
  return {};
}

std::string veto_of_cuda(std::string_view op, const infer::Call& call) {
  using Names = std::initializer_list<std::string_view>;
  if (op == "LSTM") {
    return call.has(7) ? "P"
           : call.integer("input_forget", 0) != 0
               ? "input_forget"
               : veto_of_cudnn(call, Names{"sigmoid", "tanh", "tanh"});
  }
  if (op == "GRU") {
    return call.integer("linear_before_reset", 0) != 1
               ? "linear_before_reset"
               : veto_of_cudnn(call, Names{"sigmoid", "tanh"});
  }
  if (op == "RNN") return veto_of_cudnn(call, Names{"tanh"});
  if (op != "ConvTranspose") return {};
  if (call.text("auto_pad").starts_with("SAME")) return "auto_pad";
  const std::span pads = call.ints("pads");
  return std::ranges::equal(pads.first(pads.size() / 2), pads.last(pads.size() / 2)) ? "" : "pads";
}

}  // namespace

Choice choose_kernel(const Table& table, const graph::Op& op, std::int64_t opset,
                     const PortTypes& types, bool captures) {
  Choice choice{table.version_of(op, opset)};
  if (choice.version == nullptr) return choice;
  const OpVersion& version = *choice.version;
  choice.gpu =
      find_kernel(captures && !version.capture.empty() ? version.capture : version.gpu, types);
  choice.has_cpu = find_kernel(version.cpu, types) != nullptr;
  choice.is_expanded = choice.gpu == nullptr && !choice.has_cpu && opset >= version.expands_from;
  choice.has_cpu |= !choice.is_expanded && find_kernel(version.cpu, in_float32(types)) != nullptr;
  return choice;
}

Cause why_no_kernel(const Table& table, const graph::Op& op, std::int64_t opset,
                    const PortTypes& types, bool on_gpu) {
  const auto kernels = on_gpu ? &OpVersion::gpu : &OpVersion::cpu;
  const std::vector<Kernel>& own = table.version_of(op, opset)->*kernels;
  Cause cause{Reason::Op, op, "", opset, types};
  if (std::ranges::any_of(table.versions_of(op), [&](const OpVersion& version) {
        return own.empty() && find_kernel(version.*kernels, types) != nullptr;
      })) {
    cause.reason = Reason::Opset;
    return cause;
  }
  for (const OpVersion& version : table.versions_of(op)) {
    const std::vector<Kernel>& nearest = own.empty() ? version.*kernels : own;
    if (nearest.empty()) continue;
    const std::vector<std::string> names = names_of(lacking_type(nearest, types));
    cause.reason = Reason::Type;
    cause.detail = names.empty() ? "?" : names.front();
  }
  return cause;
}

std::string vetoed_by(const Table& table, const infer::Call& call) {
  const graph::Op& op = call.model.ops[call.node.op];
  if (op.domain.empty()) return table.provider() == "cuda" ? veto_of_cuda(op.type, call) : "";
  if (table.provider() != "webgpu" || op.type != "Attention") return {};
  return call.has(3)                           ? "mask_index"
         : call.has(4)                         ? "past"
         : call.node.output(1) != graph::kNone ? "present"
                                               : "";
}

std::string unmet_demand(const infer::Call& call, bool on_cpu) {
  const graph::Op& op = call.model.ops[call.node.op];
  if (op.domain.empty()) return {};
  if (op.type == "QMoE" && on_cpu && call.text("activation_type") == "swiglu" &&
      call.integer("swiglu_fusion", 0) != 1)
    return "needs swiglu_fusion 1 on the CPU";
  const auto is_known = [&](std::size_t input) {
    return call.has(input) && call.inputs[input]->dims;
  };
  if (op.type == "GroupQueryAttention" && is_known(1) && is_known(2) &&
      call.dims(1) != call.dims(2))
    return "needs keys and values of one size";
  return {};
}

std::string fault_in_form(const Signature& signature, const graph::Node& node) {
  if (node.inputs.size() > signature.most_inputs)
    return fmt::format("takes at most {} inputs", signature.most_inputs);
  if (node.outputs.size() > signature.most_outputs)
    return fmt::format("has at most {} outputs", signature.most_outputs);
  for (const graph::Attribute& attribute : node.attributes) {
    if (!signature.attributes.contains(attribute.name) && !signature.attributes.contains("*"))
      return fmt::format("has no attribute {}", attribute.name);
  }
  for (const auto& [name, is_required] : signature.attributes) {
    if (is_required && node.attribute(name) == nullptr)
      return fmt::format("needs the attribute {}", name);
  }
  return {};
}

bool is_on_reals(const PortTypes& types) {
  return std::ranges::any_of(types.inputs, [](Types type) {
    return type != 0 && is_floating(static_cast<graph::DataType>(std::countr_zero(type) % 32));
  });
}

std::vector<std::string> names_of(Types types) {
  std::vector<std::string> names;
  for (int bit = 0; bit < 64; ++bit) {
    const auto type = static_cast<graph::DataType>(bit % 32);
    if (((types >> bit) & 1U) != 0 && is_known(type))
      names.push_back(bit < 32 ? name_of(type) : fmt::format("sequence<{}>", name_of(type)));
  }
  return names;
}

}  // namespace archdiff::targets
