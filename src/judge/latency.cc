#include "judge/latency.h"

#include <algorithm>
#include <cmath>

#include <sched.h>

#include "metrics/figures.h"

// A round times one side right after the other, so whatever slows the machine slows both. The
// result is the median of the rounds' ratios. Its interval comes from the sign test, which assumes
// nothing about the noise and ignores the few rounds that it ruins.
namespace archdiff::judge {
namespace {

using results::Latency;
using Seconds = std::chrono::duration<double>;

constexpr std::size_t kMostRounds = 40;
constexpr Seconds kTurn{0.005};  // a quick model is repeated to fill it
constexpr Seconds kBudget{10};
/// Two processes lay one model out differently in memory, which no number of rounds averages out.
constexpr double kNoiseFloor = 1.10;

double median(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return (numbers[(numbers.size() - 1) / 2] + numbers[numbers.size() / 2]) / 2;
}

/// How many of `count` sorted ratios lie outside the 99% interval of their median, at each end.
std::size_t outside(std::size_t count) {
  double chance = std::pow(0.5, count);  // that exactly `below` are below the median
  double tail = 0;
  std::size_t below = 0;
  for (; (tail += chance) <= 0.005; ++below) {
    chance *= static_cast<double>(count - below) / static_cast<double>(below + 1);
  }
  return below - 1;
}

}  // namespace

std::vector<Sides<double>> time_in_turn(runtime::Runner& runner) {
  // The cores of a shared machine differ.
  const auto time = [&, core = sched_getcpu()](Side side, std::uint64_t repeats) {
    const auto taken = runner.time(side, core, repeats);
    if (!taken) throw runtime::RunError(taken.error());
    return *taken;
  };
  const auto slower = [&](std::uint64_t repeats) {
    return std::max(time(Side::Base, repeats), time(Side::Head, repeats));
  };
  // Finding the repeats warms both sides up.
  std::uint64_t repeats = 1;
  Seconds turn = slower(repeats);
  for (; turn < kTurn; turn = slower(repeats) * repeats) repeats *= 2;
  if (runner.time_left() < turn * 2 * kFewestRounds) return {};

  const auto affordable =
      static_cast<std::size_t>(std::min(kBudget, runner.time_left() / 2) / turn);
  std::vector<Sides<double>> rounds(std::clamp(affordable, kFewestRounds, kMostRounds));
  Side first = Side::Base;
  for (Sides<double>& round : rounds) {
    for (const Side side : {first, opposite(first)}) round[side] = time(side, repeats).count();
    first = opposite(first);
  }
  return rounds;
}

Latency judge_latency(std::span<const Sides<double>> rounds,
                      const metrics::Thresholds& thresholds) {
  Sides<std::vector<double>> milliseconds;
  std::vector<double> ratios;
  for (const Sides<double>& round : rounds) {
    for (const Side side : kSides) milliseconds[side].push_back(round[side] * 1000);
    ratios.push_back(round.head / round.base);
  }
  std::ranges::sort(ratios);
  const std::size_t dropped = outside(ratios.size());
  Latency latency{.milliseconds = {median(milliseconds.base), median(milliseconds.head)},
                  .ratio = median(ratios),
                  .low = ratios[dropped],
                  .high = ratios[ratios.size() - 1 - dropped],
                  .rounds = static_cast<std::uint32_t>(rounds.size())};
  const auto own = thresholds.find(metrics::Metric::Latency);
  const metrics::Threshold threshold = own == thresholds.end() ? metrics::Threshold() : own->second;
  if (latency.high < 1 / kNoiseFloor) {
    latency.changed = true;
    latency.verdict = metrics::Verdict::Improved;
  } else if (latency.low > kNoiseFloor) {
    latency.changed = true;
    const double base = latency.milliseconds.base;
    const bool has_only_ceiling = threshold.max && !threshold.warn && !threshold.block;
    latency.verdict = own == thresholds.end() || has_only_ceiling
                          ? metrics::Verdict::Warning
                          : metrics::judge(base, base * latency.low, threshold);
  }
  if (threshold.max && latency.milliseconds.head > *threshold.max) {
    latency.max = threshold.max;
    latency.verdict = std::max(latency.verdict, metrics::past_ceiling(latency.low > kNoiseFloor));
  }
  return latency;
}

}  // namespace archdiff::judge
