#include "findings/findings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compared.h"

namespace archdiff::findings {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Lines = std::vector<std::string>;

std::vector<report::Finding> findings_of(std::string_view base, std::string_view head) {
  const Compared both(text_model(base), text_model(head));
  return fold(both.pair);
}

/// With the places that are modules.
Lines lines_of(std::string_view base, std::string_view head) {
  Lines lines;
  for (const report::Finding& finding : findings_of(base, head)) {
    std::string& line = lines.emplace_back(finding.summary.plain());
    if (!finding.where.empty() && !finding.where.starts_with("node["))
      line += " in " + finding.where;
    if (!finding.except.empty()) line += " but not " + finding.except;
  }
  return lines;
}

/// A block for each of `bodies`, in which `{0}` is the input, `{1}` the result and `{2}` the start
/// of a node's name.
std::string blocks(std::initializer_list<std::string_view> bodies,
                   std::string_view constants = "float k = {1}") {
  std::string text;
  int block = 0;
  for (const std::string_view body : bodies) {
    const std::string name = fmt::format("\"/blocks.{}/", block);
    text += fmt::format("[{}Softmax\"] s{} = Softmax(v{}) ", name, block, block);
    text += fmt::format(fmt::runtime(body), fmt::format("s{}", block),
                        fmt::format("v{}", block + 1), name) +
            " ";
    ++block;
  }
  return fmt::format("(float v0) => (float v{}) <{}> {{ {} }}", block, constants, text);
}

constexpr std::string_view kRelu = R"([{2}a"] {1} = Relu({0}))";
constexpr std::string_view kTanh = R"([{2}a"] {1} = Tanh({0}))";
constexpr std::string_view kElu = R"([{2}a"] {1} = Elu({0}))";

TEST(Findings, KnowTheirRecords) {
  const auto found = findings_of(blocks({kRelu, kRelu, kRelu}), blocks({kTanh, kElu, kTanh}));
  ASSERT_EQ(found.size(), 2);
  EXPECT_THAT(found[0].records, ElementsAre(0, 2));
  EXPECT_THAT(found[1].records, ElementsAre(1));
}

TEST(Findings, NameOnlyTrueExceptions) {
  EXPECT_THAT(lines_of(blocks({kRelu, kRelu, kRelu}), blocks({kRelu, kTanh, kTanh})),
              ElementsAre("Relu → Tanh in blocks.{1-2} but not blocks.0"));
  EXPECT_THAT(lines_of(blocks({kElu, kRelu, kRelu}), blocks({kElu, kTanh, kTanh})),
              ElementsAre("Relu → Tanh in blocks.{1-2}"));
  EXPECT_THAT(lines_of(blocks({kRelu, kRelu, kRelu}), blocks({kElu, kTanh, kTanh})),
              ElementsAre("Relu → Tanh in blocks.{1-2}", "Relu → Elu in blocks.0"));
}

TEST(Findings, PlaceASharedConstantWithAllItsReaders) {
  constexpr std::string_view shared = R"([{2}a"] {1} = Mul({0}, k))";
  constexpr std::string_view own =
      R"(c{1} = Constant<value_float = 2.0>() [{2}a"] {1} = Mul({0}, c{1}))";
  EXPECT_THAT(lines_of(blocks({shared, shared, shared}), blocks({shared, own, own})),
              ElementsAre("Constant of Mul: 1 → 2 in blocks.{1-2} but not blocks.0"));
}

TEST(Findings, NameEveryOpThatReadsASharedConstant) {
  const std::string text =
      "(float x) => (float y) <float k = {2}> { a = Mul(x, k) b = Exp(a) y = Add(b, k) }";
  const auto found = findings_of(text, replaced(text, "{2}", "{3}"));
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].summary.plain(), "Constant of Add and Mul: 2 → 3");
  EXPECT_EQ(found[0].where, "node[2] Add, node[0] Mul");
}

TEST(Findings, TakeNoLayerFromTheNameOfASharedWeight) {
  const std::string text = "(float x) => (float y) <" + text_weight("\"layers.0.w\"", 1) + R"(>
      { a = Gemm(x, "layers.0.w") y = Gemm<alpha = 2.0>(a, "layers.0.w") })";
  EXPECT_THAT(lines_of(text, replaced(text, "2.0>", "3.0>")), ElementsAre("Gemm: alpha 2 → 3"));
}

