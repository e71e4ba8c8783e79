#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compared.h"
#include "results/agreement.h"
#include "results/namesakes.h"
#include "results/window.h"

namespace archdiff::results {
namespace {

using graph::DataType;
using testing::ElementsAre;
using testing::IsEmpty;

runtime::Result numbers(const std::vector<double>& values, DataType type = DataType::Float) {
  return {runtime::make_array(type, {std::ssize(values)},
                              [&](std::size_t index) { return values[index]; })};
}

TEST(Agreement, AllowsRoundingAndNoMore) {
  EXPECT_TRUE(agree(numbers({1, 2, 0}), numbers({1.00001, 2, 1e-6}), {}));
  EXPECT_FALSE(agree(numbers({1, 2, 0}), numbers({1.001, 2, 0}), {}));
  EXPECT_FALSE(agree(numbers({1, 2}), numbers({1, 2, 2}), {}));
  EXPECT_FALSE(agree(numbers({1, 2}), numbers({1, NAN}), {.loss = 0.5}));
  EXPECT_FALSE(agree(numbers({1e6}, DataType::Int64), numbers({1e6 + 1}, DataType::Int64), {}));
}

TEST(Agreement, AHugeElementExcusesNoOther) {
  EXPECT_FALSE(agree(numbers({1e9, 1, 1, 1}), numbers({1e9, 1, 1, 2}), {}));
}

TEST(Agreement, InnerScoresMayBeMaskedByAnyHugeNumber) {
  EXPECT_TRUE(agree(numbers({1, -1e4}), numbers({1, -1e30}), {.is_inner = true}));
  EXPECT_FALSE(agree(numbers({1, -1e4}), numbers({1, -1e30}), {}));
}

TEST(Agreement, ALossCountsOverAllElements) {
  EXPECT_TRUE(agree(numbers({3, 4, 0}), numbers({3, 4, 0.09}), {.loss = 0.02}));
  EXPECT_FALSE(agree(numbers({3, 4, 0}), numbers({3, 4, 0.11}), {.loss = 0.02}));
}

struct Judged : Compared {
  Judged(const std::string& before, const std::string& after)
      : Compared(text_model(before), text_model(after)) {}

  std::vector<std::string> ops(Side side, const std::vector<NodeId>& nodes) const {
    std::vector<std::string> types(nodes.size());
    std::ranges::transform(nodes, types.begin(),
                           [&](NodeId node) { return pair[side].op_of(node).type; });
    return types;
  }

  Window window_at(std::string_view op, unsigned hops) const {
    const Sides<Layout> layouts = layouts_of(pair, shapes);
    const NodeId node =
        *std::ranges::find(head.main().nodes, op, [&](NodeId id) { return head.op_of(id).type; });
    return cut_window(pair, edits, tally, layouts, Side::Head, node, hops).value();
  }

  Pair pair{{&base, &head}, matching, diff};
  Edits edits = find_edits(pair, /*as_shipped=*/true);
  Tally tally{pair, edits};
  Sides<infer::Shapes> shapes{infer::infer_shapes(base, {}), infer::infer_shapes(head, {})};
};

std::string chain(std::string_view middle) {
  return fmt::format(
      "(float[2,4] x) => (float[2,4] y) {{ a = Neg(x) b = Sin(a) {} d = Cos(c) "
      "e = Atan(d) y = Erf(e) }}",
      middle);
}

TEST(Windows, HoldAnEditAndGrowOnRequest) {
  const Judged judged(chain("c = Swish(b)"), chain("s = Sigmoid(b) c = Mul(b, s)"));
  const Window narrow = judged.window_at("Mul", 0);
  EXPECT_THAT(judged.ops(Side::Base, narrow.core.base), ElementsAre("Swish"));
  EXPECT_THAT(judged.ops(Side::Head, narrow.core.head), ElementsAre("Sigmoid", "Mul"));
  EXPECT_EQ(narrow.roots.size(), 1);
  EXPECT_EQ(narrow.piece.exits.size(), 1);
  EXPECT_FALSE(narrow.is_open);
  EXPECT_THAT(judged.ops(Side::Base, judged.window_at("Mul", 2).core.base),
              ElementsAre("Swish", "Cos", "Atan"));
}

TEST(Windows, ComputeWhatWouldBeInvalidAsRandomNumbers) {
  const Judged judged(chain("p = Softmax(b) c = Log(p)"), chain("p = Softmax(b) c = Sqrt(p)"));
  EXPECT_THAT(judged.ops(Side::Head, judged.window_at("Sqrt", 0).piece.nodes.head),
              testing::Contains("Softmax"));
}

TEST(Edits, ACastToFewerBitsExplainsALossAndAnotherOpNone) {
  const std::string base = chain("c = Relu(b)");
  EXPECT_EQ(Judged(base, chain("h = Cast<to=10>(b) r = Relu(h) c = Cast<to=1>(r)")).edits.loss,
            0.02);
  const Judged other_op(base, chain("c = Tanh(b)"));
  EXPECT_EQ(other_op.edits.loss, 0);
  EXPECT_EQ(std::ranges::count(other_op.edits.nodes.head, Edit::Changed), 1);
  EXPECT_FALSE(Judged(base, base).edits.any());
}

std::string declared(std::string_view first, std::string_view second) {
  return fmt::format(
      "(float[4,4] x) => (float[4,4] y) <float[4,4] {0}, float[4,4] {1}> "
      "{{ a = MatMul(x, {0}) y = MatMul(a, {1}) }}",
      first, second);
}

TEST(Namesakes, AreBoundByANameThatMeansSomething) {
  const Judged swapped(declared("q", "k"), declared("k", "q"));
  EXPECT_EQ(find_namesakes(swapped.pair).size(), 2);
  EXPECT_TRUE(swapped.edits.any());

  const Judged counted(declared("val_1", "val_2"), declared("val_2", "val_1"));
  EXPECT_THAT(find_namesakes(counted.pair), IsEmpty());
  EXPECT_FALSE(counted.edits.any());
}

}  // namespace
}  // namespace archdiff::results
