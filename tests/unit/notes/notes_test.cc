#include "notes/notes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compared.h"
#include "notes/stable_text.h"

namespace archdiff::notes {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

/// "id: summary" for each.
std::vector<std::string> notes_of(std::string_view base, std::string_view head) {
  const Compared both(text_model(base), text_model(head));
  const Sides shapes{infer::infer_shapes(both.base, {}), infer::infer_shapes(both.head, {})};
  std::vector<std::string> lines;
  for (const report::Note& note : notes_on(both.pair, shapes))
    lines.push_back(fmt::format("{}: {}", name_of(*note.id), note.summary.plain()));
  return lines;
}

std::vector<std::string> notes_of(const std::string& base, std::string_view from,
                                  std::string_view to) {
  return notes_of(base, replaced(base, from, to));
}

TEST(TrainingMode, IsSeenThroughACall) {
  const std::string base =
      "(float[2] x) => (float[2] y) <float r = {0.5}, bool on = {0}> { y = local.Drop(x, r, on) }" +
      text_function("Drop (x, r, on) => (y) { y = Dropout(x, r, on) }");
  const std::string training = replaced(base, "{0}", "{1}");
  EXPECT_THAT(notes_of(base, training),
              ElementsAre(StartsWith("training-mode: Dropout now runs as in training")));
  EXPECT_THAT(notes_of(training, base), IsEmpty());
  EXPECT_THAT(notes_of(training, "{0.5}", "{0.25}"), IsEmpty());
  EXPECT_THAT(notes_of(base, replaced(training, "{0.5}", "{0}")), IsEmpty());
}

TEST(TrainingMode, OfBatchNormalization) {
  EXPECT_THAT(notes_of("(float[2,2] x, float[2] w) => (float[2,2] y) { y = "
                       "BatchNormalization<training_mode = 0>(x, w, w, w, w) }",
                       "= 0", "= 1"),
              ElementsAre(StartsWith("training-mode: BatchNormalization")));
}

TEST(LostValues, AreThoseThatACastCannotHold) {
  const auto cast = [](std::string_view number) {
    return notes_of(
        fmt::format("(float[2] x) => (float[2] y) <float k = {{{}}}> {{ y = Add(x, k) }}", number),
        fmt::format("(float16[2] x) => (float16[2] y) <float k = {{{}}}> {{ h = Cast<to = 10>(k) y "
                    "= Add(x, h) }}",
                    number));
  };
  EXPECT_THAT(cast("-1e9"),
              ElementsAre(StartsWith(
                  "lost-values: A constant of Cast went from -1e+9 to -inf in float16")));
  EXPECT_THAT(
      cast("1e-12"),
      ElementsAre(StartsWith("lost-values: A constant of Cast went from 1e-12 to 0 in float16")));
  for (const std::string_view fits : {"-65504", "65519", "1e-7", "0"})
    EXPECT_THAT(cast(fits), IsEmpty()) << fits;
}

TEST(LostValues, AreNotAConstantThatWasSwitchedOff) {
  const std::string base = "(float[2] x) => (float[2] y) <float k = {0.5}> { y = Add(x, k) }";
  EXPECT_THAT(notes_of(base, "0.5", "0"), IsEmpty());
  EXPECT_THAT(notes_of(replaced(base, "0.5", "1e-6"), "1e-6", "0"),
              ElementsAre(StartsWith("lost-values")));
}

TEST(UnusedInput, FollowsValuesThroughCallsAndBranches) {
  const std::string base = R"((bool c, float[2] x, float[2] mask) => (float[2] y) {
      y = If(c) <then_branch = a () => (float[2] t) { t = local.Apply(x, mask) },
                 else_branch = b () => (float[2] e) { e = Neg(x) }> })" +
                           text_function("Apply (x, m) => (y) { y = Mul(x, m) }");
  const auto is_unused = ElementsAre(StartsWith("unused-input: The values of input mask no"));
  EXPECT_THAT(notes_of(base, "y = Mul(x, m)", "s = Shape(m) y = Reshape(x, s)"), is_unused);
  EXPECT_THAT(notes_of(base, "Mul(x, m)", "CastLike(x, m)"), is_unused);
  EXPECT_THAT(notes_of(base, "y = Mul(x, m)", "dead = Neg(m) y = Neg(x)"), is_unused);
  EXPECT_THAT(notes_of(base, "Mul(x, m)", "Add(x, m)"), IsEmpty());
  EXPECT_THAT(notes_of(replaced(base, "Mul(x, m)", "Neg(x)"), "Neg(x) }>", "Abs(x) }>"), IsEmpty());
}

