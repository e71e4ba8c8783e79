#include "infer/rule.h"

namespace archdiff::infer {

constexpr std::size_t kMostOutputs = 8;

const Rule* find_rule(const graph::Op& op) {
  for (const auto family : {elementwise_rules(), layout_rules(), indexing_rules(), network_rules(),
                            attention_rules()}) {
    for (const Rule& rule : family) {
      if (is_among(op, rule.ops)) return &rule;
    }
  }
  return nullptr;
}

Fact apply(const Rule& rule, const Call& call, std::size_t output,
           std::optional<Contradiction>& contradiction) {
  // Each output costs a look at all inputs, so a malformed node must not have many of both.
  if (output >= kMostOutputs && !call.model.op_traits[call.node.op]->has(graph::Trait::Splits))
    return {};
  Fact fact{.element = rule.element(call, output)};
  const auto needed = call.inputs.first(std::min(rule.needs, call.inputs.size()));
  if (std::ranges::any_of(needed, [](const Fact* in) { return in && !in->has_shape(); })) {
    return fact;
  }
  try {
    fact.dims = rule.dims(call, output);
    if (rule.values == nullptr) return fact;
    const std::int64_t elements = product(*fact.dims);
    if (elements == 0) {
      fact.values.emplace();
    } else if (elements <= kMaxValues) {
      fact.values = rule.values(call, fact, output);
    }
  } catch (const Contradiction& found) {
    contradiction = found;
  } catch (const Unknowable&) {
    return fact;
  }
  return fact;
}

bool mixes_types(const Rule& rule, const Call& call) {
  if (rule.element != shared<0> && rule.element != shared<1>) return false;
  Element first;
  for (std::size_t input = rule.element == shared<1> ? 1 : 0; input < call.inputs.size(); ++input) {
    const Element element = call.element(input);
    if (first.certain && element.certain && element != first) return true;
    if (element.certain) first = element;
  }
  return false;
}

Element shared_element(const Call& call, std::size_t first, std::size_t last) {
  Element result;
  for (std::size_t input = first; input < std::min(last, call.inputs.size()); ++input) {
    const Element element = call.element(input);
    if (result.certain && element.certain && result.type != element.type) return {result.type};
    if (!result.certain && element.type != graph::DataType::Undefined) result = element;
  }
  return result;
}

Element named_element(const Call& call, std::string_view attribute, Element fallback) {
  const std::int64_t number = call.integer(attribute, 0);
  if (number == 0) return fallback;
  if (number < 0 || number > INT32_MAX) return {};
  return {static_cast<graph::DataType>(number), true};
}

Dims scalar(const Call& /*call*/, std::size_t /*output*/) {
  return {};
}

std::optional<Values> same_values(const Call& call, const Fact& /*result*/,
                                  std::size_t /*output*/) {
  return call.has(0) ? call.inputs[0]->values : std::nullopt;
}

void broadcast_into(Dims& result, std::span<const std::int64_t> dims) {
  if (dims.size() > result.size()) result.insert(result.begin(), dims.size() - result.size(), 1);
  auto size = result.end() - std::ssize(dims);
  for (const std::int64_t other : dims) {
    if (*size != 1 && other != 1) expect_equal(*size, other);
    if (*size == 1) *size = other;
    ++size;
  }
}

Dims strides_of(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (std::size_t axis = dims.size(); axis > 1; --axis) {
    strides[axis - 2] = times(strides[axis - 1], dims[axis - 1]);
  }
  return strides;
}

Values strided(const Values& source, const Dims& dims, const Dims& strides, std::int64_t offset) {
  Values result(product(dims));
  for (std::int64_t element = 0; element < std::ssize(result); ++element) {
    std::int64_t from = offset;
    std::int64_t rest = element;
    for (std::size_t axis = dims.size(); axis-- > 0; rest /= dims[axis]) {
      from = plus(from, times(rest % dims[axis], strides[axis]));
    }
    result[element] = source[position(from, source.size())];
  }
  return result;
}

Values broadcast_values(const Call& call, std::size_t input, const Dims& dims) {
  const Dims& own = call.dims(input);
  Dims strides = strides_of(own);
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    if (own[axis] == 1) strides[axis] = 0;
  }
  require(own.size() <= dims.size());
  strides.insert(strides.begin(), dims.size() - own.size(), 0);
  return strided(call.values(input), dims, strides);
}

}  // namespace archdiff::infer
