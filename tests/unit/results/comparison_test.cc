#include "results/comparison.h"

#include <cmath>

#include <gtest/gtest.h>

#include "planned.h"

namespace archdiff::results {
namespace {

constexpr graph::DataType kInt64 = graph::DataType::Int64;

TEST(Comparison, AllowsRoundingAndNoMore) {
  EXPECT_TRUE(agree(numbers({1, 2, 0}), numbers({1.00001, 2, 1e-6}), {}));
  EXPECT_FALSE(agree(numbers({1, 2, 0}), numbers({1.001, 2, 0}), {}));
  EXPECT_FALSE(agree(numbers({1, 2}), numbers({1, 2, 2}), {}));
  EXPECT_FALSE(agree(numbers({1e6}, {}, kInt64), numbers({1e6 + 1}, {}, kInt64), {}));
}

TEST(Comparison, ANewNanCountsAndAnOldOneDoesNot) {
  EXPECT_FALSE(agree(numbers({1, 2}), numbers({1, NAN}), {.loss = 0.5}));
  EXPECT_TRUE(agree(numbers({1, NAN}), numbers({1, 2}), {}));
  EXPECT_FALSE(agree(numbers({1, NAN}), numbers({1, 2}), {.is_literal = true}));
}

TEST(Comparison, AHugeElementExcusesNoOther) {
  EXPECT_FALSE(agree(numbers({1e9, 1, 1, 1}), numbers({1e9, 1, 1, 2}), {}));
}

TEST(Comparison, PixelsDoNotHideTheScoresBesideThem) {
  const auto boxes = [](double score) {
    return numbers({610, 230, 480, 390, 0.5, 120, 560, 310, 640, score}, {2, 5});
  };
  EXPECT_TRUE(agree(boxes(0.7), boxes(0.70001), {}));
  EXPECT_FALSE(agree(boxes(0.7), boxes(0.702), {}));
}

TEST(Comparison, OnlyScoresMayBeMaskedByAnyHugeNumber) {
  EXPECT_TRUE(agree(numbers({1, -1e4}), numbers({1, -1e30}), {.is_score = true}));
  EXPECT_FALSE(agree(numbers({1, -1e4}), numbers({1, -1e30}), {}));
}

TEST(Comparison, APaddedPositionMayHoldAnyFiniteNumber) {
  const auto is_last = [](std::int64_t row, std::int64_t at) { return row == 1 && at == 2; };
  const Tolerance padded{.padded = {trials::padding_of(2, 3, 3, is_last)}};
  const runtime::Result base = numbers({1, 2, 3, 4, 5, 6}, {2, 3, 1});
  EXPECT_TRUE(agree(base, numbers({1, 2, 3, 4, 5, 9}, {2, 3, 1}), padded));
  EXPECT_FALSE(agree(base, numbers({1, 2, 9, 4, 5, 6}, {2, 3, 1}), padded));
  EXPECT_FALSE(agree(base, numbers({1, 2, 3, 4, 9, 6}, {2, 3, 1}), padded));
  EXPECT_FALSE(agree(base, numbers({1, 2, 3, 4, 5, NAN}, {2, 3, 1}), padded));
}

TEST(Comparison, NoiseWidensTheTolerance) {
  const runtime::Result noise = numbers({1e-3, 1e-3});
  EXPECT_TRUE(agree(numbers({1, 2}), numbers({1.01, 2}), {.noise = &noise}));
  EXPECT_FALSE(agree(numbers({1, 2}), numbers({1.1, 2}), {.noise = &noise}));
}

TEST(Comparison, ALossCountsOverAllElements) {
  EXPECT_TRUE(agree(numbers({3, 4, 0}), numbers({3, 4, 0.09}), {.loss = 0.02}));
  EXPECT_FALSE(agree(numbers({3, 4, 0}), numbers({3, 4, 0.11}), {.loss = 0.02}));
}

}  // namespace
}  // namespace archdiff::results
