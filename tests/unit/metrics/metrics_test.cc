
#include <gtest/gtest.h>

#include "metrics/figures.h"
#include "text_model.h"

namespace archdiff::metrics {
namespace {

Figure macs(std::string_view text) {
  const graph::Model model = text_model(text);
  return count_macs(model, infer::infer_shapes(model, {}));
}

std::uint64_t peak(std::string_view text) {
  const graph::Model model = text_model(text);
  return peak_activations(model, infer::infer_shapes(model, {})).amount;
}

struct Worked {
  const char* inputs;
  const char* node;
  int macs;
};

TEST(Macs, FollowEachFormula) {
  const std::vector<Worked> cases{
      {"float[2,3] a, float[3,5] b", "MatMul(a, b)", 2 * 3 * 5},
      {"float[7,1,2,3] a, float[4,3,5] b", "MatMul(a, b)", 7 * 4 * 2 * 3 * 5},
      {"float[3] a, float[3] b", "MatMul(a, b)", 3},
      {"float[3,2] a, float[5,3] b, float[5] c", "Gemm<transA = 1, transB = 1>(a, b, c)",
       2 * 3 * 5},
      {"uint8[2,3] a, int8[3,5] b", "MatMulInteger(a, b)", 2 * 3 * 5},
      {"uint8[2,3] a, uint8[3,5] b, float s, uint8 z", "QLinearMatMul(a, s, z, b, s, z, s, z)",
       2 * 3 * 5},
      {"uint8[2,3] a, uint8[5,3] b, float s, uint8 z",
       "com.microsoft.QGemm<transB = 1>(a, s, z, b, s, z)", 2 * 3 * 5},
      {"float[2,3] a, int8[3,5] b, float s", "com.microsoft.DynamicQuantizeMatMul(a, b, s)",
       2 * 3 * 5},
      {"float[4,3,2] a, float[4,3,5] b", "com.microsoft.FusedMatMul<transA = 1>(a, b)",
       4 * 2 * 3 * 5},
      {"float[2,32] a, uint8[5,1,16] b, float[5] s",
       "com.microsoft.MatMulNBits<K = 32, N = 5>(a, b, s)", 2 * 32 * 5},
      {"float[7,2,3] a, float[7,3,5] b", R"(Einsum<equation = "...ij,...jk->...ik">(a, b))",
       7 * 2 * 3 * 5},
      {"float[2,3] a, float[3,5] b, float[5,7] c", R"(Einsum<equation = "ij,jk,kl">(a, b, c))",
       (2 * 3 * 5) + (2 * 5 * 7)},
      {"float[2,3] a", R"(Einsum<equation = "ij->ji">(a))", 0},

      // Output elements × input channels of a group × kernel.
      {"float[1,3,8,8] x, float[4,3,3,3] w", "Conv(x, w)", 4 * 6 * 6 * 3 * 9},
      {"float[2,4,8,8] x, float[6,2,3,3] w",
       "Conv<group = 2, strides = [2,2], pads = [1,1,1,1]>(x, w)", 2 * 6 * 4 * 4 * 2 * 9},
      {"uint8[1,3,9] x, uint8[4,3,3] w", "ConvInteger<dilations = [2]>(x, w)", 4 * 5 * 3 * 3},
      {"uint8[1,3,8] x, uint8[4,3,3] w, float s, uint8 z", "QLinearConv(x, s, z, w, s, z, s, z)",
       4 * 6 * 3 * 3},
      {"float[1,3,8] x, float[4,3,3] w", "com.microsoft.FusedConv(x, w)", 4 * 6 * 3 * 3},
      {"float[1,6,5] x, float[6,1,4] w", "CausalConvWithState(x, w)", 6 * 5 * 4},
      // Input elements × output channels of a group × kernel.
      {"float[1,3,4,4] x, float[3,5,2,2] w", "ConvTranspose<strides = [2,2]>(x, w)",
       3 * 4 * 4 * 5 * 4},

      // Steps × batch × directions × gates × hidden × (input + hidden).
      {"float[7,2,3] x, float[1,5,3] w, float[1,5,5] r", "RNN<hidden_size = 5>(x, w, r)",
       7 * 2 * 5 * 8},
      {"float[7,2,3] x, float[1,15,3] w, float[1,15,5] r", "GRU<hidden_size = 5>(x, w, r)",
       7 * 2 * 3 * 5 * 8},
      {"float[7,2,3] x, float[2,20,3] w, float[2,20,5] r",
       R"(LSTM<hidden_size = 5, direction = "bidirectional">(x, w, r))", 7 * 2 * 2 * 4 * 5 * 8},

      // Batch × heads × queries × keys × (key size + value size).
      {"float[2,4,3,8] q, float[2,2,5,8] k, float[2,2,5,6] v", "Attention(q, k, v)",
       2 * 4 * 3 * 5 * 14},
      {"float[1,3,32] q, float[1,3,16] k, float[1,2,7,8] p",
       R"(Attention<q_num_heads = 4, kv_num_heads = 2>(q, k, k, "", p, p))", 4 * 3 * 10 * 16},
      {"float[1,3,32] q, float[1,5,32] k",
       "com.microsoft.MultiHeadAttention<num_heads = 4>(q, k, k)", 4 * 3 * 5 * 16},
      {"float[1,3,4,3,8] q", "com.microsoft.MultiHeadAttention<num_heads = 4>(q)", 4 * 3 * 3 * 16},
      {"float[1,3,64] q, float[1,2,7,8] p",
       R"(com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2>(q, "", "", p, p))",
       4 * 3 * 10 * 16},
      {"float[1,3,32] x, float[32,96] w", "com.microsoft.Attention<num_heads = 4>(x, w)",
       (3 * 32 * 96) + (4 * 3 * 3 * 16)},
      // Tokens × state × (a read for each query head, and a read and a write for each key head).
      {"float[1,3,32] q, float[1,3,16] k",
       "LinearAttention<q_num_heads = 4, kv_num_heads = 2>(q, k, k)", 3 * 64 * (4 + 2 + 2)},
      {"float[1,6,6,3] x, float[4,3,3,3] w", "com.microsoft.NhwcConv(x, w)", 4 * 4 * 4 * 27},
      {"float[2,8] a, uint8[20] b, float[1] s", "com.microsoft.MatMulBnb4<K = 8, N = 5>(a, b, s)",
       2 * 8 * 5},
      {"uint8[2,3] a, int8[3,5] b, float s", "com.microsoft.MatMulIntegerToFloat(a, b, s, s)",
       2 * 3 * 5},
      {"float[6,8] q, int32[2,4] offsets, int32[3] ends",
       R"(com.microsoft.PackedMultiHeadAttention<num_heads = 2>(q, q, q, "", offsets, ends))",
       2 * 2 * 3 * 3 * 8},
      {"float[2,1,8] q, float[2,2,9,4] past",
       R"(com.microsoft.DecoderMaskedMultiHeadAttention<num_heads = 2, past_present_share_buffer = 1>(q, q, q, "", "", past, past))",
       2 * 2 * 9 * 8},
      {"float[6,16] q, float[6,8] k, float[9,5,2,4] cache, int32[3] ends, int32[2] past, "
       "int32[2,3] blocks",
       "com.microsoft.PagedAttention<num_heads = 4, kv_num_heads = 2>(q, k, k, cache, cache, ends, "
       "past, blocks)",
       2 * 4 * 3 * 15 * 8},
      {"float[5,8] x, float[5,4] p, float[4,16,8] up, float[4,8,16] down",
       R"(com.microsoft.MoE<k = 2>(x, p, up, "", down))", 5 * 2 * 2 * 128},
      {"float[5,8] x, float[5,4] p, uint8[4,16,4] up, uint8[4,8,8] down",
       R"(com.microsoft.QMoE<k = 2>(x, p, up, p, "", down, p))", 5 * 2 * 2 * 128},
  };
  for (const Worked& worked : cases) {
    const Figure figure =
        macs(std::string("(") + worked.inputs + ") => (y) { y = " + worked.node + " }");
    EXPECT_EQ(figure.amount, worked.macs) << worked.node;
    EXPECT_EQ(figure.coverage, (Coverage{1, 1})) << worked.node;
  }
}

TEST(Macs, CountAFunctionOncePerCallWithoutExpandingIt) {
  const auto doubling = [](int levels) {
    return macs("(float[2,2] x) => (y) { y = local.F0(x) }" +
                doubling_functions(levels, "y = MatMul(x, x)"));
  };
  EXPECT_EQ(doubling(60).amount, std::uint64_t{8} << 60U);
  EXPECT_TRUE(doubling(60).coverage.complete());
  EXPECT_FALSE(doubling(70).coverage.complete());
}

TEST(Macs, CountTheDearerBranch) {
  EXPECT_EQ(macs(R"((bool c, float[2,2] x) => (y) { y = If(c) <
                      then_branch = a () => (t) { t = MatMul(x, x) },
                      else_branch = b () => (e) { h = MatMul(x, x) e = MatMul(h, x) }> })")
                .amount,
            16);
}

TEST(Macs, CountALoopsTripsWhereTheyAreKnown) {
  const auto loop = [](const std::string& limits, const std::string& condition) {
    return macs(
        "(float[2,2] x, int64 n, bool c) => (y) <int64 five = {5}, bool yes = {1}> { y = Loop(" +
        limits + ", x) <body = b (i, go, v) => (on, w) { on = Identity(" + condition +
        ") w = MatMul(v, x) }> }");
  };
  for (const Figure& known : {loop("five, yes", "go"), loop(R"(five, "")", "go")}) {
    EXPECT_EQ(known.amount, 40);
    EXPECT_TRUE(known.coverage.complete());
  }
  for (const Figure& unknown : {loop("n, yes", "go"), loop("five, yes", "c")}) {
    EXPECT_EQ(unknown.amount, 8);
    EXPECT_EQ(unknown.coverage, (Coverage{1, 2}));
    EXPECT_EQ(unknown.unknown_ops, std::vector<std::string>{"Loop"});
  }
  EXPECT_EQ(
      macs(
          R"((float[2,2] x, float[2,9,2] rows) => (y) { y = Scan<num_scan_inputs = 1, scan_input_axes = [1],
                      body = b (v, row) => (w) { w = MatMul(v, row) }>(x, rows) })")
          .amount,
      9 * 8);
}

