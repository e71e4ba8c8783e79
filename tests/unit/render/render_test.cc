#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "render/outline.h"
#include "render/performance.h"

namespace archdiff::render {
namespace {

using results::Verdict;
using testing::ElementsAre;

Finding finding(std::string_view words, Verdict effect, std::uint32_t line = 0) {
  Finding found{.summary = Phrase().words(words), .severity = Severity::Minor, .effect = effect};
  if (line > 0) found.sources = {{.path = "mask.py", .line = line, .changed = true}};
  return found;
}

/// Its verdict is the effect of the first finding.
Model model(const std::string& name, std::vector<Finding> findings) {
  SubModel part{.name = "model", .severity = Severity::Minor, .findings = std::move(findings)};
  part.results = {.verdict = *part.findings.front().effect, .reason = "see " + name};
  return {.name = name, .sub_models = {std::move(part)}};
}

std::vector<std::string> lines_of(const std::vector<Entry>& entries) {
  std::vector<std::string> lines;
  for (const Entry& entry : entries) {
    lines.push_back(entry.lead.text.plain());
    for (const Line& line : entry.causes) lines.push_back("  " + line.text.plain());
    for (const Line& line : entry.evidence) lines.push_back("  " + line.text.plain());
  }
  return lines;
}

TEST(Outline, OneLineOfCodeIsOneEntryAndEvidenceIsGivenOnce) {
  const Report report{.models = {model("a", {finding("wider mask", Verdict::Different, 7),
                                             finding("other axis", Verdict::Different, 9)}),
                                 model("b", {finding("longer mask", Verdict::Different, 7)})}};
  EXPECT_THAT(
      lines_of(outline_of(report).entries),
      ElementsAre("a and b give other results", "  wider mask — in a", "  longer mask — in b",
                  "  a: see a", "  b: see b", "a gives other results", "  other axis"));
}

TEST(Outline, HarmlessChangesComeInTheOrderOfTheirLines) {
  const Report report{
      .models = {
          model("a", {finding("somewhere", Verdict::Same), finding("late", Verdict::Same, 9),
                      finding("early", Verdict::Same, 2), finding("too", Verdict::Same, 2)})}};
  const Outline outline = outline_of(report);
  EXPECT_TRUE(outline.entries.empty());
  EXPECT_THAT(lines_of({outline.harmless}),
              ElementsAre("3 changes keep the results", "  early; too", "  late", "  somewhere"));
}

TEST(Outline, TheHeadlineCountsTheWorstFirst) {
  Report report{.models = {model("a", {finding("x", Verdict::Same)}),
                           model("b", {finding("x", Verdict::Unknown)}),
                           model("c", {finding("x", Verdict::Broken)})}};
  report.models[0].metrics.emplace_back().verdict = metrics::Verdict::Regression;
  const Line headline = outline_of(report).headline;
  EXPECT_EQ(headline.mark, Mark::Broken);
  EXPECT_EQ(headline.text.plain(),
            "1 model no longer runs, and 1 could not be checked. Regressed: size.");
}

TEST(Performance, NoiseIsNotShownAsAChange) {
  Report report{.models = {model("a", {finding("x", Verdict::Same)})}};
  metrics::MetricChange& size = report.models[0].metrics.emplace_back();
  size.base = 1'000'000;
  size.head = 1'000'016;
  report.models[0].sub_models[0].measurement.emplace().latency.emplace().ratio = 1.185;
  EXPECT_THAT(performance_view(report).shown.at(0).rows,
              ElementsAre(testing::Field(&MetricRow::delta, "+16 B"),
                          testing::Field(&MetricRow::delta, "within noise")));
}

TEST(Performance, FiguresThatMoveOppositeWaysDoNotShareASentence) {
  const auto figure = [](metrics::Metric metric, std::uint64_t head, metrics::Verdict verdict) {
    return metrics::MetricChange{
        .metric = metric,
        .base = 100,
        .head = head,
        .verdict = verdict,
        .causes = {
            {.kind = metrics::Contribution::Kind::Module, .name = "mlp", .amount = {100, head}}}};
  };
  Report report{.models = {model("a", {finding("x", Verdict::Same)})}};
  report.models[0].metrics = {figure(metrics::Metric::NumNodes, 150, metrics::Verdict::Regression),
                              figure(metrics::Metric::Macs, 50, metrics::Verdict::Improved)};
  EXPECT_THAT(
      performance_view(report).shown.at(0).notes,
      ElementsAre(Phrase().code("a").words(" num_nodes grew by 50: ").code("mlp").words("."),
                  Phrase().code("a").words(" macs fell by 50: ").code("mlp").words(".")));
}

}  // namespace
}  // namespace archdiff::render
