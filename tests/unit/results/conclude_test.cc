#include "results/conclude.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "planned.h"

namespace archdiff::results {
namespace {

using Kind = runtime::RunError::Kind;
using Outcome = Observation::Outcome;
using Scope = Series::Scope;
using testing::HasSubstr;

/// Two edits that lie apart: Relu became Abs, and Sin became Cos.
class Conclude : public testing::Test {
 protected:
  static std::string model(std::string_view first, std::string_view second) {
    return fmt::format(
        "(float[n] x) => (float[n] y) {{ a = {}(x) b = Neg(a) c = Erf(b) d = {}(c) y = Tanh(d) }}",
        first, second);
  }

  static Observation agreed() { return {.outcome = Outcome::Agreed}; }
  static Observation unrun(Cause cause) { return {.objections = {{cause}}}; }
  static Observation failed(Side side, Kind kind, Cause behind = Cause::HeadFails) {
    Observation seen{.outcome = Outcome::Failed, .objections = {{behind}}};
    seen.errors[side].emplace(kind, "the message");
    return seen;
  }
  static Observation refused_by_both() {
    Observation seen = failed(Side::Base, Kind::Refused);
    seen.errors.head = seen.errors.base;
    return seen;
  }
  static Observation differed(const NodeLists& nodes) {
    return {.outcome = Outcome::Differed, .objections = {{Cause::ValuesDiffer, "", nodes}}};
  }
  static Series whole(std::vector<Observation> observations) {
    return {Scope::Whole, std::move(observations)};
  }
  static Series window(const NodeLists& nodes, std::vector<Observation> observations) {
    return {Scope::Window, std::move(observations), nodes};
  }

  Conclusion of(std::vector<Series> series, bool names_runtime = false) const {
    return conclude(planned.pair, planned.edits,
                    {.series = std::move(series), .names_runtime = names_runtime});
  }
  std::optional<Cause> cause_of(std::vector<Series> series) const {
    return of(std::move(series)).results.cause;
  }
  Verdict effect_on(const Conclusion& conclusion, std::string_view op) const {
    const auto record = std::ranges::find(planned.diff.changes, op,
                                          [](const diff::Change& each) { return each.head->op; });
    return conclusion.effects.at(&*record);
  }

