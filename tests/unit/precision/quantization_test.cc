#include "precision/quantization.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "text_model.h"

namespace archdiff::precision {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// The ops that decode the constant which the first node reads.
std::vector<std::string> decoders_in(std::string_view nodes) {
  const Model model = text_model(fmt::format(
      "(float[1,2] x) => (float[1,2] y) <int8[2,2] q = {{1, 2, 3, 4}}, float s = {{0.5}}, "
      "float far = {{-10000}}> {{ c = Cast<to = 1>(q) {} }}",
      nodes));
  std::vector<std::string> ops;
  for (const NodeId node : decoders_of(model, model.nodes.front().input(0)))
    ops.push_back(model.op_of(node).type);
  return ops;
}

TEST(Decoders, EndWithTheScale) {
  EXPECT_THAT(decoders_in("e = Sub(c, s) d = Mul(e, s) y = MatMul(x, d)"),
              ElementsAre("Cast", "Sub", "Mul"));
  EXPECT_THAT(decoders_in("p = MatMul(x, c) y = Div(p, s)"), ElementsAre("Cast", "MatMul", "Div"));
}

TEST(Decoders, AreNoneForAKnownQuantization) {
  EXPECT_THAT(decoders_in("d = Mul(c, s) y = MatMul(x, d)"), IsEmpty());
}

TEST(Decoders, AreNoneWithoutAScale) {
  EXPECT_THAT(decoders_in("y = Mul(c, x)"), IsEmpty());
  EXPECT_THAT(decoders_in("e = Sub(s, c) d = Mul(e, far) y = Add(x, d)"), IsEmpty());
  EXPECT_THAT(decoders_in("p = MatMul(x, c) t = Tanh(p) y = Mul(t, s)"), IsEmpty());
}

}  // namespace
}  // namespace archdiff::precision
