#include "config/config.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/error.h"

namespace archdiff::config {
namespace {

using metrics::Metric;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string refusal_of(std::string_view text) {
  try {
    parse_config(text, "c.yml");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Config, AModelsSettingsLieOverThoseAtTheTop) {
  const Config config = parse_config(R"(
dims: {batch: 2, seq: 8}
thresholds: {macs: {warn: 5%}}
models:
  - {name: a, export: make a, dims: {seq: 16}, thresholds: {macs: {block: 2 M}}}
  - {name: b, files: b.onnx}
)",
                                     "c.yml");
  EXPECT_THAT(config.settings_for("a").dims.sizes, ElementsAre(Pair("batch", 2), Pair("seq", 16)));
  EXPECT_THAT(config.settings_for("b").dims.sizes, ElementsAre(Pair("batch", 2), Pair("seq", 8)));
  const metrics::Threshold& macs = config.settings_for("a").thresholds.at(Metric::Macs);
  EXPECT_EQ(macs.warn->amount, 0.05);
  EXPECT_EQ(macs.block->amount, 2e6);
  EXPECT_FALSE(macs.block->relative);
  EXPECT_THAT(config.targets[1].files, ElementsAre("b.onnx"));
}

TEST(Config, ASizeMayBeAnExpressionOfOthers) {
  const Config config = parse_config("dims: {past: 4, total: past + seq}", "c.yml");
  EXPECT_THAT(config.settings.dims.formulas, ElementsAre(Pair("total", "past + seq")));
  EXPECT_THAT(refusal_of("dims: {total: total + 1}"), HasSubstr("the symbol that it defines"));
}

TEST(Config, AModelsRangeReplacesTheOneAtTheTop) {
  using graph::SizeRange;
  const Config config = parse_config(R"(
sizes: {height: {min: 16, max: 1280, step: 32}, width: {step: 8}, seq: {max: 9}}
models:
  - {name: a, files: a.onnx, sizes: {height: {max: 64}, seq: {}}}
)",
                                     "c.yml");
  EXPECT_EQ(config.settings.dims.ranges.at("height"), (SizeRange{16, 1280, 32}));
  EXPECT_THAT(config.settings_for("a").dims.ranges,
              ElementsAre(Pair("height", SizeRange{.max = 64}), Pair("seq", SizeRange()),
                          Pair("width", SizeRange{.min = 8, .step = 8})));
}

TEST(Config, RefusesARangeWithoutSizesAndASizeOutsideItsRange) {
  EXPECT_THAT(refusal_of("sizes: {n: 32}"), HasSubstr("'n' must be a map"));
  EXPECT_THAT(refusal_of("sizes: {n: {stpe: 2}}"), HasSubstr("'step'"));
  EXPECT_THAT(refusal_of("sizes: {n: {step: 0}}"), HasSubstr("from 1 to"));
  EXPECT_THAT(refusal_of("sizes: {n: {min: -1}}"), HasSubstr("from 0 to"));
  EXPECT_THAT(refusal_of("sizes: {n: {min: 9, max: 8}}"), HasSubstr("The sizes start at 9"));
  EXPECT_THAT(refusal_of("sizes: {n: {max: 8, step: 16}}"), HasSubstr("The sizes start at 16"));
  EXPECT_THAT(
      refusal_of("dims: {n: 33}\nsizes: {n: {step: 32}}"),
      HasSubstr(
          "c.yml:1: the size 33 of 'n' is not among its 'sizes'. Give one that is, such as 64"));
  EXPECT_THAT(refusal_of("dims: {n: 8}\nmodels:\n- name: a\n  sizes: {n: {max: 4}}"),
              HasSubstr("c.yml:4: the size 8"));
}

TEST(Config, ReadsListsAndUnits) {
  const Config config = parse_config(
      "export: x\nfail_on: major, drift\ntimeout: 2 min\nmeasure: {memory: 1 GiB}", "c.yml");
  EXPECT_THAT(*config.fail_on, ElementsAre(report::Gate::Major, report::Gate::Drift));
  EXPECT_EQ(config.timeout, std::chrono::seconds(120));
  EXPECT_TRUE(config.settings.measure);
  EXPECT_EQ(config.settings.measure_settings.memory_bytes, 1U << 30U);
}

TEST(Config, RefusesWithTheLineAndTheNearestSpelling) {
  EXPECT_THAT(refusal_of("export: x\nthreshold: {}"),
              testing::AllOf(HasSubstr("c.yml:2"), HasSubstr("'thresholds'")));
  EXPECT_THAT(refusal_of("export: x\nexport: y"), HasSubstr("c.yml:2: duplicate key 'export'"));
  EXPECT_THAT(refusal_of("thresholds: {macs: {warn: 9%, block: 5%}}"),
              HasSubstr("'warn' above 'block'"));
}

}  // namespace
}  // namespace archdiff::config