TEST(Macs, SayHowMuchAnUnknownOpHides) {
  const Figure figure =
      macs("(float[2,2] x) => (y) { a = MatMul(x, x) b = custom.Op(a) y = MatMul(b, x) }");
  EXPECT_EQ(figure.amount, 8);
  EXPECT_EQ(figure.coverage, (Coverage{1, 3}));
  EXPECT_EQ(figure.unknown_ops, std::vector<std::string>{"custom::Op"});
}

TEST(Peak, HoldsAValueUntilItsLastReader) {
  EXPECT_EQ(peak("(float[10] x) => (y) { a = Relu(x) b = Mul(a, a) y = Neg(b) }"), 2 * 40);
  EXPECT_EQ(peak("(float[10] x) => (y) { a = Relu(x) b = Neg(a) y = Add(b, x) }"), 3 * 40);
  EXPECT_EQ(peak("(float[9] x) => (y) { y = Cast<to = 22>(x) }"), 36 + 5);
}

TEST(Peak, DoesNotDependOnTheOrderInTheFile) {
  const std::string start = "(float[10] x) => (y) { ";
  EXPECT_EQ(
      peak(start + "a = Neg(x) b = Abs(x) c = ReduceSum(a) d = ReduceSum(b) y = Add(c, d) }"),
      peak(start + "a = Neg(x) c = ReduceSum(a) b = Abs(x) d = ReduceSum(b) y = Add(c, d) }"));
}

