#include "infer/shapes.h"

#include <csignal>
#include <cstdlib>
#include <thread>

#include <gtest/gtest.h>

#include "infer/sizes.h"
#include "match/match.h"
#include "support/isolated.h"
#include "text_model.h"

namespace archdiff::infer {
namespace {

using namespace std::chrono_literals;
using graph::DataType;

/// The first output's type, as in "float32[2, 3]".
std::string inferred(std::string_view text, const DimValues& dims = {}) {
  const Shapes shapes = infer_shapes(text_model(text), dims);
  const Fact& fact = *shapes.runs.back().outputs.at(0);
  graph::Type type{.element = fact.element.type};
  if (fact.dims) {
    type.shape.emplace();
    for (const std::int64_t size : *fact.dims) type.shape->push_back({size});
  }
  return to_string(type);
}

DataType output_element(std::string_view text) {
  return infer_shapes(text_model(text), {}).output_elements.at(0);
}

TEST(Shapes, FollowTheValuesOfAShapeComputation) {
  EXPECT_EQ(inferred(R"((float[batch, seq, 12] x) => (y) <int64[1] zero = {0}, int64[1] two = {2},
                         int64[2] heads = {3, -1}> {
                       shape = Shape(x)
                       lead = Slice(shape, zero, two)
                       target = Concat<axis = 0>(lead, heads)
                       y = Reshape(x, target) })",
                     {{"seq", 5}}),
            "float32[1, 5, 3, 4]");
}

TEST(Shapes, AreRoundedAsTheRuntimeRoundsThem) {
  EXPECT_EQ(
      inferred(R"((float[10, 10] x) => (y) <float[2] by = {0.7, 0.69}> { y = Resize(x, "", by) })"),
      "float32[7, 6]");
  EXPECT_EQ(inferred("(float[10] x) => (y) <float[1] by = {2.3}> { y = Upsample(x, by) }"),
            "float32[23]");
  EXPECT_EQ(
      inferred(R"((float x) => (y) <float from = {-0.000000001}, float to = {2}, float by = {1}>
                        { y = Range(from, to, by) })"),
      "float32[2]");
}

TEST(Shapes, AreKnownAfterTrees) {
  const auto after = [](std::string_view input, std::string_view outputs, std::string_view op) {
    return inferred(fmt::format("({} x) => (y) {{ {} = ai.onnx.ml.{}(x) }}", input, outputs, op));
  };
  EXPECT_EQ(after("double[5,3]", "y", "TreeEnsembleRegressor<n_targets = 2>"), "float32[5, 2]");
  EXPECT_EQ(after("float[3]", "y", "TreeEnsembleRegressor<n_targets = 1>"), "float32[1, 1]");
  EXPECT_EQ(after("double[5,3]", "y", "TreeEnsemble<n_targets = 2>"), "float64[5, 2]");
  constexpr auto numbered = "TreeEnsembleClassifier<classlabels_int64s = [4, 5, 6]>";
  constexpr auto named = R"(TreeEnsembleClassifier<classlabels_strings = ["no", "yes"]>)";
  EXPECT_EQ(after("float[5,3]", "y, p", numbered), "int64[5]");
  EXPECT_EQ(after("float[5,3]", "l, y", numbered), "float32[5, 3]");
  EXPECT_EQ(after("float[5,3]", "y, p", named), "string[5]");
  EXPECT_EQ(after("float[5,3]", "l, y", named), "float32[5, 2]");
}

TEST(Shapes, AreKnownAfterTheRuntimesOwnOps) {
  const std::vector<std::array<std::string_view, 3>> cases{
      {"float s, int8 z, int8[2,3] a, int8[2,4] b",
       "QLinearConcat<axis = 1>(s, z, a, s, z, b, s, z)", "int8[2, 7]"},
      {"bool[2,1] c, float s, uint8 z, uint8[3] a", "QLinearWhere(c, a, s, z, a, s, z, s, z)",
       "uint8[2, 3]"},
      {"uint8[1,2,4,4] x, float s, uint8 z",
       "QLinearAveragePool<kernel_shape = [2, 2]>(x, s, z, s, z)", "uint8[1, 2, 3, 3]"},
      {"int32[2,5] ids, uint8[9,8] table, uint8[8] g, float s",
       R"(QEmbedLayerNormalization(ids, "", table, table, "", g, g, "", s, s, "", s, s))",
       "float32[2, 5, 8]"},
      {"float[2,5] a, uint8[20] b, float[1] s", "MatMulBnb4<K = 8, N = 5, transB = 0>(a, b, s)",
       "float32[2, 8]"},
      {"float[1,4,4,8] x, float[8] g", "GroupNorm<groups = 2>(x, g, g)", "float32[1, 4, 4, 8]"},
      {"float16[1,4,4,8] x, float[8] g", "SkipGroupNorm<groups = 2>(x, g, g, x)",
       "float16[1, 4, 4, 8]"},
      {"float[1,6,8,3] x, float[4,3,1,3] w", "NhwcConv<strides = [1, 2]>(x, w)",
       "float32[1, 4, 4, 4]"},
      {"float[2,5,8] x, float[8] b", "BiasSplitGelu(x, b)", "float32[2, 5, 4]"},
      {"float[32,4] table", "RelativePositionBias(table, five, five)", "float32[1, 4, 5, 5]"},
      {"float[6,2,3,4] qkv, int32[2,4] offsets, int32[3] ends",
       R"(PackedMultiHeadAttention<num_heads = 2>(qkv, "", "", "", offsets, ends))",
       "float32[6, 8]"},
      {"float[2,1,24] qkv", "DecoderMaskedMultiHeadAttention<num_heads = 2>(qkv)",
       "float32[2, 1, 8]"},
      {"float[6,32] qkv, float[9,5,2,4] cache, int32[3] ends, int32[2,3] blocks",
       R"(PagedAttention<num_heads = 4, kv_num_heads = 2>(qkv, "", "", cache, cache, ends, ends, blocks))",
       "float32[6, 16]"},
      {"float[2,8] x, float[2,1] gate", "GatedAdd(x, x, gate)", "float32[2, 8]"},
      {"float[2,8] x, float[4] scale", "GatedRMSNorm(x, scale, x)", "float32[2, 8]"},
  };
  for (const auto& [inputs, node, type] : cases) {
    EXPECT_EQ(inferred(fmt::format("({}) => (y) <int64[1] five = {{5}}> {{ y = com.microsoft.{} }}",
                                   inputs, node)),
              type)
        << node;
  }
  EXPECT_EQ(inferred("(float[2,8] a) => (y) { y = SwiGLU(a, a) }"), "float32[2, 8]");
}

TEST(Sizes, AreTakenFromWhatTheGraphDemands) {
  const graph::Model model =
      text_model(R"((float[batch, past, width] cache, float[batch, seq, 128] x)
                                           => (y) { y = Concat<axis = 1>(cache, x) })");
  const SizePlan plan{.batch = 2, .length = 5, .distinct = true};
  const DimValues dims = choose_sizes({&model, nullptr}, nullptr, {}, plan).shapes.base.assumed;
  EXPECT_EQ(dims.at("batch"), 2);
  EXPECT_EQ(dims.at("width"), 128);
  EXPECT_NE(dims.at("past"), dims.at("seq"));
}

TEST(SizeRange, RoundsUpToItsNextSizeOrDownToItsLast) {
  const graph::SizeRange range{.min = 3, .max = 20, .step = 8};
  EXPECT_TRUE(range.contains(11));
  for (const std::int64_t size : {-5, 8, 20, 27}) EXPECT_FALSE(range.contains(size)) << size;
  for (const auto& [size, nearest] : {std::pair(0, 3), {3, 3}, {4, 11}, {11, 11}, {20, 19}})
    EXPECT_EQ(range.at_least(size), nearest);
  EXPECT_EQ(graph::SizeRange{.step = 2}.at_least(INT64_MAX), INT64_MAX - 1);
}

TEST(Sizes, StayInTheUsersRangeElseInThatOfBasesExporter) {
  graph::Model base = text_model("(float[a, b, c, d] x) => (y) { y = Relu(x) }");
  graph::Model head =
      text_model("(float[a, b, renamed, d] x, float[e] z) => (y) { y = Add(x, x) }");
  base.size_ranges = {{"a", {.min = 5}}, {"b", {.min = 5}}};
  head.size_ranges = {{"d", {.min = 7}}, {"e", {.min = 7}}};
  const match::Matching matching = match::match_models(base, head);
  graph::DimSettings given{.ranges = {{"b", {.min = 3}}, {"renamed", {.min = 32}}}};
  const auto chosen = [&](const SizePlan& plan) {
    return choose_sizes({&base, &head}, &matching, given, plan).dims;
  };
  EXPECT_EQ(chosen({}),
            (DimValues{{"a", 5}, {"b", 3}, {"c", 32}, {"d", 1}, {"e", 7}, {"renamed", 32}}));
  EXPECT_EQ(chosen(kPlanForFigures).at("a"), 1);
  EXPECT_EQ(chosen(kPlanForFigures).at("b"), 3);
  given.sizes = {{"a", 2}};
  EXPECT_EQ(chosen({}).at("a"), 2);
}

DimValues sizes_within(std::string_view text, const graph::DimSettings& given) {
  const graph::Model model = text_model(text);
  return choose_sizes({&model, nullptr}, nullptr, given, kUnlikePlans[0]).dims;
}

TEST(Sizes, StayDistinctAndInRangeWhileGuessesAreCorrected) {
  const graph::SizeRange large{.min = 320, .step = 32};
  EXPECT_EQ(sizes_within("(float[1, 3, h, w] x) => (y) { y = Relu(x) }",
                         {.ranges = {{"h", large}, {"w", large}}}),
            (DimValues{{"h", 320}, {"w", 352}}));
  const std::string_view added = "(float[n] x, float[128] z) => (y) { y = Add(x, z) }";
  EXPECT_EQ(sizes_within(added, {.ranges = {{"n", {.min = 32, .step = 32}}}}).at("n"), 128);
  EXPECT_EQ(sizes_within(added, {.ranges = {{"n", {.min = 2, .max = 64}}}}).at("n"), 11);
}

TEST(Sizes, OfThePartsGiveWayToTheRangeOfTheirSum) {
  const std::string_view decoder =
      R"((float[1, seq, 4] x, float[1, past, 4] cache, int64[1, total] mask)
                                      => (y) { y = Concat<axis = 1>(cache, x) })";
  for (const graph::SizeRange range : {graph::SizeRange{.max = 4}, {.min = 64, .step = 64}}) {
    for (graph::DimSettings given :
         {graph::DimSettings(), {.formulas = {{"total", "past + seq"}}}}) {
      given.ranges = {{"total", range}};
      const DimValues dims = sizes_within(decoder, given);
      EXPECT_TRUE(range.contains(dims.at("total"))) << dims.at("total");
      EXPECT_EQ(dims.at("total"), dims.at("past") + dims.at("seq"));
    }
  }
}

