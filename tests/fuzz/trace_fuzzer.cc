// A stack trace, a list of classes and a Python file. Whatever they hold, a finding's lines are
// lines of that file.

#include <fstream>

#include "fuzzer.h"
#include "sources/locate.h"
#include "sources/python_file.h"
#include "support/file.h"

namespace archdiff {
namespace {

constexpr const char* kFile = "model.py";

report::Report report_with(const graph::Origin& origin) {
  report::Finding finding{.summary = report::Phrase().code("Conv")};
  for (const Side side : kSides)
    finding.clues.push_back(
        {.side = side, .origin = std::make_shared<graph::Origin>(origin), .nodes = 1});
  report::Report report;
  report.models.emplace_back().sub_models.emplace_back().findings = {finding};
  return report;
}

}  // namespace

void fuzz(std::string_view input) {
  const auto [trace, rest] = split_at(input, "<<classes>>");
  const auto [classes, code] = split_at(rest, "<<code>>");
  const graph::Origin origin{std::string(trace), std::string(classes)};
  report::Report without_files = report_with(origin);
  sources::locate_by_traces(without_files);

  static const TemporaryFolder kFolder;
  std::ofstream(kFolder.path() / kFile) << code;
  const sources::Range changed{static_cast<std::uint32_t>(1 + (input.size() % 16)), 1};
  report::Report report = report_with(origin);
  sources::locate(report, {.folders = {kFolder.path(), kFolder.path()},
                           .files = {{kFile}, {kFile}},
                           .hunks = {{{kFile, kFile}, {changed, changed}}}});
  for (const report::SourceLine& line : report.models[0].sub_models[0].findings[0].sources) {
    require(line.path == kFile && line.line > 0);
    require(line.changed == changed.contains(line.line));
  }
}

}  // namespace archdiff
