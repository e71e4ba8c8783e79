#include "trials/steering.h"

#include <functional>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "planned.h"

namespace archdiff::trials {
namespace {

using testing::IsEmpty;
using testing::IsSupersetOf;

std::string limited(std::string_view op, std::int64_t limit) {
  return fmt::format(
      "(float[1,n] x) => (bool y) <int64 one = {{1}}, int64 limit = {{{}}}> "
      "{{ s = Shape(x) k = Gather(s, one) y = {}(k, limit) }}",
      limit, op);
}

struct Steered {
  std::vector<std::int64_t> lengths;
  std::vector<Unreached> unreached;
  std::size_t turned = 0;
};

/// Answers each trial with `k_at` its length, in place of a run.
Steered steer(const Planned& planned, const std::function<double(double)>& k_at) {
  const Trial anchor = planned.trial();
  Steering steering(planned.subject, planned.inputs,
                    decisions_in(planned.subject, *planned.whole, *anchor.sizing), anchor);
  Steered steered;
  for (std::vector<Trial> round; !(round = steering.next_round()).empty();) {
    for (const Trial& trial : round) {
      steered.lengths.push_back(trial.sizing->dims.at("n"));
      Sides<runtime::Values> values;
      for (const Side side : kSides)
        values[side][planned.value(side, "k")] =
            numbers({k_at(static_cast<double>(steered.lengths.back()))});
      steering.note(trial, &values);
    }
  }
  steered.unreached = steering.unreached();
  steered.turned = steering.turned().size();
  return steered;
}

TEST(Steering, TriesALimitWithBothItsNeighbours) {
  const Steered steered =
      steer(Planned(limited("Less", 3000), limited("LessOrEqual", 3000)), std::identity());
  EXPECT_THAT(steered.lengths, IsSupersetOf({2999, 3000, 3001}));
  EXPECT_THAT(steered.unreached, IsEmpty());
  EXPECT_EQ(steered.turned, 2);
}

TEST(Steering, FollowsAStrideAndACurve) {
  const Planned planned(limited("Less", 700), limited("LessOrEqual", 700));
  EXPECT_EQ(steer(planned, [](double n) { return std::floor(n / 160); }).turned, 2);
  EXPECT_EQ(steer(planned, [](double n) { return std::floor(70 * std::log(n)); }).turned, 2);
}

TEST(Steering, WhatNoSizeMovesCannotTurn) {
  const Steered steered = steer(Planned(limited("Less", 700), limited("LessOrEqual", 700)),
                                [](double n) { return std::min(n, 16.0); });
  EXPECT_EQ(steered.turned, 0);
  EXPECT_THAT(steered.unreached, IsEmpty());
}

TEST(Steering, NamesALimitThatCostsTooMuch) {
  const auto wide = [](std::string_view op) {
    return replaced(replaced(limited(op, 9'000'000), "[1,n]", "[1,n,512]"), "Shape(x)", "Shape(r)");
  };
  const auto with_relu = [&](std::string_view op) {
    return replaced(wide(op), "s = ", "r = Relu(x) s = ");
  };
  const Steered steered =
      steer(Planned(with_relu("Less"), with_relu("LessOrEqual")), std::identity());
  ASSERT_FALSE(steered.unreached.empty());
  EXPECT_EQ(steered.unreached.front().input, "n");
  EXPECT_NEAR(static_cast<double>(steered.unreached.front().at), 9e6, 1);

  const Planned bounded(with_relu("Less"), with_relu("LessOrEqual"),
                        {.ranges = {{"n", {.max = 4096}}}});
  EXPECT_THAT(steer(bounded, std::identity()).unreached, IsEmpty());
}

}  // namespace
}  // namespace archdiff::trials