TEST(Shapes, FollowThePadsThatPyTorchReverses) {
  EXPECT_EQ(
      inferred(
          R"((float[2, 3] x) => (y) <int64[4] last_first = {1, 2, 10, 20}, int64[2] pairs = {-1, 2},
                         int64[1] back = {-1}, int64[1] end = {-9223372036854775807}, int64[1] axis = {0}> {
                       rows = Reshape(last_first, pairs)
                       turned = Slice(rows, back, end, axis, back)
                       columns = Transpose(turned)
                       pads = Reshape(columns, back)
                       y = Pad(x, pads) })"),
      "float32[32, 6]");
}

TEST(Shapes, WorkOutSumsOfSymbols) {
  const graph::Model model =
      text_model(R"((float["past + 2*seq", "batch-size", ?] x) => (y) { y = Relu(x) })");
  const Shapes shapes = infer_shapes(model, {{"past", 10}, {"seq", 3}, {"x[2]", 7}, {"unused", 9}});
  EXPECT_EQ(shapes.runs.back().outputs[0]->dims, (Dims{16, 1, 7}));
  EXPECT_EQ(shapes.assumed, (DimValues{{"batch-size", 1}, {"past", 10}, {"seq", 3}, {"x[2]", 7}}));
}

TEST(Shapes, UseAnAnnotationOnlyWhereNothingElseTells) {
  EXPECT_EQ(inferred("(float[2] x) => (y) <double[9] t> { t = Relu(x) y = Neg(t) }"), "float32[2]");
  EXPECT_EQ(inferred("(float[n] x) => (y) <double[n, 9] t> { t = custom.Op(x) y = Neg(t) }"),
            "float64[1, 9]");
  EXPECT_EQ(inferred("(float[n] x) => (y) <int64[1, found] t> { t = NonZero(x) y = Neg(t) }"),
            "int64");
  EXPECT_EQ(inferred(R"((float[n] x) => (y) <float[9223372036854775806] t>
                        { t = custom.Op(x) y = Neg(t) })"),
            "float32");
}

