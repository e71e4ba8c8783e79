#include "results/loss.h"

#include <functional>

#include <gtest/gtest.h>

#include "planned.h"

namespace archdiff::results {
namespace {

using precision::Grain;
using Rule = std::function<double(std::size_t column, double number)>;

/// For 64 rows of 4 numbers between 0 and 1, as each side changes them.
std::optional<Objection> objection_to(const Rule& base, const Rule& head, Grain grain) {
  const auto table = [](const Rule& rule) {
    std::vector<double> values(256);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = rule(at % 4, 0.5 + (0.49 * std::sin(static_cast<double>(at * at))));
    return numbers(values, {64, 4});
  };
  Loss loss("y", Loss::Choices::None);
  loss.add(table(base), table(head), {});
  return loss.objection(loss_limit(grain));
}

double as_it_is(std::size_t /*column*/, double number) {
  return number;
}

TEST(Loss, TheLimitFollowsTheType) {
  const Rule larger = [](std::size_t, double number) { return 1.05 * number; };
  EXPECT_FALSE(objection_to(as_it_is, larger, Grain::Bits8));
  EXPECT_EQ(objection_to(as_it_is, larger, Grain::Bits16).value().cause, Cause::TooMuchLost);
}

TEST(Loss, ScoresAreNotMeasuredByThePixelsBesideThem) {
  const Rule boxes = [](std::size_t column, double number) {
    return column < 3 ? 640 * number : number;
  };
  const auto in_steps = [&](double of_scores) -> Rule {
    return [=](std::size_t column, double number) {
      const double step = column < 3 ? 2.5 : of_scores;
      return step * std::round(boxes(column, number) / step);
    };
  };
  EXPECT_FALSE(objection_to(boxes, in_steps(1.0 / 255), Grain::Bits8));
  const Objection crushed = objection_to(boxes, in_steps(2.5), Grain::Bits8).value();
  EXPECT_EQ(crushed.cause, Cause::SliceLost);
  EXPECT_EQ(crushed.detail, "y[:, 3]");
}

TEST(Loss, ANewInfinityIsNeverLittle) {
  const Rule overflows = [](std::size_t, double number) {
    return number > 0.98 ? HUGE_VAL : number;
  };
  EXPECT_EQ(objection_to(as_it_is, overflows, Grain::Fewer).value().cause, Cause::RoundsToNan);
}

}  // namespace
}  // namespace archdiff::results
