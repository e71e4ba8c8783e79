#include "findings/quantization_scheme.h"

#include <algorithm>
#include <cmath>

#include "graph/quantization.h"
#include "graph/tensor_data.h"

namespace archdiff::findings {
namespace {

constexpr std::uint64_t kMostZeroPoints = 1U << 20U;

/// ", per channel, symmetric", for a quantized weight. It leaves out what the file does not tell.
std::string scheme_of(const graph::Model& model, graph::ValueId weight) {
  const auto quantization = quantization_of(model, weight);
  if (!quantization || model.constant(quantization->scale) == nullptr) return {};
  std::string words = ", " + granularity_of(model, quantization->scale);
  if (const auto zero_point = zero_point_of(model, quantization->zero_point)) {
    words += zero_point->is_symmetric ? ", symmetric" : ", asymmetric";
  } else if (quantization->zero_point == graph::kNone && is_signed(model.constant(weight)->type)) {
    words += ", symmetric";
  }
  return words;
}

}  // namespace

std::string granularity_of(const graph::Model& model, graph::ValueId parameter) {
  if (model.constant(parameter)->elements <= 1) return "per tensor";
  const graph::Node& reader = model.nodes[model.uses_of(parameter).front().node];
  const std::int64_t block = reader.int_attribute("block_size", 0);
  return block > 0 ? "in blocks of " + std::to_string(block) : "per channel";
}

std::optional<ZeroPoint> zero_point_of(const graph::Model& model, graph::ValueId value) {
  const graph::Tensor* tensor = model.constant(value);
  // Packed ones hold several numbers in a byte.
  if (tensor == nullptr || tensor->fingerprint == 0 || !is_zero_point(model, value) ||
      !model.traits_of(model.uses_of(value).front().node).bits.empty())
    return std::nullopt;
  const auto numbers = read_integers(*tensor, kMostZeroPoints);
  if (!numbers || numbers->empty()) return std::nullopt;

  const double steps = std::ldexp(1.0, static_cast<int>(bit_width(tensor->type)));
  const auto above_lowest = [&](std::int64_t number) {
    return static_cast<double>(number) + (is_signed(tensor->type) ? steps / 2 : 0);
  };
  const auto [least, most] = std::ranges::minmax(*numbers);
  return ZeroPoint{above_lowest(least) / (steps - 1), above_lowest(most) / (steps - 1),
                   least == most && above_lowest(least) == steps / 2};
}

Phrase quantized_type(const NodeRefs& nodes, const graph::Model& model) {
  graph::ValueId largest = graph::kNone;
  for (const diff::NodeRef* node : nodes) {
    for (const graph::ValueId input : model.nodes[node->id].inputs) {
      const auto quantization = quantization_of(model, input);
      if (!quantization || quantization->bits > 16) continue;  // wider is a bias
      if (largest == graph::kNone ||
          model.constant(input)->elements > model.constant(largest)->elements)
        largest = input;
    }
  }
  if (largest == graph::kNone) return {};
  const graph::Quantization quantization = *quantization_of(model, largest);
  const graph::DataType type = model.constant(largest)->type;
  const bool packed =
      !model.traits_of(quantization.reader).bits.empty() && type == graph::DataType::Uint8;
  return Phrase()
      .code(packed ? "int" + std::to_string(quantization.bits) : name_of(type))
      .words(scheme_of(model, largest));
}

}  // namespace archdiff::findings