TEST(Findings, PrecisionTakesOnlyWhatWasRounded) {
  const std::string text =
      "(float x) => (float y) <{0} a = {{0.5}}, {0} b = {{0.25}}, {0} c = {{{1}}}> {{ y = "
      "custom.Use(x, a, b, c) }}";
  EXPECT_THAT(lines_of(fmt::format(fmt::runtime(text), "float", 0.99),
                       fmt::format(fmt::runtime(text), "double", 0.999)),
              ElementsAre("Precision float32 → float64 for 2 constants",
                          "Constant of custom::Use: 0.99 → 0.999, float32[] → float64[]"));
}

constexpr auto kFloatNet =
    "(float[1,2] x, float g) => (float y) <float[2,4] w = {1,2,3,4,5,6,7,8}> { a = MatMul(x, w) b "
    "= Mul(a, g) y = Tanh(b) }";
constexpr auto kInt8Net =
    R"((float[1,2] x, float g) => (float y) <int8[2,4] w_q = {2,4,6,8,10,12,14,16}, float k = {0.5}>
    { q, s, z = DynamicQuantizeLinear(x) i = MatMulInteger(q, w_q, z) c = Cast<to=1>(i) t = Mul(s, k) a = Mul(c, t) b = Mul(a, g) y = Tanh(b) })";
constexpr auto kQuantized =
    "Quantized to int8, per tensor, symmetric: MatMul → DynamicQuantizeLinear, MatMulInteger (with "
    "2 Mul, Cast for "
    "scaling)";

TEST(Findings, AQuantizationTakesOnlyWhatItExplains) {
  EXPECT_THAT(lines_of(kFloatNet, kInt8Net), ElementsAre(kQuantized));
  EXPECT_THAT(
      lines_of(kFloatNet, replaced(kInt8Net, "b = Mul(a, g)", "e = Mul(a, k) b = Mul(e, g)")),
      ElementsAre(kQuantized, HasSubstr("Mul added")));
  EXPECT_THAT(lines_of(replaced(kFloatNet, "b = Mul(a,", "r = Relu(a) b = Mul(r,"), kInt8Net),
              ElementsAre(kQuantized, HasSubstr("Relu removed")));
  EXPECT_THAT(lines_of(kFloatNet, replaced(kInt8Net, "{2,4,", "{-2,4,")),
              ElementsAre(kQuantized, HasSubstr("Weight w_q: new values")));
}

TEST(Findings, ARangeStandsForAReluOnlyIfItEndsAtZero) {
  constexpr auto base = "(float x) => (float y) { a = Exp(x) r = Relu(a) y = Neg(r) }";
  const std::string head =
      "(float x) => (float y) <float s = {0.1}, int8 z = {-128}> { a = Exp(x) q = "
      "QuantizeLinear(a, s, z) r = DequantizeLinear(q, s, z) y = Neg(r) }";
  EXPECT_THAT(lines_of(base, head),
              ElementsAre("Quantized: Relu → DequantizeLinear, QuantizeLinear"));
  EXPECT_THAT(
      lines_of(base, replaced(head, "-128", "0")),
      ElementsAre("Quantized: DequantizeLinear, QuantizeLinear added", HasSubstr("Relu removed")));
}

TEST(Findings, AFunctionIsNotQuantizedByItsName) {
  EXPECT_THAT(lines_of("(float x) => (float y) { y = Neg(x) }",
                       "(float x) => (float y) { a = local.FakeQuantize(x) y = Neg(a) }" +
                           text_function("FakeQuantize (x) => (y) { y = Relu(x) }")),
              Not(testing::Contains(HasSubstr("Quantized"))));
}

TEST(Findings, PackedExpertsGoByTheirBits) {
  EXPECT_THAT(lines_of("(float x) => (float y) { y = Relu(x) }",
                       "(float x) => (float y) <uint8[2,4,4] w, float[2,4] s> { y = "
                       "com.microsoft.QMoE(x, x, w, s) }"),
              ElementsAre("Relu → com.microsoft::QMoE, quantized to int4, per channel"));
}

TEST(Findings, SuspectTheSeedOnlyOfUnrelatedValues) {
  const auto net = [](const std::string& weight) {
    return "(float x) => (float y) <" + weight + "> { y = MatMul(x, w) }";
  };
  const std::string weight = text_weight("w", 1, "8,8", 64);
  EXPECT_THAT(lines_of(net(weight), net(text_weight("w", 2, "8,8", 64))),
              ElementsAre(HasSubstr("unseeded")));
  EXPECT_THAT(lines_of(net("float[8] w = {1,2,3,4,5,6,7,8}"),
                       net("float[8] w = {1.1,2.1,3.1,4.1,5.1,6.1,7.1,8.1}")),
              ElementsAre("Weight w: 8 of 8 values changed, by at most 0.1"));
}