TEST(BakedSize, IsNamedWithItsNumber) {
  const std::string base =
      "(float[batch, seq, 6] x) => (float[batch, seq, 2, 3] y) <int64[4] to = {0, 0, 2, 3}> { y = "
      "Reshape(x, to) }";
  EXPECT_THAT(notes_of(base, "{0, 0,", "{2, 0,"),
              ElementsAre(StartsWith("baked-size: The graph has batch=2 baked")));
  EXPECT_THAT(notes_of(base, "{0, 0,", "{-1, 8,"),
              ElementsAre(StartsWith("baked-size: The graph has seq=8 baked")));
  EXPECT_THAT(notes_of(base, "{0, 0,", "{1, 9,"),
              ElementsAre(StartsWith("baked-size: The graph has batch=1 and seq=9 baked")));
  EXPECT_THAT(notes_of(base, "{0, 0,", "{-1, 0,"), IsEmpty());
  EXPECT_THAT(notes_of(base, "2, 3}", "3, 2}"), IsEmpty());
}

TEST(BakedSize, IsNotALimitOnALength) {
  EXPECT_THAT(notes_of("(float[seq] x) => (float[?] y) { y = Neg(x) }",
                       "(float[seq] x) => (float[?] y) <int64[1] from = {0}, int64[1] to = {8}> { "
                       "n = Neg(x) y = Slice(n, from, to) }"),
              IsEmpty());
}

TEST(DimensionName, CountsWhereCallersCouldBindIt) {
  const std::string base =
      R"((float[batch, past] x) => (float[unk__3, "past + 1"] y) { y = custom.Op(x) })";
  EXPECT_THAT(notes_of(base, "batch", "s77"),
              ElementsAre(StartsWith("dimension-name: Dimension renamed, batch → s77:")));
  EXPECT_THAT(notes_of(base, "unk__3", "unk__9"), IsEmpty());
  EXPECT_THAT(notes_of(base, "past + 1", "1 + past"), IsEmpty());
}

TEST(FixedDimension, IsNotASizeThatIsMerelyDeclared) {
  const std::string declared = "(float[n, 6] x) => (float[n, 6] y) { y = Relu(x) }";
  const std::string open = replaced(declared, "6] y", "unk__3] y");
  EXPECT_THAT(notes_of(open, declared), IsEmpty());
  EXPECT_THAT(notes_of(declared, open), IsEmpty());
  EXPECT_THAT(notes_of(replaced(open, "Relu", "custom.Op"), "unk__3", "6"), IsEmpty());
}

TEST(FixedDimension, IsAnOutputThatFollowedItsInput) {
  const std::string open = "(float[n] x) => (float[unk__3] y) { y = Relu(x) }";
  const std::string fixed = "(float[n] x) => (float[1] y) { y = ReduceMax(x) }";
  const auto is_fixed = ElementsAre(StartsWith("fixed-dimension: Dimension 0 of y"));
  EXPECT_THAT(notes_of(open, fixed), is_fixed);
  EXPECT_THAT(notes_of("(float[n] x) => (float[n] y) { y = custom.Op(x) }", fixed), is_fixed);
  EXPECT_THAT(notes_of(fixed, open), ElementsAre(StartsWith("dynamic-dimension")));
}

TEST(WeightNames, CountOnlyWithoutValues) {
  const auto model = [](const std::string& weight, std::string_view name) {
    return fmt::format("(float[2] x) => (float[4] y) <{}> {{ y = MatMul(x, {}) }}", weight, name);
  };
  EXPECT_THAT(notes_of(model("float[2,4] fc", "fc"), model("float[2,4] dense", "dense")),
              ElementsAre(StartsWith("weight-names: 1 weight without values renamed, fc → dense")));
  EXPECT_THAT(notes_of(model(text_weight("fc", 1), "fc"), model(text_weight("dense", 1), "dense")),
              IsEmpty());
}

TEST(StableText, DropsWhatDiffersBetweenExports) {
  for (const std::string_view time :
       {"2026-01-02T03:04:05.678+01:00", "2026-01-02 03:04:05", "20260102_030405", "2026-01-02",
        "03:04:05", "Fri Jan  2 03:04:05", "Fri, 02 Jan 2026 03:04:05", "01/02/2026, 03:04:05",
        "/tmp/tmpk3_a9x/out-1", "0b7e3c52-1f0a-11f1-9d3c-0242ac110002"})
    EXPECT_EQ(stable_text(time), "…") << time;
  EXPECT_EQ(stable_text(R"({"created_at": 1767323045, "from": "/home/a/best.pt"})"),
            R"({"created_at": …, "from": "…/best.pt"})");
}

TEST(StableText, KeepsWhatClientsRead) {
  for (const std::string_view text :
       {"16000", "1543714304", "8.3.20", "gpt-4o-2024-08-06", "https://example.invalid/a/b",
        "org/model", "a / b", "[0.485, 0.456]"})
    EXPECT_EQ(stable_text(text), text);
}

TEST(AroundDifference, ShowsTheChangeInALongText) {
  const std::string start(500, 'a');
  EXPECT_EQ(around_difference({start + "cat", start + "dog"}, 16),
            (Sides<std::string>{"…aaaacat", "…aaaadog"}));
}

}  // namespace
}  // namespace archdiff::notes
