#include "trials/window.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "planned.h"
#include "trials/namesakes.h"

namespace archdiff::trials {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Window window_at(const Planned& planned, std::string_view op, unsigned hops) {
  const Sides blamed{std::vector<bool>(planned.base.nodes.size()),
                     std::vector<bool>(planned.head.nodes.size())};
  return cut_window(planned.subject, *planned.trial().sizing, blamed,
                    {Side::Head, planned.node(Side::Head, op)}, hops)
      .value();
}

std::string chain(std::string_view middle) {
  return fmt::format(
      "(float[2,4] x) => (float[2,4] y) {{ a = Neg(x) b = Sin(a) {} d = Cos(c) "
      "e = Atan(d) y = Erf(e) }}",
      middle);
}

TEST(Windows, HoldAnEditAndGrowOnRequest) {
  const Planned planned(chain("c = Swish(b)"), chain("s = Sigmoid(b) c = Mul(b, s)"));
  const Window narrow = window_at(planned, "Mul", 0);
  EXPECT_THAT(planned.ops(Side::Base, narrow.core.base), ElementsAre("Swish"));
  EXPECT_THAT(planned.ops(Side::Head, narrow.core.head), ElementsAre("Sigmoid", "Mul"));
  EXPECT_EQ(narrow.piece.roots.size(), 1);
  EXPECT_EQ(narrow.piece.exits.size(), 1);
  EXPECT_FALSE(narrow.is_open);
  EXPECT_THAT(planned.ops(Side::Base, window_at(planned, "Mul", 2).core.base),
              ElementsAre("Swish", "Cos", "Atan"));
}

TEST(Windows, ComputeWhatWouldBeInvalidAsRandomNumbers) {
  const Planned planned(chain("p = Softmax(b) c = Log(p)"), chain("p = Softmax(b) c = Sqrt(p)"));
  EXPECT_THAT(planned.ops(Side::Head, window_at(planned, "Sqrt", 0).piece.nodes(Side::Head)),
              testing::Contains("Softmax"));
}

TEST(Edits, AnotherOpIsOneChangedNode) {
  const std::string base = chain("c = Relu(b)");
  const Planned other_op(base, chain("c = Tanh(b)"));
  EXPECT_EQ(std::ranges::count(other_op.edits.nodes.head, Edit::Changed), 1);
  EXPECT_FALSE(Planned(base, base).edits.any());
}

std::string declared(std::string_view first, std::string_view second) {
  return fmt::format(
      "(float[4,4] x) => (float[4,4] y) <float[4,4] {0}, float[4,4] {1}> "
      "{{ a = MatMul(x, {0}) y = MatMul(a, {1}) }}",
      first, second);
}

TEST(Namesakes, AreBoundByANameThatMeansSomething) {
  const Planned swapped(declared("q", "k"), declared("k", "q"));
  EXPECT_EQ(find_namesakes(swapped.pair).size(), 2);
  EXPECT_TRUE(swapped.edits.any());

  const Planned counted(declared("val_1", "val_2"), declared("val_2", "val_1"));
  EXPECT_THAT(find_namesakes(counted.pair), IsEmpty());
  EXPECT_FALSE(counted.edits.any());
}

}  // namespace
}  // namespace archdiff::trials
