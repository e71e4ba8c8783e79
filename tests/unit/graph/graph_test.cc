#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/converted_distance.h"
#include "graph/dotted_name.h"
#include "graph/quantization.h"
#include "graph/tensor_data.h"
#include "text_model.h"

namespace archdiff::graph {
namespace {

using testing::ElementsAre;

ValueId value_named(const Model& model, std::string_view name) {
  return static_cast<ValueId>(std::ranges::find(model.values, name, &Value::name) -
                              model.values.begin());
}

std::string form(std::string_view text, const SymbolSet& known = {}) {
  return SizeExpression(text, known).normal_form();
}

std::optional<std::int64_t> with_n(std::string_view text, std::int64_t n) {
  return SizeExpression(text, {"n"}).evaluate([&](std::string_view) { return n; });
}

TEST(SizeExpression, EqualPolynomialsHaveOneForm) {
  EXPECT_EQ(form("past + seq"), form("seq+past"));
  EXPECT_EQ(form("2*(a + b)"), form("b + 2*a + b"));
  EXPECT_EQ(form("(a + 1)**2"), form("a*a + 2*a + 1"));
  EXPECT_EQ(form("floor(n/2)"), form("(n//2)"));
  EXPECT_EQ(form("Max(1, n)"), form("max(n, 1)"));
  EXPECT_NE(form("2*n"), form("4*n"));
  EXPECT_NE(form("a - b"), form("b - a"));
  EXPECT_NE(form("2*(n//2)"), form("n"));
}

TEST(SizeExpression, NamesAreOneSymbol) {
  for (const char* name :
       {"batch-size", "batch size", "/net/Reshape_dim_0", "-1", "f(x)", "a +", "x[0]"}) {
    EXPECT_THAT(SizeExpression(name).symbols(), ElementsAre(name));
  }
  EXPECT_THAT(SizeExpression("n-1", {"n"}).symbols(), ElementsAre("n"));
}

TEST(SizeExpression, Evaluates) {
  EXPECT_EQ(with_n("((n - 1)//2) + 1", 8), 4);
  EXPECT_EQ(with_n("ceiling(n/2 - 1/2)", 8), 4);
  EXPECT_EQ(with_n("n-1", 8), 7);
  EXPECT_EQ(with_n("Mod(n, 3) + n % 5", 8), 5);
  EXPECT_EQ(with_n("n - 9", 8), std::nullopt);
  EXPECT_EQ(with_n("n//0", 8), std::nullopt);
  EXPECT_EQ(with_n("n**99", 8), std::nullopt);
}

TEST(DottedName, FindsLayers) {
  const DottedName name("model.layers.3.experts.12.linear_1");
  EXPECT_THAT(name.layers(), ElementsAre("model.layers.3", "model.layers.3.experts.12"));
  EXPECT_EQ(name.in_any_layer(), "model.layers.*.experts.*.linear_1");
  EXPECT_EQ(name.without_numbers(), "model.layers.*.experts.*.linear_*");
  EXPECT_EQ(name.common("model.layers.31"), "model.layers");
  EXPECT_EQ(DottedName("block_3.conv").layer(), "block_3");
  EXPECT_EQ(DottedName("conv1.weight").layer(), "");
}

TEST(OpTraits, OfSeveralRowsAddUp) {
  const OpTraits like = find_traits({.type = "CastLike"});
  EXPECT_TRUE(like.has(Trait::Converts) && like.has(Trait::Plumbing) && like.unread.contains(1));
  const OpTraits packed = find_traits({"com.microsoft", "GatherBlockQuantized"});
  EXPECT_TRUE(packed.has(Trait::Lookup) && packed.has(Trait::Quantized));
  EXPECT_THAT(packed.tables, ElementsAre(kNoSlot, 0));
  EXPECT_EQ(packed.bits, "bits");
  EXPECT_TRUE(find_traits({.type = "Transpose"}).has(Trait::Transposes));
  EXPECT_FALSE(find_traits({.type = "Sub"}).adds());
}

TEST(OpTraits, GoByDomainAndWholeName) {
  EXPECT_TRUE(find_traits({.type = "MatMulInteger"}).has(Trait::Quantized));
  EXPECT_FALSE(is_among({.type = "Mul"}, find_traits({.type = "MatMulInteger"}).stands_for));
  EXPECT_TRUE(is_among({"com.microsoft", "Gelu"}, "Relu ms.Gelu"));
  EXPECT_FALSE(is_among({.type = "Gelu"}, "Relu ms.Gelu"));
  EXPECT_FALSE(is_among({"com.microsoft", "Gelu"}, "Gelu ms.FastGelu"));
  EXPECT_FALSE(find_traits({"local", "QuantizeLinear"}).has(Trait::Quantized));
  EXPECT_FALSE(find_traits({.type = "MatMulNBits"}).has(Trait::Quantized));
}

/// Between the weight `w` of a float MatMul and the weight `q` of another model.
Distance quantized_distance(std::string_view floats, std::string_view constants,
                            std::string_view nodes) {
  const Model base = text_model(
      fmt::format("(float[1,2] x) => (float y) <float{}> {{ y = MatMul(x, w) }}", floats));
  const Model head =
      text_model(fmt::format("(float[1,2] x) => (float y) <{}> {{ {} }}", constants, nodes));
  return converted_distance(base, value_named(base, "w"), head, value_named(head, "q")).value();
}

TEST(ConvertedDistance, DequantizesByAxis) {
  constexpr auto floats = "[2,2] w = {1, 20, -3, 40}";
  constexpr auto constants =
      "uint8[2,2] q = {11, 12, 7, 14}, float[2] s = {1, 10}, uint8[2] z = {10, 10}";
  EXPECT_EQ(quantized_distance(floats, constants, "y = DequantizeLinear(q, s, z)").max_abs, 0);
  EXPECT_FALSE(
      quantized_distance(floats, constants, "y = DequantizeLinear<axis=0>(q, s, z)").rounded);
}

/// A matrix of 20 by 60 small integers times their scales, quantized without loss.
Distance distance_of_matrix(int axis, int block, bool is_transposed) {
  constexpr std::array kDims{20, 60};
  std::array scale_dims = kDims;
  scale_dims.at(axis) = block == 0 ? kDims.at(axis) : (kDims.at(axis) + block - 1) / block;
  if (block == 0) scale_dims.at(1 - axis) = 1;
  std::vector<int> scales(static_cast<std::size_t>(scale_dims[0]) * scale_dims[1]);
  for (int number = 0; int& scale : scales) scale = 1 + (number++ % 7);

  std::vector<int> stored;
  std::vector<int> real(static_cast<std::size_t>(kDims[0]) * kDims[1]);
  for (int row = 0; row < kDims[0]; ++row) {
    for (int column = 0; column < kDims[1]; ++column) {
      std::array place{row, column};
      place.at(block == 0 ? 1 - axis : axis) = block == 0 ? 0 : place.at(axis) / block;
      stored.push_back(((row * 31) + (column * column)) % 100);
      real[is_transposed ? (column * kDims[0]) + row : (row * kDims[1]) + column] =
          stored.back() * scales[(place[0] * scale_dims[1]) + place[1]];
    }
  }
  const std::string scale_shape =
      block == 0 ? std::to_string(scales.size()) : fmt::to_string(fmt::join(scale_dims, ","));
  return quantized_distance(
      fmt::format("[{}] w = {{{}}}", is_transposed ? "60,20" : "20,60", fmt::join(real, ",")),
      fmt::format("int8[20,60] q = {{{}}}, float[{}] s = {{{}}}", fmt::join(stored, ","),
                  scale_shape, fmt::join(scales, ",")),
      fmt::format("y = DequantizeLinear<axis={}, block_size={}>(q, s)", axis, block));
}

TEST(ConvertedDistance, DequantizesEveryLayout) {
  for (const int axis : {0, 1}) {
    for (const int block : {0, 1, 8, 64}) {
      for (const bool is_transposed : {false, true}) {
        const Distance found = distance_of_matrix(axis, block, is_transposed);
        EXPECT_EQ(found.elements, 1'200);
        EXPECT_EQ(found.max_abs, 0) << axis << ' ' << block << ' ' << is_transposed;
      }
    }
  }
}

TEST(ConvertedDistance, FindsThatALargeSquareMatrixWasTransposed) {
  constexpr int kSide = 300;
  std::vector<int> rows;
  std::vector<int> columns;
  for (int i = 0; i < kSide * kSide; ++i) {
    const auto number_at = [](int row, int column) {
      return ((row * 31) + (column * column)) % 100;
    };
    rows.push_back(number_at(i / kSide, i % kSide));
    columns.push_back(number_at(i % kSide, i / kSide));
  }
  EXPECT_TRUE(quantized_distance(
                  fmt::format("[300,300] w = {{{}}}", fmt::join(rows, ",")),
                  fmt::format("int8[300,300] q = {{{}}}, float s = {{1}}", fmt::join(columns, ",")),
                  "y = DequantizeLinear(q, s)")
                  .rounded);
}

TEST(ConvertedDistance, RefusesBlocksAlongAnAxisThatIsNotThere) {
  const Model base = text_model("() => (float y) <float[2,2] w = {1, 2, 3, 4}> { y = Neg(w) }");
  const Model head = text_model(R"(() => (float y) <int8[2,2] q = {1, 2, 3, 4}, float[2] s = {1, 1}>
      { y = DequantizeLinear<axis=5, block_size=2>(q, s) })");
  EXPECT_FALSE(converted_distance(base, value_named(base, "w"), head, value_named(head, "q")));
}

TEST(ConvertedDistance, FindsTheScaleBehindAnIntegerOp) {
  constexpr auto nodes =
      "a, s, z = DynamicQuantizeLinear(x) i = MatMulInteger(a, q, z) c = Cast<to=1>(i) b = Mul(s, "
      "k) y = Mul(c, b)";
  constexpr auto floats = "[2,2] w = {1, 2.1, -3, 4}";
  EXPECT_TRUE(
      quantized_distance(floats, "int8[2,2] q = {2, 4, -6, 8}, float k = {0.5}", nodes).rounded);
  EXPECT_TRUE(quantized_distance(floats, "int8[2,2] q = {2, -6, 4, 8}, float k = {0.5}", nodes)
                  .rounded);  // transposed
  EXPECT_EQ(
      quantized_distance(floats, "int8[2,2] q = {2, 4, -6, 8}, float k = {0.25}", nodes).differing,
      4);
}

TEST(ConvertedDistance, UnpacksPaddedBlocks) {
  // Two columns of three numbers, each in a block of four with the zero point 8.
  const Distance found =
      quantized_distance("[3,2] w = {1, 8, 2, 10, -3, 12}",
                         "uint8[2,1,2] q = {169, 133, 220, 142}, float[2] s = {1, 2}",
                         "y = com.microsoft.MatMulNBits<K=3, N=2, block_size=4>(x, q, s)");
  EXPECT_EQ(found.elements, 6);
  EXPECT_EQ(found.max_abs, 0);
}

TEST(ConvertedDistance, AllowsWhatFloat16Does) {
  const auto is_rounded = [](double number, int half_bits) {
    const Model model = text_model(
        fmt::format("() => (float y) <float a = {{{:e}}}, float16 b = {{{}}}> {{ y = Add(a, b) }}",
                    number, half_bits));
    return converted_distance(model.tensors[0], model.tensors[1]).value().rounded;
  };
  EXPECT_TRUE(is_rounded(0.999, 0x3bfe));
  EXPECT_FALSE(is_rounded(0.99, 0x3bfe));
  EXPECT_TRUE(is_rounded(-3e38, 0xfbff));  // clamped
  EXPECT_FALSE(is_rounded(1e9, 0x7c00));   // infinite
  EXPECT_FALSE(is_rounded(1, 0x7e00));     // NaN
}

}  // namespace
}  // namespace archdiff::graph
