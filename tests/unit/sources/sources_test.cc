#include <fstream>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sources/locate.h"
#include "sources/python_file.h"

namespace archdiff::sources {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view kCode = R"(def rotate(x):
    return -x

class Block(nn.Module):
    def __init__(
        self,
    ):
        self.conv = nn.Conv2d(3, 3, 1)

    def forward(self, x):
        x = rotate(x)
        x = self.conv(x)
        return torch.add(
            x, 1)
)";

std::string trace_to(std::uint32_t line, std::string_view file = "/app/lm/block.py") {
  return fmt::format("File \"{}\", line {}, in forward\n  {}\n", file, line,
                     PythonFile(kCode).line(line));
}

report::Report report_with(graph::Origin origin) {
  report::Report report;
  report.models.emplace_back().sub_models.emplace_back().findings.emplace_back().clues = {
      {.origin = std::make_shared<graph::Origin>(std::move(origin)), .nodes = 1}};
  return report;
}

/// A changed line ends in "*".
std::vector<std::string> lines_of(const report::Report& report) {
  std::vector<std::string> lines;
  for (const report::SourceLine& source : report.models[0].sub_models[0].findings[0].sources)
    lines.push_back(fmt::format("{}:{}{}", source.path, source.line, source.changed ? "*" : ""));
  return lines;
}

class Locate : public testing::Test {
 protected:
  Locate() { track("lm/block.py"); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void track(const std::string& path) {
    std::filesystem::create_directories((folder_ / path).parent_path());
    std::ofstream(folder_ / path) << kCode;
    tree_.files.head.insert(path);
  }

  void change(std::uint32_t line) {
    tree_.hunks.push_back({{"lm/block.py", "lm/block.py"}, {{line, 1}, {line, 1}}});
  }

  std::vector<std::string> located(graph::Origin origin) const {
    report::Report report = report_with(std::move(origin));
    locate(report, tree_);
    return lines_of(report);
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::path(testing::TempDir()) / fmt::format("archdiff-sources-{}", getpid());
  Tree tree_{.folders = {folder_, folder_}};
};

TEST_F(Locate, AnUntouchedLineIsNotCalledChanged) {
  EXPECT_THAT(located({trace_to(11)}), ElementsAre("lm/block.py:11"));
}

TEST_F(Locate, AStatementRunsOverSeveralLines) {
  change(14);
  EXPECT_THAT(located({trace_to(13)}), ElementsAre("lm/block.py:14*"));
}

TEST_F(Locate, TheBodyOfAFunctionComesBeforeItsCall) {
  change(2);
  EXPECT_THAT(located({trace_to(11)}), ElementsAre("lm/block.py:2*", "lm/block.py:11"));
}

TEST_F(Locate, AChangeIsFollowedThroughALocalVariable) {
  change(2);
  change(14);
  EXPECT_THAT(located({trace_to(12)}), ElementsAre("lm/block.py:2*", "lm/block.py:12"));
}

TEST_F(Locate, TheOnlyHunkIsTheCause) {
  change(14);
  EXPECT_THAT(located({trace_to(2)}), ElementsAre("lm/block.py:14*", "lm/block.py:2"));
}

TEST_F(Locate, TheLineThatBuildsAModuleComesBeforeItsUse) {
  change(8);
  EXPECT_THAT(located({trace_to(12)}), ElementsAre("lm/block.py:8*", "lm/block.py:12"));
  change(14);
  EXPECT_THAT(located({trace_to(11)}), ElementsAre("lm/block.py:11", "lm/block.py:8*"));
}

TEST_F(Locate, AChangeJustAboveIsOffered) {
  change(11);
  EXPECT_THAT(located({trace_to(12)}), ElementsAre("lm/block.py:11*", "lm/block.py:12"));
}

TEST_F(Locate, AClassStandsInForATrace) {
  const graph::Origin origin{.class_hierarchy = "['lm.block.Block', 'aten.add.Tensor']"};
  EXPECT_THAT(located(origin), ElementsAre("lm/block.py:4"));
  change(12);
  EXPECT_THAT(located(origin), ElementsAre("lm/block.py:12*"));
}

TEST_F(Locate, AFileOfTheSameNameIsNotTaken) {
  EXPECT_THAT(located({trace_to(11, "/venv/site-packages/other/block.py")}), IsEmpty());
  EXPECT_THAT(located({"File \"/app/lm/block.py\", line 11, in f\n  other(code)"}), IsEmpty());
  track("vision/block.py");
  EXPECT_THAT(located({trace_to(11, "/elsewhere/block.py")}), IsEmpty());
  EXPECT_THAT(located({trace_to(11)}), ElementsAre("lm/block.py:11"));
}

TEST(LocateByTraces, ShowsNoFolderOfTheMachine) {
  const auto shown = [](graph::Origin origin) {
    report::Report report = report_with(std::move(origin));
    locate_by_traces(report);
    return lines_of(report);
  };
  EXPECT_THAT(shown({trace_to(11)}), ElementsAre("block.py:11"));
  EXPECT_THAT(shown({trace_to(11), "['lm.block.Block', 'aten.neg']"}),
              ElementsAre("lm/block.py:11"));
  EXPECT_THAT(shown({trace_to(11) + trace_to(2, "/venv/site-packages/torch/nn/conv.py")}),
              ElementsAre("block.py:11"));
}

TEST(PythonFile, ADefinitionEndsWhereItsIndentationDoes) {
  std::vector<std::string> found;
  const PythonFile file(kCode);
  for (const Definition& each : file.definitions())
    found.push_back(fmt::format("{} {}+{}", each.name, each.lines.first, each.lines.count));
  EXPECT_THAT(found, ElementsAre("rotate 1+2", "Block 4+11", "__init__ 5+4", "forward 10+5"));
}

}  // namespace
}  // namespace archdiff::sources
