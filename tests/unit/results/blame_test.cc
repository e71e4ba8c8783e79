#include "results/blame.h"

#include <cmath>
#include <functional>
#include <map>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "planned.h"

namespace archdiff::results {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

/// Stands in for a run: each op of a chain is a function of one number.
runtime::Values evaluate(const graph::Model& model, const runtime::Feeds& forced) {
  const std::map<std::string, std::function<double(double)>> meanings{
      {"Neg", std::negate()},
      {"Abs", [](double x) { return std::abs(x); }},
      {"Relu", [](double x) { return std::abs(x); }},  // so that one rewrite is harmless
      {"Exp", [](double x) { return std::exp(x); }},
      {"Erf", [](double x) { return std::erf(x); }},
      {"Sin", [](double x) { return std::sin(x); }},
      {"Cos", [](double x) { return std::cos(x); }},
      {"Atan", [](double x) { return std::atan(x); }},
      {"Tanh", [](double x) { return std::tanh(x); }}};
  runtime::Values values{{model.main().inputs.front().value, numbers({-0.7})}};
  for (const NodeId id : model.main().nodes) {
    const ValueId input = model.nodes[id].input(0);
    const runtime::Array& read =
        forced.contains(input) ? forced.at(input) : values.at(input).front();
    values[model.nodes[id].output(0)] =
        numbers({meanings.at(model.op_of(id).type)(read.number(0))});
  }
  return values;
}

Planned chains(std::string_view before, std::string_view after) {
  const auto text = [](std::string_view ops) {
    const std::vector<std::string_view> op = split(ops, ' ');
    return fmt::format(
        "(float[1] x) => (float[1] y) {{ a = {}(x) b = Exp(a) c = {}(b) d = Neg(c) e = {}(d) y = "
        "Erf(e) }}",
        op[0], op[1], op[2]);
  };
  return {text(before), text(after)};
}

Blame blame(const Planned& planned, bool can_rerun = true) {
  return find_blame(
      planned.trial(), {planned.subject}, {evaluate(planned.base, {}), evaluate(planned.head, {})},
      [&](const runtime::Feeds& forced) {
        return can_rerun ? std::optional(evaluate(planned.head, forced)) : std::nullopt;
      });
}

TEST(Blame, ClearsTheRewritesBeforeAndAfterAFault) {
  const Planned planned = chains("Abs Sin Abs", "Relu Cos Relu");
  const Blame found = blame(planned);
  ASSERT_THAT(found.objections, SizeIs(1));
  EXPECT_EQ(found.objections.front().cause, Cause::ValuesDiffer);
  EXPECT_THAT(planned.ops(Side::Head, found.objections.front().nodes.head), ElementsAre("Cos"));
  EXPECT_THAT(found.cure.value(), SizeIs(1));
}

TEST(Blame, FindsAFaultBehindAnother) {
  const Planned planned = chains("Abs Sin Tanh", "Relu Cos Atan");
  const Blame found = blame(planned);
  ASSERT_THAT(found.objections, SizeIs(2));
  EXPECT_THAT(planned.ops(Side::Head, found.objections.back().nodes.head), ElementsAre("Atan"));
}

TEST(Blame, LeavesOpenWhatLiesBehindAFaultThatCannotBeTakenAway) {
  const Planned planned = chains("Abs Sin Tanh", "Relu Cos Atan");
  const Blame found = blame(planned, /*can_rerun=*/false);
  EXPECT_FALSE(found.cure);
  EXPECT_EQ(found.objections.back().cause, Cause::SmallErrors);
  EXPECT_THAT(planned.ops(Side::Head, found.objections.back().nodes.head),
              testing::Contains("Atan"));
}

}  // namespace
}  // namespace archdiff::results
