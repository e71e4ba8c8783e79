#include "precision/converted_distance.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "text_model.h"

namespace archdiff::precision {
namespace {

using graph::Distance;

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
}  // namespace archdiff::precision
