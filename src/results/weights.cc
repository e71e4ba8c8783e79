#include "results/weights.h"

#include <algorithm>
#include <cmath>

#include "graph/quantization.h"
#include "graph/tensor_data.h"
#include "results/namesakes.h"
#include "runtime/run_error.h"
#include "runtime/samples.h"

namespace archdiff::results {
namespace {

using Basis = diff::TensorPair::Basis;

/// Numbers lie around `middle`, at most twice `spread` away.
struct Range {
  double middle = 0;
  double spread = 0;
};

/// As a layer is initialized, so that values neither die out nor blow up on their way.
Range range_of(const graph::Model& model, ValueId value, const graph::Tensor& tensor) {
  const auto uses = model.uses_of(value);
  const graph::Use use = uses.empty() ? graph::Use() : uses.front();
  const graph::Op op = uses.empty() ? graph::Op() : model.op_of(use.node);
  const auto elements = static_cast<double>(std::max<std::uint64_t>(tensor.elements, 1));
  if (is_quantization_parameter(model, value)) return {0.004, 0.001};
  if (tensor.dims.empty() || elements == static_cast<double>(std::ranges::max(tensor.dims))) {
    const bool is_bias = is_among(op, "Add Sub") || (use.slot >= 2 && use.slot != 4);
    if (is_bias || !is_among(op, "MatMul Gemm Conv"))
      return is_bias ? Range{0, 0.1} : Range{1, 0.2};
  }
  if (tensor.dims.empty() || is_among(op, "Add Gather Concat Expand")) return {0, 0.5};
  const bool inputs_first = is_among(op, "Gemm")
                                ? model.nodes[use.node].int_attribute("transB", 0) == 0
                                : is_among(op, "MatMul ms.Attention ms.FusedMatMul");
  const auto rows = static_cast<double>(
      tensor.dims[inputs_first && tensor.dims.size() > 2 ? tensor.dims.size() - 2 : 0]);
  return {0, 1 / std::sqrt(std::max(1.0, inputs_first ? rows : elements / rows))};
}

runtime::Array seeded(const graph::Model& model, ValueId value, Hash key, graph::DataType type) {
  const graph::Tensor& tensor = model.tensor_of(value);
  if (is_floating(type) && runtime::can_hold_numbers(type)) {
    const Range range = range_of(model, value, tensor);
    return runtime::make_array(type, tensor.copy_dims(), [&](std::size_t index) {
      return range.middle + (range.spread * runtime::random_real(key, index, false, false));
    });
  }
  // Wide integers are likely to be indices.
  if (runtime::can_hold_numbers(type) && (bit_width(type) > 8 || type == graph::DataType::Bool))
    return runtime::make_array(type, tensor.copy_dims(),
                               [&](std::size_t index) { return (mix(key, index) >> 8U) % 2; });
  runtime::Array array{type, tensor.copy_dims(), std::string(tensor.bytes, '\0')};
  for (std::size_t index = 0; char& byte : array.bytes)
    byte = static_cast<char>(mix(key, index++) >> 8U);
  return array;
}

}  // namespace

Weights::Weights(const Pair& pair, bool as_shipped) : pair_(pair), as_shipped_(as_shipped) {
  for (const ValuePair values : find_namesakes(pair)) link(values, false, false);
  for (const bool primary : {true, false}) {
    for (const diff::TensorPair& tensors : pair.diff.tensors) {
      if (tensors.basis > Basis::Quantized || tensors.is_primary != primary) continue;
      const bool is_same = tensors.compared && tensors.same_values && !tensors.is_converted;
      const bool is_rounded = tensors.movement && tensors.movement->rounded;
      const bool is_resized = pair.tensor(Side::Base, tensors.values.base).elements !=
                              pair.tensor(Side::Head, tensors.values.head).elements;
      if (is_rounded || (is_resized && tensors.basis == Basis::Place)) {
        for (const Side side : kSides) {
          sources_[side].try_emplace(
              tensors.values[side], side, tensors.values[side],
              pair_.is_usable(side, tensors.values[side]) ? WeightsUsed::Own : WeightsUsed::Seeded,
              false, false, is_rounded);
        }
      } else {
        link(tensors.values, is_same, /*is_guess=*/!primary && !is_same);
      }
    }
  }
  link_moved();
}

/// Those that only rewritten nodes read. Without values, a name says more than a shape.
void Weights::link_moved() {
  std::unordered_map<std::string_view, ValueId> named;
  for (const graph::Graph& graph : pair_[Side::Base].graphs) {
    for (const ValueId value : graph.constants)
      named.emplace(pair_[Side::Base].values[value].name, value);
  }
  for (const diff::TensorPair& tensors : pair_.diff.tensors) {
    if (tensors.basis <= Basis::Quantized) continue;
    const auto [base, head] = tensors.values;
    const auto namesake = named.find(pair_[Side::Head].values[head].name);
    if (tensors.basis == Basis::Values && pair_.is_usable(Side::Head, head)) {
      link(tensors.values,
           same_values(pair_.tensor(Side::Base, base), pair_.tensor(Side::Head, head)), false);
    } else if (namesake != named.end() && same_shape(pair_.tensor(Side::Base, namesake->second),
                                                     pair_.tensor(Side::Head, head))) {
      link({namesake->second, head}, false, false);
    } else {
      link(tensors.values, false, /*is_guess=*/true);
    }
  }
}

void Weights::link(ValuePair values, bool is_same, bool is_guess) {
  const graph::Tensor& base = pair_.tensor(Side::Base, values.base);
  const graph::Tensor& head = pair_.tensor(Side::Head, values.head);
  const bool fits = same_shape(base, head) &&
                    (base.type == head.type || (is_floating(base.type) && is_floating(head.type)));
  const bool both_usable =
      pair_.is_usable(Side::Base, values.base) && pair_.is_usable(Side::Head, values.head);
  if (!fits || (both_usable && !is_same && (as_shipped_ || !head.is_weight))) return;
  Source source{Side::Base, values.base, is_same ? WeightsUsed::Own : WeightsUsed::Base, is_guess,
                true};
  if (!pair_.is_usable(Side::Base, values.base)) source.kind = WeightsUsed::Seeded;
  const bool is_new = sources_.head.try_emplace(values.head, source).second;
  if (is_new || is_same) sources_.base.try_emplace(values.base, source);
}

bool Weights::is_faint(ValueId of_base) const {
  const auto [known, is_new] = faint_.try_emplace(of_base);
  if (is_new) {
    const graph::Model& model = pair_[Side::Base];
    const graph::Tensor& tensor = pair_.tensor(Side::Base, of_base);
    const auto is_factor = [&](graph::Use use) {
      return pair_.matching.nodes.base[use.node] != kNone && use.slot < 2 &&
             is_among(model.op_of(use.node), "Conv Gemm MatMul Mul");
    };
    const auto numbers =
        is_floating(tensor.type) && std::ranges::all_of(model.uses_of(of_base), is_factor)
            ? read_numbers(tensor, 1U << 22U)
            : std::nullopt;
    known->second = numbers && std::ranges::all_of(
                                   *numbers, [](double number) { return std::abs(number) < 1e-3; });
  }
  return known->second;
}

Weights::Source Weights::source_of(Side side, ValueId value, bool seeds_faint) const {
  const auto found = sources_[side].find(value);
  if (found == sources_[side].end()) {
    const bool usable = pair_.is_usable(side, value);
    return {side, value, usable ? WeightsUsed::Own : WeightsUsed::Seeded, !usable || !as_shipped_};
  }
  Source source = found->second;
  if (seeds_faint && source.is_shared && source.kind != WeightsUsed::Seeded &&
      is_faint(source.value))
    source.kind = WeightsUsed::Seeded;
  return source;
}

runtime::Array Weights::values_of(const Source& source, graph::DataType type) const {
  constexpr std::uint64_t kMaxBytes = std::uint64_t{3} << 29U;
  const graph::Tensor& tensor = pair_.tensor(source.side, source.value);
  if (tensor.bytes > kMaxBytes || bit_width(type) == 0) {
    if (auto bytes = read_bytes(tensor, kMaxBytes))
      return {type, tensor.copy_dims(), *std::move(bytes)};
    throw runtime::RunError(runtime::RunError::Kind::NoValues,
                            "a weight is too large, or of a type that cannot be made up");
  }
  if (source.kind == WeightsUsed::Seeded)
    return seeded(pair_[source.side], source.value,
                  mix(std::to_underlying(source.side), source.value), type);
  return runtime::converted(
      {tensor.type, tensor.copy_dims(), read_bytes(tensor, kMaxBytes).value()}, type);
}

}  // namespace archdiff::results
