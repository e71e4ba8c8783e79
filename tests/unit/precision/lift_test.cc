#include "precision/lift.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/tensor_data.h"
#include "precision/epsilon.h"
#include "text_model.h"

namespace archdiff::precision {
namespace {

using testing::ElementsAre;

/// Values whose names start with h are float16, those with q are integers, and all others float32.
struct Lifting {
  Lifting(std::string_view constants, std::string_view nodes,
          Rounding rounding = Rounding::TakenOut)
      : source(text_model(
            fmt::format("(float[1,2] x) => (float[1,2] y) <{}> {{ {} }}", constants, nodes))) {
    std::vector<DataType> types;
    types.reserve(source.values.size());
    for (const graph::Value& value : source.values) {
      types.push_back(value.name.starts_with('h')   ? DataType::Float16
                      : value.name.starts_with('q') ? DataType::Int8
                                                    : DataType::Float);
    }
    lifted = lift(source, types, rounding);
  }

  std::vector<std::string> ops() const {
    std::vector<std::string> types;
    for (const NodeId node : lifted.model.main().nodes)
      types.push_back(lifted.model.op_of(node).type);
    return types;
  }

  /// Of the last node's second input.
  std::vector<double> weight() const {
    const Model& model = lifted.model;
    return read_numbers(model.tensor_of(model.nodes[model.main().nodes.back()].input(1)), 16)
        .value();
  }

  Model source;
  Lifted lifted;
};

constexpr std::string_view kScales = "float s = {0.5}, float t = {0.6}, int8 z = {0}";

TEST(Lift, LeavesNothingOfARoundTrip) {
  const Lifting fair(kScales,
                     "q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) y = Neg(d)");
  EXPECT_THAT(fair.ops(), ElementsAre("Neg"));
  ASSERT_EQ(fair.lifted.limits.size(), 1);
  EXPECT_EQ(fair.lifted.limits.front().range.low, -64);
  EXPECT_EQ(fair.lifted.limits.front().range.high, 63.5);
}

TEST(Lift, KeepsScalesThatDoNotCancel) {
  const Lifting wrong(kScales, "q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, t, z)");
  EXPECT_THAT(wrong.ops(), ElementsAre("Div", "Mul"));
}

TEST(Lift, FindsTheReluInARangeThatStartsAtZero) {
  const Lifting folded(
      "float s = {0.5}, int8 z = {-128}, float[2,2] w = {1, 2, 3, 4}",
      "a = MatMul(x, w) q = QuantizeLinear(a, s, z) y = DequantizeLinear(q, s, z)");
  EXPECT_THAT(folded.ops(), ElementsAre("MatMul", "Relu"));
}

constexpr std::string_view kWeight = "int8[2,2] qw = {2, 4, -6, 8}, float k = {0.5}";
constexpr std::string_view kDynamic =
    "qa, s, qz = DynamicQuantizeLinear(x) qi = MatMulInteger(qa, qw, qz) c = Cast<to=1>(qi) "
    "b = Mul(s, k) y = Mul(c, b)";

TEST(Lift, GivesAnIntegerOpsScaleToItsWeight) {
  const Lifting dynamic(kWeight, kDynamic);
  EXPECT_THAT(dynamic.ops(), ElementsAre("MatMul"));
  EXPECT_THAT(dynamic.weight(), ElementsAre(1, 2, -3, 4));
}

TEST(Lift, PutsRoundingBackWithoutIntegerKernels) {
  EXPECT_THAT(Lifting(kWeight, kDynamic, Rounding::PutBack).ops(),
              ElementsAre("DynamicQuantizeLinear", "DequantizeLinear", "MatMul"));
}

TEST(Lift, TurnsPackedColumnsIntoAMatrix) {
  const Lifting packed("uint8[2,1,1] qw = {169, 220}, float[2] s = {1, 2}",
                       "y = com.microsoft.MatMulNBits<K=2, N=2, block_size=2>(x, qw, s)");
  EXPECT_THAT(packed.ops(), ElementsAre("MatMul"));
  EXPECT_THAT(packed.weight(), ElementsAre(1, 8, 2, 10));
}

TEST(Lift, WidensHalves) {
  const Lifting half("float16[2] hw = {15360, 16384}",
                     "ha = Cast<to=10>(x) hb = Mul(ha, hw) y = Cast<to=1>(hb)");
  EXPECT_THAT(half.ops(), ElementsAre("Mul"));
  EXPECT_THAT(half.weight(), ElementsAre(1, 2));
}

TEST(Lift, LeavesACodeBookAsItIs) {
  const Lifting coded(
      "uint8[2] qw = {1, 2}, float[1] s = {1}",
      "y = com.microsoft.MatMulBnb4<K=2, N=2, block_size=16, quant_type=1>(x, qw, s)");
  ASSERT_THAT(coded.ops(), ElementsAre("MatMulBnb4"));
  EXPECT_TRUE(is_unlifted(coded.lifted.model, coded.lifted.model.main().nodes.front()));
}

TEST(Epsilon, IsOneOnlyWhereItGuardsADivisor) {
  const auto is_raised = [](int half_bits, std::string_view rest) {
    const Lifting base("float e = {1e-12}", fmt::format("a = Add(x, e) {}", rest));
    const Lifting head(fmt::format("float16 e = {{{}}}", half_bits),
                       fmt::format("a = Add(x, e) {}", rest));
    const Sides models{&base.lifted.model, &head.lifted.model};
    return is_raised_epsilon({models.base, models.head},
                             {value_named(*models.base, "e"), value_named(*models.head, "e")});
  };
  EXPECT_TRUE(is_raised(1, "r = Sqrt(a) y = Div(x, r)"));
  EXPECT_TRUE(is_raised(2, "r = Reciprocal(a) y = Mul(x, r)"));
  EXPECT_FALSE(is_raised(0, "y = Div(x, a)"));
  EXPECT_FALSE(is_raised(168, "y = Div(x, a)"));  // 1e-5
  EXPECT_FALSE(is_raised(1, "y = Div(a, x)"));
  EXPECT_FALSE(is_raised(1, "y = Log(a)"));
}

}  // namespace
}  // namespace archdiff::precision
