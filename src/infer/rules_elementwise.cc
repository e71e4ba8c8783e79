#include <array>
#include <cmath>
#include <functional>

#include "infer/rule.h"

// Ops that work element by element, reductions, and ops that make a tensor from a few numbers.
namespace archdiff::infer {
namespace {

using enum graph::DataType;

double rounded(double value, graph::DataType type) {
  if (type == Bool) return value != 0 ? 1 : 0;
  if (type == Float) return to_float(value);
  return graph::is_floating(type) ? value : std::trunc(value);
}

bool all_have_values(const Call& call) {
  return std::ranges::all_of(call.inputs, [](const Fact* in) { return in && in->values; });
}

template <auto Function>
Folded map(const Call& call, const Fact& result, std::size_t output) {
  Folded values = same_values(call, result, output);
  if (!values) return values;
  for (double& value : *values) value = rounded(Function(value), result.element.type);
  return values;
}

template <auto Function>
Folded zip(const Call& call, const Fact& result, std::size_t /*output*/) {
  if (!all_have_values(call)) return std::nullopt;
  Values values = broadcast_values(call, 0, *result.dims);
  for (std::size_t input = 1; input < call.inputs.size(); ++input) {
    std::ranges::transform(
        values, broadcast_values(call, input, *result.dims), values.begin(),
        [&](double a, double b) { return rounded(Function(a, b), result.element.type); });
  }
  return values;
}

/// Only a reduction of everything, which is what shape computations use.
template <auto Function>
Folded reduce(const Call& call, const Fact& result, std::size_t /*output*/) {
  if (!call.has_values(0) || product(*result.dims) != 1) return std::nullopt;
  const auto total = std::ranges::fold_left_first(call.values(0), [&](double a, double b) {
    return rounded(Function(a, b), result.element.type);
  });
  return total ? Folded(Values{*total}) : std::nullopt;
}

constexpr auto kLarger = [](double a, double b) { return std::max(a, b); };
constexpr auto kSmaller = [](double a, double b) { return std::min(a, b); };
constexpr auto kPower = [](double a, double b) { return std::pow(a, b); };
constexpr auto kModulo = [](double a, double b) { return a - (b * std::floor(a / b)); };
constexpr auto kRemainder = [](double a, double b) { return std::fmod(a, b); };
constexpr auto kFloor = [](double x) { return std::floor(x); };
constexpr auto kCeil = [](double x) { return std::ceil(x); };
constexpr auto kAbs = [](double x) { return std::abs(x); };
constexpr auto kRelu = [](double x) { return std::max(x, 0.0); };
constexpr auto kSqrt = [](double x) { return std::sqrt(x); };

Folded mod_values(const Call& call, const Fact& result, std::size_t output) {
  return (call.integer("fmod", 0) != 0 ? zip<kRemainder> : zip<kModulo>)(call, result, output);
}

Folded where_values(const Call& call, const Fact& result, std::size_t /*output*/) {
  if (!all_have_values(call)) return std::nullopt;
  Values values = broadcast_values(call, 0, *result.dims);
  const Values yes = broadcast_values(call, 1, *result.dims);
  const Values no = broadcast_values(call, 2, *result.dims);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = values[i] != 0 ? yes[i] : no[i];
  return values;
}

Dims broadcast(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  if (call.integer("broadcast", 0) != 0) return dims;  // before opset 7, only onto the first
  for (std::size_t input = 1; input < call.inputs.size(); ++input) {
    broadcast_into(dims, call.dims(input));
  }
  return dims;
}

/// One half of the last axis gates the other.
Dims halved(const Call& call, std::size_t /*output*/) {
  const std::int64_t width = call.dim(0, -1);
  Dims dims = call.dims(0);
  dims.back() = divided(width, 2);
  return dims;
}

Dims reduced_over(const Call& call, const Dims& axes) {
  Dims dims = call.dims(0);
  const std::int64_t mark = call.integer("keepdims", 1) != 0 ? 1 : -1;
  if (axes.empty() && call.integer("noop_with_empty_axes", 0) == 0) std::ranges::fill(dims, mark);
  for (const std::int64_t axis : axes) dims[position(axis, dims.size())] = mark;
  std::erase(dims, -1);
  return dims;
}

Dims reduced(const Call& call, std::size_t /*output*/) {
  return reduced_over(call, call.list("axes", 1));
}

Dims arg_reduced(const Call& call, std::size_t /*output*/) {
  return reduced_over(call, {call.integer("axis", 0)});
}

Element cast_element(const Call& call, std::size_t /*output*/) {
  return named_element(call, "to", {});
}

Element dtype_or_input(const Call& call, std::size_t /*output*/) {
  return named_element(call, "dtype", call.element(0));
}

Element dropout_mask(const Call& call, std::size_t /*output*/) {
  return call.opset() >= 10 ? Element{Bool, true} : call.element(0);
}

Element quantized(const Call& call, std::size_t /*output*/) {
  return call.has(2) ? call.element(2) : named_element(call, "output_dtype", {Uint8, true});
}

Element dequantized(const Call& call, std::size_t /*output*/) {
  return named_element(call, "output_dtype", call.element(1));
}

Element dynamically_quantized(const Call& /*call*/, std::size_t output) {
  return {output == 1 ? Float : Uint8, true};
}

const graph::Tensor* tensor_attribute(const Call& call, std::string_view name) {
  const graph::Attribute* attribute = call.attribute(name);
  if (attribute == nullptr || attribute->tensors().empty()) return nullptr;
  return &call.model.tensors[attribute->tensors().front()];
}

Element fill_element(const Call& call, std::size_t /*output*/) {
  const graph::Tensor* value = tensor_attribute(call, "value");
  return {value == nullptr ? Float : value->type, true};
}

Dims fill_dims(const Call& call, std::size_t /*output*/) {
  return call.integers(0);
}

Folded fill_values(const Call& call, const Fact& result, std::size_t /*output*/) {
  const graph::Tensor* tensor = tensor_attribute(call, "value");
  const Folded value = tensor == nullptr ? Values{0} : fact_of(*tensor).values;
  require(value && !value->empty());
  return Values(product(*result.dims), value->front());
}

/// A Constant is a node only where its value is a parameter of a function.
Fact constant_fact(const Call& call) {
  for (const graph::Attribute& own : call.node.attributes) {
    if (const graph::Tensor* tensor = tensor_attribute(call, own.name)) return fact_of(*tensor);
    const graph::Attribute* value = call.attribute(own.name);
    if (value == nullptr || !value->strings().empty()) continue;
    const bool real = own.name.starts_with("value_float");
    const auto count = static_cast<std::int64_t>(value->floats().size() + value->ints().size());
    Fact fact{.element = {real ? Float : Int64, true},
              .dims = value->is_list ? Dims{count} : Dims{}};
    if (count > kMaxValues) return fact;
    fact.values.emplace(value->floats().begin(), value->floats().end());
    for (const std::int64_t number : value->ints())
      fact.values->push_back(static_cast<double>(number));
    return fact;
  }
  return {};
}

Element constant_element(const Call& call, std::size_t /*output*/) {
  return constant_fact(call).element;
}

Dims constant_dims(const Call& call, std::size_t /*output*/) {
  const Fact fact = constant_fact(call);
  require(fact.has_shape());
  return *fact.dims;
}

Folded constant_values(const Call& call, const Fact& /*result*/, std::size_t /*output*/) {
  return constant_fact(call).values;
}

double number(const Call& call, std::size_t input) {
  require(call.values(input).size() == 1);
  return call.values(input).front();
}

Dims range_dims(const Call& call, std::size_t /*output*/) {
  require(number(call, 2) != 0);
  // ONNX Runtime subtracts in the inputs' type, and divides in float64.
  const double span = rounded(number(call, 1) - number(call, 0), call.element(0).type);
  return {to_integer(std::max(std::ceil(span / number(call, 2)), 0.0))};
}

Folded range_values(const Call& call, const Fact& result, std::size_t /*output*/) {
  Values values;
  double next = number(call, 0);
  for (int step = 0; step < result.dims->front(); ++step) {
    values.push_back(next);
    next = rounded(next + number(call, 2), result.element.type);
  }
  return values;
}

constexpr std::size_t kAll = Rule::kAll;

constexpr auto kElementwiseRules = std::to_array<Rule>({
    {"Acos Acosh Asin Asinh Atan Atanh BitwiseNot Celu Clip Cos Cosh CumProd CumSum Elu Erf Exp "
     "Gelu HardSigmoid HardSwish Hardmax LeakyRelu Log LogSoftmax Mish PRelu Reciprocal "
     "Round Selu Shrink Sigmoid Sign Sin Sinh Softmax Softplus Softsign Swish Tan Tanh "
     "ThresholdedRelu Trilu ms.BiasGelu ms.BiasSoftmax ms.FastGelu ms.Gelu ms.QuickGelu ms.Trilu "
     "ms.QLinearLeakyRelu ms.QLinearSigmoid ms.QLinearSoftmax ms.BiasAdd "
     "SwiGLU ms.GatedAdd",
     like<0>, same_dims},
    {"Abs", like<0>, same_dims, 1, map<kAbs>},
    {"Ceil", like<0>, same_dims, 1, map<kCeil>},
    {"Floor", like<0>, same_dims, 1, map<kFloor>},
    {"Neg", like<0>, same_dims, 1, map<std::negate{}>},
    {"Not", always<Bool>, same_dims, 1, map<std::logical_not{}>},
    {"Relu", like<0>, same_dims, 1, map<kRelu>},
    {"Sqrt", like<0>, same_dims, 1, map<kSqrt>},
    {"ml.Binarizer ml.Imputer", like<0>, same_dims},
    {"ml.Normalizer ml.Scaler", always<Float>, same_dims},
    {"IsInf IsNaN", always<Bool>, same_dims},
    {"Cast", cast_element, same_dims, 1, map<std::identity{}>},
    {"CastLike", like<1>, same_dims, 1, map<std::identity{}>},
    {"Dropout", then<like<0>, dropout_mask>, same_dims},
    {"Bernoulli EyeLike RandomNormalLike RandomUniformLike", dtype_or_input, same_dims},
    {"QuantizeLinear ms.QuantizeLinear", quantized, same_dims},
    {"DequantizeLinear ms.DequantizeLinear", dequantized, same_dims},
    {"DynamicQuantizeLinear", dynamically_quantized, then<same_dims<0>, scalar>},

    {"Add Sum", shared, broadcast, kAll, zip<std::plus{}>},
    {"Sub", shared, broadcast, kAll, zip<std::minus{}>},
    {"Mul", shared, broadcast, kAll, zip<std::multiplies{}>},
    {"Div", shared, broadcast, kAll, zip<std::divides{}>},
    {"Mod", shared, broadcast, kAll, mod_values},
    {"Max", shared, broadcast, kAll, zip<kLarger>},
    {"Min", shared, broadcast, kAll, zip<kSmaller>},
    {"Pow", like<0>, broadcast, kAll, zip<kPower>},
    {"BitShift BitwiseAnd BitwiseOr BitwiseXor Mean", shared, broadcast, kAll},
    {"ms.QLinearAdd ms.QLinearMul", like<0>, broadcast, kAll},
    {"And", always<Bool>, broadcast, kAll, zip<std::logical_and{}>},
    {"Or", always<Bool>, broadcast, kAll, zip<std::logical_or{}>},
    {"Xor", always<Bool>, broadcast, kAll, zip<std::not_equal_to{}>},
    {"Equal", always<Bool>, broadcast, kAll, zip<std::equal_to{}>},
    {"Greater", always<Bool>, broadcast, kAll, zip<std::greater{}>},
    {"GreaterOrEqual", always<Bool>, broadcast, kAll, zip<std::greater_equal{}>},
    {"Less", always<Bool>, broadcast, kAll, zip<std::less{}>},
    {"LessOrEqual", always<Bool>, broadcast, kAll, zip<std::less_equal{}>},
    {"Where", shared<1>, broadcast, kAll, where_values},
    {"ms.QLinearWhere", like<1>, broadcast, kAll},
    {"ms.BiasSplitGelu", like<0>, halved},

    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare", like<0>, reduced},
    {"ReduceMax", like<0>, reduced, 1, reduce<kLarger>},
    {"ReduceMin", like<0>, reduced, 1, reduce<kSmaller>},
    {"ReduceProd", like<0>, reduced, 1, reduce<std::multiplies{}>},
    {"ReduceSum", like<0>, reduced, 1, reduce<std::plus{}>},
    {"ArgMax ArgMin", always<Int64>, arg_reduced},

    {"Constant", constant_element, constant_dims, 0, constant_values},
    {"ConstantOfShape", fill_element, fill_dims, 1, fill_values},
    {"Range", shared, range_dims, kAll, range_values},
});

}  // namespace

std::span<const Rule> elementwise_rules() {
  return kElementwiseRules;
}

}  // namespace archdiff::infer