  Planned planned{model("Relu", "Sin"), model("Abs", "Cos")};
  NodeLists first{{planned.node(Side::Base, "Relu")}, {planned.node(Side::Head, "Abs")}};
  NodeLists second{{planned.node(Side::Base, "Sin")}, {planned.node(Side::Head, "Cos")}};
};

TEST_F(Conclude, NothingTriedIsNeverTheSame) {
  EXPECT_EQ(cause_of({}), Cause::NotTried);
  EXPECT_EQ(cause_of({whole({})}), Cause::NotTried);
  EXPECT_EQ(cause_of({whole({agreed(), Observation()})}), Cause::NotTried);
}

TEST_F(Conclude, EveryTrialHasToAgreeOrBeRefusedByBase) {
  EXPECT_EQ(of({whole({agreed(), failed(Side::Base, Kind::Refused)})}).results.verdict,
            Verdict::Same);
  EXPECT_EQ(cause_of({whole({agreed(), unrun(Cause::OverBudget)})}), Cause::OverBudget);
  EXPECT_EQ(cause_of({whole({agreed()}), window(first, {unrun(Cause::TooLarge)})}),
            Cause::TooLarge);
}

TEST_F(Conclude, ALargeModelNeedsAWindowForEachEdit) {
  const Series large = whole({unrun(Cause::TooLarge)});
  EXPECT_EQ(of({large, window(first, {agreed()}), window(second, {agreed()})}).results.verdict,
            Verdict::Same);

  const Conclusion partly = of({large, window(first, {agreed()})});
  EXPECT_EQ(partly.results.verdict, Verdict::Unknown);
  EXPECT_EQ(effect_on(partly, "Abs"), Verdict::Same);
  EXPECT_EQ(effect_on(partly, "Cos"), Verdict::Unknown);
}

TEST_F(Conclude, ADifferenceLiesWithItsNodesAlone) {
  const Conclusion conclusion = of({whole({agreed(), differed(second)})});
  EXPECT_EQ(conclusion.results.cause, Cause::ValuesDiffer);
  EXPECT_THAT(conclusion.results.node, HasSubstr("Cos"));
  EXPECT_EQ(effect_on(conclusion, "Abs"), Verdict::Same);
  EXPECT_EQ(effect_on(conclusion, "Cos"), Verdict::Different);
}

TEST_F(Conclude, AWindowProvesADifferenceOnlyWhereItsExitsAreAligned) {
  Observation seen = differed(first);
  EXPECT_EQ(cause_of({whole({agreed()}), window(first, {seen})}), Cause::MadeUpValues);
  seen.is_aligned = true;
  EXPECT_EQ(cause_of({whole({agreed()}), window(first, {seen})}), Cause::ValuesDiffer);
}

TEST_F(Conclude, AFailureIsHeadsOnlyIfItIsTheModels) {
  const auto with = [&](Kind kind) {
    return cause_of({whole({agreed(), failed(Side::Head, kind)})});
  };
  EXPECT_EQ(with(Kind::Refused), Cause::HeadFails);
  EXPECT_EQ(with(Kind::Crashed), Cause::HeadFails);
  EXPECT_EQ(with(Kind::Interrupted), Cause::Interrupted);
  EXPECT_EQ(with(Kind::Unsupported), Cause::Unsupported);
  EXPECT_EQ(
      of({whole({failed(Side::Head, Kind::Unsupported)})}, /*names_runtime=*/true).results.verdict,
      Verdict::Broken);
  EXPECT_EQ(cause_of({whole({failed(Side::Head, Kind::Refused, Cause::NewInputFails)})}),
            Cause::NewInputFails);
}

TEST_F(Conclude, ARuntimeThatIsTooOldForBaseTooBreaksNothing) {
  const Conclusion conclusion = of({whole({failed(Side::Base, Kind::Unsupported)}),
                                    window(first, {failed(Side::Head, Kind::Unsupported)})},
                                   /*names_runtime=*/true);
  EXPECT_EQ(conclusion.results.verdict, Verdict::Unknown);
}

TEST_F(Conclude, ALimitIsHeadsFaultWhereBaseStaysFarBelowIt) {
  Observation seen = failed(Side::Head, Kind::OutOfMemory);
  EXPECT_EQ(cause_of({whole({seen})}), Cause::HeadOverLimit);
  seen.base_strain = 0.9;
  const Results near = of({whole({seen})}).results;
  EXPECT_EQ(near.cause, Cause::OutOfMemory);
  EXPECT_THAT(near.reason, HasSubstr("head passed"));
  EXPECT_EQ(cause_of({whole({agreed(), failed(Side::Base, Kind::OutOfTime)})}), Cause::OutOfTime);
}

TEST_F(Conclude, AModelThatRunsOnlyNowIsToldFromOneThatNeverDoes) {
  EXPECT_EQ(cause_of({whole({refused_by_both(), failed(Side::Base, Kind::Refused)})}),
            Cause::BaseFails);
  EXPECT_EQ(cause_of({whole({refused_by_both()})}), Cause::BothFail);
}

TEST_F(Conclude, TheUsersSizesAreNotDropped) {
  Observation given = refused_by_both();
  given.trial.scenario.is_given = true;
  EXPECT_EQ(cause_of({whole({agreed(), given})}), Cause::GivenSizesRefused);
}

TEST_F(Conclude, ADecisionThatWasNotReachedIsNamed) {
  Series series = window(first, {agreed()});
  series.unreached = {{Side::Head, first.head.front(), "n", 70'000}};
  const Results results = of({whole({agreed()}), series}).results;
  EXPECT_EQ(results.cause, Cause::SizeUnreached);
  EXPECT_THAT(results.reason, HasSubstr("n=70000"));
  EXPECT_THAT(results.node, HasSubstr("Abs"));
}

TEST_F(Conclude, AMeasurementAddsNothingToADifferenceThatIsExplained) {
  const Series measured{Scope::Measured,
                        {{.outcome = Outcome::Differed, .objections = {{Cause::Drift}}}}};
  EXPECT_EQ(cause_of({whole({agreed()}), measured}), Cause::Drift);
  const Observation drawn{.outcome = Outcome::Differed,
                          .objections = {{Cause::RandomDraws, "", first}}};
  EXPECT_EQ(cause_of({whole({drawn}), measured}), Cause::RandomDraws);
}

TEST(Causes, EachUnknownHasARemedyAndNoOtherHas) {
  for (const std::string_view id : enum_names(Cause{})) {
    const Cause cause = parse_enum<Cause>(id).value();
    EXPECT_EQ(name_of(cause), id);
    EXPECT_EQ(remedy_for(cause).empty(), verdict_of(cause) != Verdict::Unknown) << id;
    EXPECT_FALSE(reason_for(cause, Side::Head, "it").empty());
  }
}

}  // namespace
}  // namespace archdiff::results