TEST(Peak, DoesNotDependOnTheOrderOfCapturedValues) {
  const auto with = [](const std::string& nodes) {
    return peak("(bool c, float[10] x) => (y) { " + nodes + R"( y = If(c) <
                 then_branch = a () => (t) { t = Add(one, two) },
                 else_branch = b () => (e) { e = Add(one, two) }> })");
  };
  const std::string one = "wide = Concat<axis = 0>(x, x, x) one = ReduceSum(wide) ";
  EXPECT_EQ(with(one + "two = Neg(x)"), with("two = Neg(x) " + one));
}

TEST(Peak, LooksInsideACallAndPastWeights) {
  EXPECT_EQ(
      peak("(float[10] x) => (y) { y = local.F(x) }" +
           text_function("F (x) => (y) { wide = Concat<axis = 0>(x, x, x) y = ReduceSum(wide) }")),
      40 + 120 + 4);
  EXPECT_EQ(peak("(float[1,4] x) => (y) <float[2,4] w = {1,2,3,4,5,6,7,8}> { t = Transpose(w) y = "
                 "MatMul(x, t) }"),
            16 + 8);
}

TEST(Verdicts, TurnJustPastEachLimit) {
  const Threshold usual = default_thresholds().at(Metric::NumNodes);
  const std::vector<std::pair<double, Verdict>> cases{
      {293, Verdict::Improved}, {294, Verdict::Ok},      {315, Verdict::Ok},
      {316, Verdict::Warning},  {330, Verdict::Warning}, {331, Verdict::Regression}};
  for (const auto& [head, verdict] : cases) EXPECT_EQ(judge(300, head, usual), verdict) << head;
  EXPECT_EQ(judge(0, 1e9, usual), Verdict::Warning);
  EXPECT_EQ(judge(0, 0, usual), Verdict::Ok);
  EXPECT_EQ(judge(1, 1e9, {}), Verdict::Ok);
  EXPECT_EQ(judge(1000, 1010, {.block = Limit{10, false}}), Verdict::Ok);
  EXPECT_EQ(judge(1000, 1011, {.block = Limit{10, false}}), Verdict::Regression);
}

}  // namespace
}  // namespace archdiff::metrics