TEST(Findings, NameAnOperandByItsRoleAndGiveItsShapes) {
  const std::string text = R"((float[b,2,t,4] q, bool[t,t] m) => (float[b,2,t,4] y)
      <int64[1] zero = {0}> { k = Not(m) y = Attention(q, q, q, k) })";
  EXPECT_THAT(lines_of(text, replaced(text, "k = Not(m)", "n = Not(m) k = Unsqueeze(n, zero)")),
              ElementsAre("Unsqueeze added on Attention's attn_mask: [t, t] → [1, t, t]"));
}

TEST(Findings, APieceOfAShapeGoesByTheOperandThatItIsPartOf) {
  const std::string text = R"((float[b,32] x) => (float[b,?,?] y) <int64[2] rest = {4,-1}>
      { n = Shape<end = 1>(x) s = Concat<axis = 0>(n, rest) r = Reshape(x, s) y = Relu(r) })";
  EXPECT_THAT(lines_of(text, replaced(text, "{4,", "{8,")),
              ElementsAre("Part of Reshape's shape: [4, -1] → [8, -1], so its result is "
                          "[b, 8, 4] instead of [b, 4, 8]"));
}

TEST(Findings, ANodeIsNotBlamedForAShapeThatItOnlyHandsOn) {
  constexpr std::string_view text = R"((float[2,3] x) => (float[?,?] y)
      {{ a = Flatten<axis = {}>(x) b = Exp(a) c = LeakyRelu<alpha = {}>(b) d = Neg(c) {} }})";
  EXPECT_THAT(lines_of(fmt::format(text, 1, 0.5, "y = Abs(d)"),
                       fmt::format(text, 0, 0.25, "e = Sin(d) y = Abs(e)")),
              testing::UnorderedElementsAre(
                  "Flatten: axis 1 → 0, so its result is [1, 6] instead of [2, 3]",
                  "LeakyRelu: alpha 0.5 → 0.25", "Sin added after Neg and before Abs"));
}

TEST(Findings, AModuleThatWentIsNamedThoughItsPartsAreNumbered) {
  const std::string rest =
      R"((float x) => (float y) {
      p = Exp(x) q = Log(p) r = Erf(q) s = Elu(r) t = Relu(s) b = Neg(t) )";
  EXPECT_THAT(lines_of(rest + R"(
      ["/projector/linear_1/A"] c = Sin(b) ["/projector/linear_1/B"] d = Cos(c)
      ["/projector/linear_1/C"] e = Tan(d) ["/projector/linear_2/A"] f = Sin(e)
      ["/projector/linear_2/B"] g = Cos(f) ["/projector/linear_2/C"] h = Tan(g) y = Abs(h) })",
                       rest + "y = Abs(b) }"),
              ElementsAre("Module projector removed: 6 nodes (2 Cos, 2 Sin, 2 Tan) in projector"));
}

TEST(Findings, AFusionIsWonOrLost) {
  constexpr auto fused = "(float x) => (float y) { y = LayerNormalization(x, x) }";
  constexpr auto apart = R"((float x) => (float y)
      { m = ReduceMean(x) c = Sub(x, m) v = ReduceL2(c) n = Div(c, v) y = Mul(n, x) })";
  EXPECT_THAT(lines_of(apart, fused), ElementsAre(StartsWith("Fused: 5 nodes")));
  EXPECT_THAT(lines_of(fused, apart),
              ElementsAre(StartsWith("Fusion lost: LayerNormalization → 5 nodes")));
}

TEST(Findings, ThreeProjectionsBecomeOne) {
  const std::string apart =
      fmt::format(R"((float[1,2] x) => (float y) <{}, {}, {}> {{
      ["/attn/q/M"] q = MatMul(x, wq) ["/attn/k/M"] k = MatMul(x, wk) ["/attn/v/M"] v = MatMul(x, wv)
      y = custom.Mix(q, k, v) }})",
                  text_weight("wq", 1), text_weight("wk", 2), text_weight("wv", 3));
  const std::string fused = fmt::format(R"((float[1,2] x) => (float y) <{}> {{
      ["/attn/qkv/M"] all = MatMul(x, w) ["/attn/S"] q, k, v = Split<axis = 1, num_outputs = 3>(all)
      y = custom.Mix(q, k, v) }})",
                                        text_weight("w", 4, "2,12", 24));
  EXPECT_THAT(lines_of(apart, fused), ElementsAre("q, k and v fused into one weight in attn"));
  EXPECT_THAT(lines_of(fused, apart), ElementsAre("One weight split into q, k and v in attn"));

  const std::string biased =
      replaced(replaced(apart, "Mix(q,", "Mix(qb,"), "y = custom",
               "b = Constant<value_float = 2.0>() qb = Add(q, b) y = custom");
  EXPECT_THAT(lines_of(biased, fused),
              ElementsAre("q, k and v fused into one weight, without the bias in attn"));
  EXPECT_THAT(lines_of(fused, biased),
              ElementsAre("One weight split into q, k and v, with a bias in attn"));
}