TEST(Shapes, SeeThroughReferencesAndDefaultsOfFunctions) {
  const std::string functions =
      text_function("Inner <axis = 1> (x) => (y) { y = Concat<axis: int = @axis>(x, x) }") +
      text_function("Outer <along> (x) => (y) { y = local.Inner<axis: int = @along>(x) }");
  EXPECT_EQ(inferred("(float[2, 3] x) => (y) { y = local.Outer(x) }" + functions), "float32[2, 6]");
  EXPECT_EQ(inferred("(float[2, 3] x) => (y) { t = local.Outer(x) y = local.Outer<along = 0>(t) }" +
                     functions),
            "float32[4, 6]");
}

TEST(Shapes, ForgetWhatALoopChanges) {
  const auto loop = [](const std::string& step, const std::string& result) {
    return inferred("(float[2] x) => (" + result + R"() <int64 n = {5}> { last, all = Loop(n, "", x)
                     <body = b (i, go, v) => (on, next, each) { on = Identity(go) each = Neg(x) next = )" +
                    step + " }> }");
  };
  EXPECT_EQ(loop("Relu(v)", "last"), "float32[2]");
  EXPECT_EQ(loop("Concat<axis = 0>(v, v)", "last"), "float32");
  EXPECT_EQ(loop("Concat<axis = 0>(v, v)", "all"), "float32[5, 2]");
}

