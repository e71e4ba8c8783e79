#include "judge/judge.h"

#include <functional>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "planned.h"

namespace archdiff::judge {
namespace {

using runtime::Job;
using runtime::Mode;

struct Script {
  std::function<bool(const Job&)> fails;  // in head
  Sides<std::vector<std::pair<runtime::Fragment, Mode>>> opened;
};

/// Gives ones for every value, unless the script says that head refuses the job.
class ScriptedRunner final : public runtime::Runner {
 public:
  explicit ScriptedRunner(Script& script) : script_(script) {}

  Sides<runtime::Run> run(Sides<const Job*> jobs) override {
    Sides<runtime::Run> runs;
    for (const Side side : kSides) {
      if (jobs[side] == nullptr) continue;
      const std::pair model(jobs[side]->fragment, jobs[side]->mode);
      auto& opened = script_.opened[side];
      if (opened.empty() || opened.back() != model) opened.push_back(model);
      if (side == Side::Head && script_.fails(*jobs[side]))
        runs[side].error.emplace(runtime::RunError::Kind::Refused, "no");
      for (const graph::ValueId output : model.first.outputs)
        runs[side].values[output] = numbers({1});
    }
    return runs;
  }
  std::expected<std::chrono::duration<double>, runtime::RunError> time(
      Side /*side*/, int /*core*/, std::uint64_t /*repeats*/) override {
    return std::chrono::seconds(1);
  }
  std::chrono::duration<double> time_left() const override { return std::chrono::hours(1); }
  std::string version() const override { return "scripted"; }

 private:
  Script& script_;
};

results::Results judged(Script& script) {
  const std::string text = "(float[1,n] x) => (float[1,n] y) { a = Neg(x) b = Relu(a) y = Neg(b) }";
  const Planned planned(text, replaced(text, "Relu", "Abs"));
  const RunnerFor runner_for = [&](const diff::Matched&) {
    return std::make_unique<ScriptedRunner>(script);
  };
  return judge(planned.pair, planned.shapes, runner_for, {planned.settings, planned.dims})
      .results.value();
}

std::int64_t length_of(const Job& job) {
  return job.feeds.begin()->second.dims.back();
}

TEST(Judge, OpensEachModelOnceForAllItsTrials) {
  Script script{[](const Job&) { return false; }};
  const results::Results results = judged(script);
  EXPECT_EQ(results.verdict, results::Verdict::Same);
  EXPECT_GT(results.trials, 10);
  // Whole, and in a window.
  EXPECT_EQ(script.opened.head.size(), 2);
  EXPECT_EQ(script.opened.base.size(), 2);
}

TEST(Judge, AHeadThatFailsOnlyAsShippedIsBroken) {
  Script script{[](const Job& job) { return job.mode == Mode::AsShipped; }};
  EXPECT_EQ(judged(script).cause, results::Cause::HeadFails);
}

TEST(Judge, SaysWhenAFaultShows) {
  const auto when = [](const std::function<bool(std::int64_t)>& fails) {
    Script script{[&](const Job& job) { return fails(length_of(job)); }};
    return judged(script).when;
  };
  EXPECT_EQ(when([](std::int64_t n) { return n % 2 == 0; }), "where n is even");
  EXPECT_EQ(when([](std::int64_t n) { return n > 9; }), "where n is above 9");
  EXPECT_EQ(when([](std::int64_t n) { return n == 1; }), "where n is 1");
  EXPECT_EQ(when([](std::int64_t n) { return n != 7; }), "where n is not 7");
  EXPECT_EQ(when([](std::int64_t /*n*/) { return true; }), "");
}

}  // namespace
}  // namespace archdiff::judge
