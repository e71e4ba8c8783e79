#include "load/exported_ranges.h"

#include <gtest/gtest.h>

#include "text_model.h"

namespace archdiff::load {
namespace {

using graph::SizeRanges;

SizeRanges ranges_of(std::string_view inputs, std::string_view constraints) {
  return exported_ranges(text_model(fmt::format("({}) => (y) {{ y = Relu(x) }}", inputs)),
                         constraints);
}

TEST(ExportedRanges, GoByTheOrderOfTheAxes) {
  EXPECT_EQ(ranges_of("float[batch, 3, side] x, float[batch, n] z",
                      "{u0: VR[-int_oo, int_oo], s9: VR[2, 64], s4: VR[32, int_oo], s7: VR[0, "
                      "9223372036854775806]}"),
            (SizeRanges{{"batch", {.max = 64}}, {"side", {.min = 32}}}));
  EXPECT_EQ(ranges_of("float[s4, s9] x", "{s9: VR[0, 8], s4: VR[3, 5]}"),
            (SizeRanges{{"s4", {3, 5}}, {"s9", {0, 8}}}));
}

TEST(ExportedRanges, AreTheWidestWhereTheSymbolIsInDoubt) {
  const std::string_view three = "{s1: VR[0, 4], s2: VR[8, 16], s3: VR[4, 12]}";
  EXPECT_EQ(ranges_of("float[batch] x, float[batch, seq] z", three),
            (SizeRanges{{"batch", {0, 4}}, {"seq", {4, 16}}}));
  // Its batch may have been fixed after the export.
  EXPECT_EQ(ranges_of("float[1, seq] x", "{s1: VR[0, 4], s2: VR[0, 512]}"),
            (SizeRanges{{"seq", {0, 512}}}));
  EXPECT_EQ(ranges_of("float[a, b, c, d] x", three), SizeRanges());
}

TEST(ExportedRanges, AreNoneWhereTheTextIsUnknown) {
  for (const std::string_view text :
       {"", "{", "{}", "{s1: VR[9, 3]}", "{s1: VR[1.5, 3]}", "{s1: VR[3]}",
        "{s1: ValueRanges(lower=3, upper=9)}", "{s1: VR[99999999999, int_oo]}"})
    EXPECT_EQ(ranges_of("float[n] x", text), SizeRanges()) << text;
}

TEST(ExportedRanges, AreReadFromTheGraphsMetadata) {
  const graph::Model model = parse_model(R"(ir_version: 10 opset_import { version: 21 } graph {
      input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_param: "n" } } } } }
      output { name: "x" }
      metadata_props { key: "pkg.torch.export.ExportedProgram.range_constraints" value: "{s77: VR[0, 64]}" } })",
                                         "model.textproto");
  EXPECT_EQ(model.size_ranges, (SizeRanges{{"n", {.max = 64}}}));
}

}  // namespace
}  // namespace archdiff::load