TEST(Shapes, StayUnknownRatherThanOverflow) {
  EXPECT_EQ(inferred("(float[4611686018427387904] x) => (y) { y = Concat<axis = 0>(x, x) }"),
            "float32");
  EXPECT_EQ(
      inferred(
          "(float[1] x) => (y) <int64[2] s = {1099511627776, 1099511627776}> { y = Expand(x, s) }"),
      "float32");
  EXPECT_EQ(
      inferred("(float[1, 1, 4] x) => (y) { y = MaxPool<kernel_shape = [2], strides = [0]>(x) }"),
      "float32");
}

TEST(Shapes, EndOnFunctionsThatDoubleWithEverNewValues) {
  const std::string text =
      "() => (y) <int64 zero = {0}> { y = local.F0(zero) }" +
      doubling_functions(40, "one = Constant<value_int = 1>() y = Add(x, one)");
  EXPECT_EQ(output_element(text), DataType::Undefined);
}

TEST(Shapes, AskLibonnxAboutRareOpsAndSurviveItsCrash) {
  // libonnx divides by the size of the parts.
  const graph::Model model = text_model(R"((float[3, 4, 4] x) => (parts, y) <int64 zero = {0}> {
                                             parts = SplitToSequence(x, zero)
                                             y = Det(x) })");
  const Shapes shapes = infer_shapes(model, {});
  EXPECT_EQ(shapes.runs.back().outputs[0]->dims, std::nullopt);
  EXPECT_EQ(shapes.runs.back().outputs[1]->dims, Dims{3});
#ifdef __x86_64__  // elsewhere that division does not trap
  ASSERT_EQ(shapes.warnings.size(), 1);
  EXPECT_TRUE(shapes.warnings[0].contains("crashed") &&
              shapes.warnings[0].contains("SplitToSequence"));
#endif
}

TEST(OutputElements, ComeFromTheGraphAndNeverFromAnAnnotation) {
  EXPECT_EQ(output_element(
                "(float[2] x) => (float[2] y) <float[2] t> { t = Cast<to = 10>(x) y = Relu(t) }"),
            DataType::Float16);
  EXPECT_EQ(
      output_element("(float[2] x) => (float[2] y) <double[2] t> { t = custom.Op(x) y = Relu(t) }"),
      DataType::Undefined);
  EXPECT_EQ(output_element("(float[2] x, double[2] z) => (float[2] y) { y = Add(z, x) }"),
            DataType::Undefined);
}

TEST(OutputElements, ShowTheOneBranchThatChanged) {
  EXPECT_EQ(output_element(R"((bool c, float[2] x) => (float[2] y) { y = If(c) <
                                then_branch = a () => (float[2] t) { t = Relu(x) },
                                else_branch = b () => (float[2] e) { e = Cast<to = 11>(x) }> })"),
            DataType::Double);
}

std::string misbehave(std::string_view request) {
  if (request == "throw") throw std::runtime_error("no");
  if (request == "crash") std::raise(SIGSEGV);
  if (request == "hang") std::this_thread::sleep_for(1h);
  if (request == "flood") return std::string(std::size_t{65} << 20U, 'x');
  return std::getenv("PATH") == nullptr ? std::string(request) : "an environment";
}

TEST(Isolation, AnswersWithoutAnEnvironmentAndGoesOnAfterAnException) {
  Isolated child(misbehave, {60s, 64U << 20U});
  EXPECT_EQ(child.ask("throw").error().message, "no");
  const std::string large(3'000'000, 'x');
  EXPECT_TRUE(child.ask(large) == large);
}

TEST(Isolation, TellsACrashFromALimit) {
  using Kind = Isolated::Failure::Kind;
  EXPECT_EQ(Isolated(misbehave, {60s, 64U << 20U}).ask("crash").error().kind, Kind::Crashed);
  EXPECT_EQ(Isolated(misbehave, {50ms, 64U << 20U}).ask("hang").error().message,
            "passed the time limit of 0.05 s");
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // their allocators never throw
  EXPECT_EQ(Isolated(misbehave, {60s, 64U << 20U}).ask("flood").error().message,
            "passed the memory limit of 64 MiB");
#endif
}

}  // namespace
}  // namespace archdiff::infer
