#include "targets/placement.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "text_model.h"

namespace archdiff::targets {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// 2 is float32, 400 float16, 800 float64, 80 int64 and 200 bool.
constexpr std::string_view kTable = R"(ir 13
opset ai.onnx 27
op Abs 6 cpu=2/2 gpu=2/2
op Abs 13 cpu=2/2
op Cast 6 cpu=/ gpu=/
op Concat 4 cpu=/ gpu=/
op Dropout 7 cpu=/
op Erf 9 cpu=2/2
op Expand 8 cpu=/ gpu=//2/0
op HardSwish 14 expands=14
op If 1 cpu=/ gpu=//1/0
op Mul 7 cpu=/ gpu=/
op Neg 6 cpu=802/802 gpu=402/402
op Reshape 5 cpu=/ gpu=//2/0
op Shape 1 cpu=/ gpu=//0/1
op Sin 7 cpu=2/2
op com.microsoft::Own 1 ports=1,1 attributes=k! cpu=/ gpu=/
)";

struct Placed {
  /// `middle` makes b from a, between two nodes that the GPU runs.
  explicit Placed(std::string_view middle, std::string_view target = "cuda@1.0",
                  std::string_view type = "float", std::string_view functions = "")
      : model(text_model(fmt::format("({0}[n] x, bool c) => ({0}[n] y) <float[1] k = {{2}}> {{ a = "
                                     "Neg(x) {1} y = Neg(b) }} {2}",
                                     type, middle, functions))),
        placement(place(model, infer::infer_shapes(model, {}), parse_table(target, kTable))) {}

  static std::vector<std::pair<std::string, Reason>> causes(const std::vector<Group>& groups) {
    std::vector<std::pair<std::string, Reason>> found;
    found.reserve(groups.size());
    for (const Group& group : groups) found.emplace_back(group.cause.op.type, group.cause.reason);
    return found;
  }

  graph::Model model;
  Placement placement;
};

auto has(std::string_view op, Reason reason) {
  return testing::Pair(op, reason);
}

TEST(Placement, AStretchOnTheCpuCostsACopyAtEachEnd) {
  const Placed placed("e = Erf(a) s = Sin(e) b = Abs(s)");
  EXPECT_EQ(placed.placement.copies, 2);
  EXPECT_THAT(
      Placed::causes(placed.placement.costs),
      ElementsAre(has("Erf", Reason::Op), has("Sin", Reason::Op), has("Abs", Reason::Opset)));
}

TEST(Placement, ATensorIsCopiedOnceForAllItsReaders) {
  EXPECT_EQ(Placed("e = Erf(a) s = Sin(a) b = Mul(e, s)").placement.copies, 3);
}

TEST(Placement, AnInputCostsOnlyIfBothSidesReadIt) {
  EXPECT_EQ(Placed("e = Erf(x) b = Mul(a, e)").placement.copies, 2);
}

TEST(Placement, WhatIsFoldedRemovedOrExpandedCostsNothing) {
  for (const char* middle : {"e = Erf(k) b = Mul(a, e)", "b = Dropout(a)", "b = HardSwish(a)"})
    EXPECT_THAT(Placed(middle).placement.costs, IsEmpty()) << middle;
}

TEST(Placement, CudaKeepsSizesOnTheCpu) {
  constexpr auto kSizes = "s = Shape(a) t = Mul(s, s) b = Expand(a, t)";
  EXPECT_EQ(Placed(kSizes).placement.copies, 0);
  EXPECT_THAT(Placed::causes(Placed(kSizes, "webgpu@1.0").placement.costs),
              ElementsAre(has("Shape", Reason::Sizes), has("Expand", Reason::HostRead)));
  EXPECT_THAT(
      Placed::causes(Placed("s = Shape(a) f = Cast<to=1>(s) b = Mul(a, f)").placement.costs),
      ElementsAre(has("Cast", Reason::Sizes)));
}

TEST(Placement, TheLengthOfAListOfSizesIsAConstant) {
  EXPECT_EQ(Placed("s = Shape(a) r = Shape(s) f = Cast<to=1>(r) b = Mul(a, f)").placement.copies,
            0);
}

TEST(Placement, EachCallOfAFunctionCounts) {
  const Placed placed("p = local.F(a) q = Neg(p) b = local.F(q)", "cuda@1.0", "float",
                      text_function("F (u) => (v) { v = Erf(u) }"));
  EXPECT_EQ(placed.placement.copies, 4);
  EXPECT_EQ(placed.placement.costs.at(0).nodes.size(), 2);
}

TEST(Placement, CallsThatDoubleAreCutShort) {
  EXPECT_FALSE(Placed("b = local.F0(a)", "cpu@1.0", "float", doubling_functions(40, "y = Neg(x)"))
                   .placement.is_whole);
}

TEST(Placement, ASubgraphHasItsOwnCopiesAndPreventsCapture) {
  const Placed placed(R"(b = If(c) <else_branch = g () => (float[n] o) { o = Neg(a) },
      then_branch = f () => (float[n] o) { p = Neg(a) e = Erf(p) o = Neg(e) }>)");
  EXPECT_EQ(placed.placement.copies, 2);
  EXPECT_THAT(Placed::causes(placed.placement.branches),
              ElementsAre(has("If", Reason::ControlFlow)));
}

TEST(Placement, TheCpuRunsFloat16ButNotEveryType) {
  EXPECT_TRUE(Placed("b = Erf(a)", "cpu@1.0", "float16").placement.loads());
  const Placed placed("b = Erf(a)", "cpu@1.0", "double");
  EXPECT_EQ(placed.placement.refusals.at(0).cause.detail, "float64");
}

TEST(Placement, ABuildRefusesWhatItDoesNotKnow) {
  EXPECT_TRUE(Placed("b = com.microsoft.Own<k=1>(a)").placement.loads());
  for (const char* call : {"Own(a)", "Own<k=1, j=1>(a)", "Own<k=1>(a, a)", "Other(a)"})
    EXPECT_FALSE(Placed(fmt::format("b = com.microsoft.{}", call)).placement.loads()) << call;
}

TEST(Tables, EachBuildHasItsLimitsAndKernels) {
  for (const Table& table : read_tables()) {
    EXPECT_GE(table.most_ir, 9) << table.name;
    const OpVersion* add = table.version_of({.type = "Add"}, table.most_opsets.at(""));
    ASSERT_NE(add, nullptr) << table.name;
    EXPECT_EQ(find_kernel(add->gpu, {{2, 2}, {2}}) != nullptr, table.has_gpu()) << table.name;
  }
}

}  // namespace
}  // namespace archdiff::targets
