#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "infer/call.h"

// Our own inference for the ops that most models are made of. libonnx takes longer to set up its
// schemas than we take for a whole model, knows no com.microsoft op, and loses the values of most
// shape computations.
namespace archdiff::infer {

/// The values of an output, if they can be worked out.
using Folded = std::optional<Values>;

struct Rule {
  static constexpr std::size_t kAll = SIZE_MAX;

  std::string_view ops;  // see graph::is_among()
  Element (*element)(const Call& call, std::size_t output) = nullptr;
  Dims (*dims)(const Call& call, std::size_t output) = nullptr;
  /// How many of the first inputs need a shape for `dims` to be worth calling.
  std::size_t needs = 1;
  /// The values of an output that has few.
  Folded (*values)(const Call& call, const Fact& result, std::size_t output) = nullptr;
};

/// Null if we have none.
const Rule* find_rule(const graph::Op& op);

/// Sets `contradiction` if there is one.
Fact apply(const Rule& rule, const Call& call, std::size_t output,
           std::optional<Contradiction>& contradiction);

/// Whether inputs that the op needs in one element type come in several.
bool mixes_types(const Rule& rule, const Call& call);

std::span<const Rule> elementwise_rules();
std::span<const Rule> layout_rules();
std::span<const Rule> indexing_rules();
std::span<const Rule> network_rules();
std::span<const Rule> attention_rules();

// Parts that rules are made of.

template <std::size_t Input>
Element like(const Call& call, std::size_t /*output*/) {
  return call.element(Input);
}

template <graph::DataType Type>
Element always(const Call& /*call*/, std::size_t /*output*/) {
  return {Type, true};
}

/// One rule for the first output, and one for the others.
template <auto First, auto Others>
auto then(const Call& call, std::size_t output) {
  return output == 0 ? First(call, output) : Others(call, output);
}

/// The type that the inputs from `first` to before `last` must share. Uncertain if they do not.
Element shared_element(const Call& call, std::size_t first, std::size_t last);

template <std::size_t First = 0, std::size_t Last = Rule::kAll>
Element shared(const Call& call, std::size_t /*output*/) {
  return shared_element(call, First, Last);
}

/// The type that an attribute gives by its number, else `fallback`.
Element named_element(const Call& call, std::string_view attribute, Element fallback);

template <std::size_t Input = 0>
Dims same_dims(const Call& call, std::size_t /*output*/) {
  return call.dims(Input);
}

Dims scalar(const Call& call, std::size_t output);
std::optional<Values> same_values(const Call& call, const Fact& result, std::size_t output);

void broadcast_into(Dims& result, std::span<const std::int64_t> dims);

/// The distance between neighbours along each axis.
Dims strides_of(const Dims& dims);

/// A view of `source` as a tensor of `dims`.
Values strided(const Values& source, const Dims& dims, const Dims& strides,
               std::int64_t offset = 0);

Values broadcast_values(const Call& call, std::size_t input, const Dims& dims);

}  // namespace archdiff::infer
