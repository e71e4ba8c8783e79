#include "match/match.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "match/dims.h"
#include "text_model.h"

namespace archdiff::match {
namespace {

using graph::kNone;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// "a=b" for each pair of nodes or inputs, by the names of their values.
std::vector<std::string> pairs_of(std::string_view base_text, std::string_view head_text) {
  const graph::Model base = text_model(base_text);
  const graph::Model head = text_model(head_text);
  const Matching matching = match_models(base, head);
  std::vector<std::string> pairs;
  for (graph::ValueId value = 0; value < base.values.size(); ++value) {
    const graph::ValueId partner = matching.values.base[value];
    if (partner != kNone)
      pairs.push_back(fmt::format("{}={}", base.values[value].name, head.values[partner].name));
  }
  return pairs;
}

TEST(Match, IgnoresNamesAndOrder) {
  EXPECT_THAT(pairs_of("(float x) => (float y) { a = Relu(x) b = Neg(x) y = Sub(a, b) }",
                       "(float x) => (float y) { y = Sub(b, a) a = Neg(x) b = Relu(x) }"),
              ElementsAre("x=x", "a=b", "b=a", "y=y"));
}

TEST(Match, FollowsWeightsPastAnInsertedLayer) {
  const std::string weights = text_weight("u", 1) + ", " + text_weight("v", 2);
  EXPECT_THAT(pairs_of("(float x) => (float y) <" + weights +
                           "> { a = MatMul(x, u) b = MatMul(a, v) y = Relu(b) }",
                       "(float x) => (float y) <" + weights + ", " + text_weight("n", 3) +
                           "> { a = MatMul(x, u) b = MatMul(a, n) c = MatMul(b, v) y = Relu(c) }"),
              ElementsAre("x=x", "a=a", "b=c", "y=y"));
}

TEST(Match, PairsAnotherOpInTheSamePlace) {
  EXPECT_THAT(pairs_of("(float x) => (float y) { a = Relu(x) y = Neg(a) }",
                       "(float x) => (float y) { t = Tanh(x) y = Neg(t) }"),
              ElementsAre("x=x", "a=t", "y=y"));
}

TEST(Match, TakesAPortForRenamedOnlyIfItCouldBe) {
  const auto with_input = [](std::string_view port) {
    return fmt::format("({}) => (float y) {{ y = Cast<to=1>({}) }}", port,
                       port.substr(port.rfind(' ')));
  };
  EXPECT_THAT(pairs_of(with_input("float[1,4] a"), with_input("float16[n,8] b")),
              ElementsAre("a=b", "y=y"));
  EXPECT_THAT(pairs_of(with_input("float[1,4] a"), with_input("int64[1,4] b")), ElementsAre("y=y"));
  EXPECT_THAT(pairs_of(with_input("float[1,4] a"), with_input("float[4] b")), ElementsAre("y=y"));
}

TEST(Match, TellsUnreadInputsOfAFunctionByName) {
  const std::string call = "(float x) => (float y) { y = local.F(x) }";
  EXPECT_THAT(pairs_of(call + text_function("F (p, offset) => (r) { r = Neg(p) }"),
                       call + text_function("F (p, bias, offset) => (r) { r = Neg(p) }")),
              UnorderedElementsAre("x=x", "y=y", "p=p", "offset=offset", "r=r"));
}

TEST(Match, GivesASymbolTheSizeOfTheOtherSide) {
  const graph::Model base = text_model("(float[4, seq, rest] x) => (y) { y = Relu(x) }");
  const graph::Model head = text_model("(float[batch, length, rest] x) => (y) { y = Relu(x) }");
  EXPECT_EQ(align_dims({&base, &head}, match_models(base, head), {{"seq", 9}}),
            (graph::DimValues{{"batch", 4}, {"length", 9}, {"seq", 9}}));
}

void expect_same_names(const std::string& base, const std::string& head, std::size_t count) {
  const std::vector<std::string> pairs = pairs_of(base, head);
  EXPECT_EQ(pairs.size(), count);
  for (const std::string& pair : pairs)
    EXPECT_EQ(pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
}

TEST(Match, KeepsLayersApartWhenEachGainsExperts) {
  const auto experts = [](int count) {
    std::string body;
    std::string last = "x";
    for (int layer = 0; layer < 6; ++layer) {
      body += fmt::format("n{0} = Tanh({1}) r{0} = Softmax(n{0}) ", layer, last);
      for (int expert = 0; expert < count; ++expert) {
        const std::string id = fmt::format("{}_{}", layer, expert);
        body += fmt::format(
            "k{0} = Constant<value_int = {1}>() e{0} = Relu(n{2}) p{0} = Gather(r{2}, k{0}) m{0} = "
            "Mul(e{0}, p{0}) s{0} = Add({3}, m{0}) ",
            id, expert, layer, last);
        last = "s" + id;
      }
    }
    return fmt::format("(float x) => (float y) {{ {} y = Identity({}) }}", body, last);
  };
  expect_same_names(experts(30), experts(33), 2 + (6 * (2 + (4 * 30))));
}

TEST(Match, IsNotMisledByRandomValuesThatMoved) {
  // Head's weights are drawn from the same numbers, two steps further on.
  const auto stack = [](int layers, int first_seed) {
    std::string inputs = "float x";
    std::string weights;
    std::string body;
    std::string last = "x";
    for (int layer = 0; layer < layers; ++layer) {
      inputs += fmt::format(", float past{}", layer);
      for (int part = 0; part < 3; ++part) {
        weights += (weights.empty() ? "" : ", ") +
                   text_weight(fmt::format("w{}_{}", layer, part), first_seed + (3 * layer) + part);
      }
      body += fmt::format(
          "a{0} = MatMul({1}, w{0}_0) b{0} = MatMul({1}, w{0}_1) c{0} = Sub(a{0}, b{0}) d{0} = "
          "Max(c{0}, past{0}) e{0} = MatMul(d{0}, w{0}_2) ",
          layer, last);
      last = fmt::format("e{}", layer);
    }
    return fmt::format("({}) => (float y) <{}> {{ {} y = Identity({}) }}", inputs, weights, body,
                       last);
  };
  expect_same_names(stack(3, 0), stack(4, 2), 2 + (3 * 6));
}

}  // namespace
}  // namespace archdiff::match
