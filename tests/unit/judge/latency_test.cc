#include "judge/latency.h"

#include <random>

#include <gtest/gtest.h>

namespace archdiff::judge {
namespace {

using metrics::Limit;
using metrics::Metric;
using metrics::Thresholds;

/// Rounds on a machine whose speed wanders, and which now and then stalls one side.
results::Latency simulate(std::mt19937& random, double ratio, const Thresholds& thresholds = {}) {
  const auto uniform = [&] { return static_cast<double>(random()) / std::mt19937::max(); };
  std::vector<Sides<double>> rounds(40);
  for (Sides<double>& round : rounds) {
    const double speed = 1 + (3 * uniform());
    for (const Side side : kSides)
      round[side] = speed * (1 + (0.3 * uniform())) * (uniform() < 0.05 ? 10 : 1);
    round.head *= ratio;
  }
  return judge_latency(rounds, thresholds);
}

TEST(Latency, ChangesOnlyOutsideTheNoiseAndGatesOnlyByAThreshold) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (int trial = 0; trial < 50; ++trial) {
    EXPECT_FALSE(simulate(random, 1, {{Metric::Latency, {.block = Limit{0}}}}).changed);
    EXPECT_EQ(simulate(random, 2).verdict, metrics::Verdict::Warning);
    EXPECT_EQ(simulate(random, 0.5).verdict, metrics::Verdict::Improved);
    EXPECT_EQ(simulate(random, 2, {{Metric::Latency, {.block = Limit{0.2}}}}).verdict,
              metrics::Verdict::Regression);
  }
}

TEST(Latency, HasTheSignTestsInterval) {
  // The 99% interval of a median runs from the 4th to the 17th of 20, and over all of 8.
  std::vector<Sides<double>> rounds;
  for (int head = 1; head <= 20; ++head) rounds.push_back({1, static_cast<double>(head)});
  const results::Latency latency = judge_latency(rounds, {});
  EXPECT_EQ(std::tuple(latency.low, latency.ratio, latency.high), std::tuple(4, 10.5, 17));
  EXPECT_EQ(judge_latency(std::span(rounds).first(8), {}).high, 8);
}

}  // namespace
}  // namespace archdiff::judge
