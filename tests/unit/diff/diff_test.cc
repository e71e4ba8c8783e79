#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compared.h"
#include "report/wording.h"

namespace archdiff::diff {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

/// "kind field: base -> head" for each record at any depth.
Lines records_of(graph::Model base, graph::Model head) {
  const Compared compared(std::move(base), std::move(head));
  Lines lines;
  report::for_each_record(compared.diff.changes, [&](report::Ancestors, const Change& change) {
    std::string& line = lines.emplace_back(name_of(change.kind));
    for (const Detail& detail : change.details) {
      const auto [field, before, after] = report::text_of(detail);
      line += fmt::format(" {}: {} -> {}", field, before.value_or("none"), after.value_or("none"));
    }
    return true;
  });
  return lines;
}

Lines edit(const std::string& text, std::string_view old_part, std::string_view new_part) {
  return records_of(text_model(text), text_model(replaced(text, old_part, new_part)));
}

TEST(Diff, GivesOneRecordForOneEdit) {
  const std::string text =
      "(float[2] x) => (float[2] y) <float k = {2}> { a = Mul(x, k) b = Elu(a) y = Sub(a, b) }";
  EXPECT_THAT(edit(text, "Elu", "Elu<alpha = 0.5>"), ElementsAre("changed_attrs alpha: 1 -> 0.5"));
  EXPECT_THAT(edit(text, "Elu", "Tanh"), ElementsAre("replaced_node"));
  EXPECT_THAT(edit(text, "b = Elu(a)", "n = Neg(a) b = Elu(n)"), ElementsAre("added_node"));
  EXPECT_THAT(edit(text, "Sub(a,", "Sub(x,"),
              ElementsAre("changed_connectivity input 0: Mul[0] -> x"));
  EXPECT_THAT(edit(text, "{2}>", "{3}>"), ElementsAre("initializer_change value: 2 -> 3"));
}

/// The sizes of the inputs x and z, and of the output.
Lines resize(std::array<const char*, 3> before, std::array<const char*, 3> after) {
  const auto model = [](std::array<const char*, 3> sizes) {
    graph::Model result =
        text_model("(float[a] x, float[b] z) => (float[c] y) { y = Concat<axis=0>(x, z) }");
    for (std::size_t i = 0; i < sizes.size(); ++i) result.types[i].shape->front().symbol = sizes[i];
    return result;
  };
  return records_of(model(before), model(after));
}

TEST(Diff, ComparesSizeExpressionsByTheirMeaning) {
  EXPECT_THAT(resize({"p", "s", "p + s"}, {"p", "s", "s + p"}), IsEmpty());
  EXPECT_THAT(resize({"n", "2*n", "3*n"}, {"k", "k + k", "k*3"}), IsEmpty());
  EXPECT_THAT(resize({"2*a + b", "a*b", "y"}, {"c + 2*d", "c*d", "y"}), IsEmpty());
  EXPECT_THAT(resize({"n", "2*n", "y"}, {"n", "4*n", "y"}),
              ElementsAre("interface_change type: float32[2*n] -> float32[4*n]"));
  EXPECT_THAT(resize({"n", "n-1", "y"}, {"n", "n-2", "y"}),
              ElementsAre("interface_change type: float32[n-1] -> float32[n-2]"));
  EXPECT_THAT(resize({"n", "2*n", "y"}, {"n", "m", "y"}),
              ElementsAre("interface_change type: float32[2*n] -> float32[m]"));
}

TEST(Diff, TakesAQuestionMarkForNoName) {
  const std::string text = R"((float[?] x, float[?] z) => (float[?] y) { y = Add(x, z) })";
  EXPECT_THAT(edit(text, "[?] x, float[?] z", R"(["?"] x, float["?"] z)"), IsEmpty());
  EXPECT_THAT(resize({"-1", "-1", "y"}, {"", "", "y"}), IsEmpty());
  EXPECT_THAT(resize({"", "", "y"}, {"None", "None", "y"}), IsEmpty());
  EXPECT_THAT(resize({"", "", "y"}, {"n", "n", "y"}), testing::SizeIs(2));
}

TEST(Diff, PassesOverWhatAnExporterMadeUpForAnOutput) {
  const auto output = [](const char* before, const char* after) {
    return resize({"n", "m", before}, {"n", "m", after});
  };
  for (const auto& [one, other] : {std::pair("floor(n/4)", "floor(_d18/4)"),
                                   {"floor(n/4) + m", "m + floor(rows/4)"},
                                   {"n + m", "unk__3"},
                                   {"n", "Concaty_dim_0"},
                                   {"n", ""},
                                   {"u0", "2*u1"}}) {
    EXPECT_THAT(output(one, other), IsEmpty()) << one;
    EXPECT_THAT(output(other, one), IsEmpty()) << one;
  }
  for (const auto& [one, other] : {std::pair("floor(n/4)", "floor(_d18/2)"),
                                   {"floor(n/4)", "floor(m/4)"},
                                   {"n", "m"},
                                   {"n", "selected"}}) {
    EXPECT_THAT(output(one, other), testing::SizeIs(1)) << one;
    EXPECT_THAT(output(other, one), testing::SizeIs(1)) << one;
  }
  EXPECT_THAT(resize({"s0", "s1", "s0"}, {"s0", "s1", "s1"}), testing::SizeIs(1));
  EXPECT_THAT(resize({"n", "n", "n"}, {"n", "unk__1", "n"}), testing::SizeIs(1));
}

Lines spell_out(std::string_view op, std::string_view attributes,
                std::string_view inputs = "x, w") {
  return edit(
      fmt::format("(float[1,3,8,8] x, float[4,3,3,3] w) => (float y) {{ y = {}({}) }}", op, inputs),
      op, fmt::format("{}<{}>", op, attributes));
}

TEST(Diff, TakesADefaultForOneOnlyIfItFitsTheNode) {
  EXPECT_THAT(spell_out("Conv", "kernel_shape = [3,3], pads = [0,0,0,0], strides = [1,1]"),
              IsEmpty());
  EXPECT_THAT(spell_out("Conv", "kernel_shape = [5,5]"),
              ElementsAre("changed_attrs kernel_shape: none -> [5, 5]"));
  EXPECT_THAT(spell_out("Conv", "strides = [1]"),
              ElementsAre("changed_attrs strides: none -> [1]"));
  EXPECT_THAT(spell_out("Conv", "pads = [0,0]"), ElementsAre("changed_attrs pads: none -> [0, 0]"));
  EXPECT_THAT(spell_out("Transpose", "perm = [3,2,1,0]", "x"), IsEmpty());
  EXPECT_THAT(spell_out("Transpose", "perm = [1,0]", "x"),
              ElementsAre("changed_attrs perm: none -> [1, 0]"));
  EXPECT_THAT(spell_out("RNN", R"(activations = ["Tanh"])", "x, w, w"), IsEmpty());
  EXPECT_THAT(
      spell_out("GRU", R"(activations = ["Sigmoid", "Tanh", "Sigmoid", "Tanh"])", "x, w, w"),
      testing::SizeIs(1));
  EXPECT_THAT(spell_out("com.microsoft.QuickGelu", "alpha = 1.702", "x"), IsEmpty());
}

TEST(Diff, FollowsAnAttributeThatBecameAnInput) {
  const auto raise = [](int from, std::string_view before, int to, std::string_view constants,
                        std::string_view after) {
    Lines lines = records_of(
        text_model_at(from, fmt::format("(float[2,3] x) => (float y) {{ y = {} }}", before)),
        text_model_at(
            to, fmt::format("(float[2,3] x) => (float y) <{}> {{ y = {} }}", constants, after)));
    lines.erase(lines.begin());  // the opset's own
    return lines;
  };
  EXPECT_THAT(raise(17, "ReduceMean<axes=[1]>(x)", 18, "int64[1] k = {1}", "ReduceMean(x, k)"),
              IsEmpty());
  EXPECT_THAT(raise(17, "ReduceMean<axes=[1]>(x)", 18, "int64[1] k = {0}", "ReduceMean(x, k)"),
              ElementsAre("changed_attrs axes: [1] -> [0]"));
  EXPECT_THAT(raise(17, "ReduceMean(x)", 18, "int64[1] k = {0}", "ReduceMean(x, k)"),
              ElementsAre("changed_attrs axes: none -> [0]"));
  EXPECT_THAT(raise(10, "Clip<min=0.0, max=6.0>(x)", 11, "float k = {0}", "Clip(x, k)"),
              ElementsAre("changed_attrs max: 6 -> none"));
  EXPECT_THAT(raise(10, "Pad<pads=[0,1,0,1]>(x)", 11, "int64[4] k = {0,1,0,1}, float v = {0}",
                    "Pad(x, k, v)"),
              IsEmpty());
}

TEST(Diff, SeesTheModelsOpsetWhereOnlyAFunctionUsesIt) {
  const std::string text =
      "(float x) => (float y) { y = local.F(x) }" + text_function("F (x) => (y) { y = Relu(x) }");
  graph::Model head = text_model(text);
  head.opsets[""] = 11;
  EXPECT_THAT(records_of(text_model(text), std::move(head)),
              ElementsAre("opset_change ai.onnx: 27 -> 11"));
}

TEST(Diff, ComparesValuesAcrossTypes) {
  const std::string text =
      "(float x) => (float y) <float[8] w = {1,2,3,4,5,6,7,8}> { y = custom.Use(x, w) }";
  const std::string retyped = "initializer_change type: float32[8] -> float64[8]";
  EXPECT_THAT(edit(text, "float[8] w = {1,", "double[8] w = {1,"), ElementsAre(retyped));
  EXPECT_THAT(edit(text, "float[8] w = {1,", "double[8] w = {9,"),
              ElementsAre(retyped, "weights_change"));
}

TEST(Diff, PairsABiasWithItsIntegersAndNotItsScale) {
  const std::string quantized = R"((float x) => (float y)
      <int32[8] q = {2,4,6,8,10,12,14,16}, float[8] s = {0.5,0.5,0.5,0.5,0.5,0.5,0.5,0.5}>
      { b = DequantizeLinear<axis=0>(q, s) y = Gemm(x, x, b) })";
  EXPECT_THAT(
      records_of(
          text_model(
              "(float x) => (float y) <float[8] b = {1,2,3,4,5,6,7,8}> { y = Gemm(x, x, b) }"),
          text_model(quantized)),
      ElementsAre("added_node axis: none -> 0", "initializer_change type: float32[8] -> int32[8]"));
}

}  // namespace
}  // namespace archdiff::diff