TEST(Findings, AWidthIsOneFindingWithAllThatFollowsFromIt) {
  const auto net = [](int width) {
    return fmt::format(R"((float[1,3] x) => (float y)
        <float[3,{0}] a, float[{0},{1}] b, float[{1},{0}] c, int64[2] s = {{-1,{0}}}>
        {{ h = MatMul(x, a) i = MatMul(h, b) j = MatMul(i, c) y = Reshape(j, s) }})",
                       width, 4 * width);
  };
  EXPECT_THAT(lines_of(net(8), net(12)),
              ElementsAre("Resized: width 8 → 12, and with it 32 → 48 (3 weights, 1 constant)"));
}

TEST(Findings, TransposedWeightsAreNoNewWidth) {
  const auto net = [](int transposed, std::string_view weights) {
    return fmt::format(R"((float[1,4] x) => (float y) <{1}>
        {{ h = Gemm<transB = {0}>(x, a) i = Gemm<transB = {0}>(h, b)
           j = Gemm<transB = {0}>(i, c) y = Gemm<transB = {0}>(j, d) }})",
                       transposed, weights);
  };
  EXPECT_THAT(
      lines_of(net(0, "float[4,8] a, float[8,16] b, float[16,32] c, float[32,64] d"),
               net(1, "float[8,4] a, float[16,8] b, float[32,16] c, float[64,32] d")),
      testing::UnorderedElementsAre("Gemm: transB 0 → 1", "Weight a: float32[4, 8] → float32[8, 4]",
                                    "Weight b: float32[8, 16] → float32[16, 8]",
                                    "Weight c: float32[16, 32] → float32[32, 16]",
                                    "Weight d: float32[32, 64] → float32[64, 32]"));
}

TEST(Findings, AnInputThatJoinsAListReplacesNone) {
  const std::string text =
      "(float[1] a, float[1] b, float[1] c) => (float[?] y) { y = Concat<axis = 0>(a, b) }";
  const std::string longer = replaced(text, "(a, b)", "(c, a, b)");
  EXPECT_THAT(lines_of(text, longer), ElementsAre("Concat rewired: new input 0 reads c"));
  EXPECT_THAT(lines_of(longer, text), ElementsAre("Concat rewired: input 0 dropped, which was c"));
}

TEST(Findings, WeightsWithoutValuesAreSwappedOnlyIfTheyHaveOneShape) {
  const std::string base = "(float x) => (float y) <float[4,8] w> { y = MatMul(x, w) }";
  const std::string swapped = replaced(base, "(x, w)", "(w, x)");
  EXPECT_THAT(lines_of(base, swapped), ElementsAre("MatMul rewired: inputs 0 and 1 swapped"));
  EXPECT_THAT(lines_of(base, replaced(swapped, "4,8", "64,4")),
              ElementsAre(HasSubstr("input 0 reads a weight instead of x")));
}

TEST(Findings, ARewriteThatStartsFromAnotherModuleSaysSo) {
  const std::string text = fmt::format(R"((float[1,2] x) => (float y) <{}, {}> {{
      ["/mlp/gate/M"] g = MatMul(x, wg) ["/mlp/up/M"] u = MatMul(x, wu)
      a = Relu(g) y = custom.Mix(a, g, u) }})",
                                       text_weight("wg", 1), text_weight("wu", 2));
  EXPECT_THAT(lines_of(text, replaced(text, "Relu(g)", "Relu(u)")),
              ElementsAre(HasSubstr("reads up instead of gate")));
  EXPECT_THAT(lines_of(text, replaced(text, "a = Relu(g)", "e = Exp(u) a = Neg(e)")),
              ElementsAre(HasSubstr("starting from up instead of gate")));
}

TEST(Findings, ANewPortOfAFunctionIsAdded) {
  const std::string text =
      "(float x) => (float y) { y = local.F(x) }" + text_function("F (x) => (y) { y = Neg(x) }");
  EXPECT_THAT(lines_of(text, replaced(text, "F (x)", "F (x, bias)")),
              ElementsAre("function local::F (1 call) › input bias added, which nothing reads"));
}

}  // namespace
}  // namespace archdiff::findings
