#include "render/example_text.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "report/wording.h"
#include "support/grouped.h"

namespace archdiff::render {
namespace {

constexpr std::size_t kOutputsNamed = 3;
constexpr std::size_t kExamplesNamed = 6;
constexpr std::size_t kExampleLines = 10;

Phrase outcome_of(const results::ExampleRun& run) {
  // The scores are what a reader looks for, however many caches move more.
  std::vector<results::Shift> shifts = run.outputs;
  std::ranges::stable_partition(shifts, [](const auto& shift) { return shift.top1.has_value(); });
  Phrase phrase = Phrase().words(run.trouble.substr(0, run.trouble.find_last_not_of('.') + 1));
  for (bool is_first = true;
       const results::Shift& shift : shifts | std::views::take(kOutputsNamed)) {
    if (!phrase.empty()) phrase.words(is_first ? "; " : ", ");
    phrase.code(shift.name).words(std::exchange(is_first, false) ? " moves by " : " by ");
    phrase.words(report::format_share(shift.relative));
    if (shift.top1)
      phrase.words(fmt::format(" (top-1 agreement {:g}%)", std::floor(1000 * *shift.top1) / 10));
  }
  if (shifts.size() > kOutputsNamed) {
    const auto rest = shifts | std::views::drop(kOutputsNamed);
    phrase.words(fmt::format(
        ", and {} more by up to {}", rest.size(),
        report::format_share(std::ranges::max(rest, {}, &results::Shift::relative).relative)));
  }
  if (phrase.empty()) phrase.words("no output moves");
  if (!run.generated.empty())
    phrase.words("; with generated ").append(report::listed_names(run.generated, kOutputsNamed));
  return phrase;
}

double weight_of(const results::ExampleRun& run) {
  return !run.trouble.empty() ? HUGE_VAL : run.outputs.empty() ? 0 : run.outputs.front().relative;
}

}  // namespace

std::vector<Line> example_lines(const results::Results& results) {
  struct Alike {
    Line line;
    std::vector<std::string> names;
  };
  std::vector<results::ExampleRun> runs = results.examples;
  std::ranges::stable_sort(runs, std::greater(), weight_of);
  Grouped<Phrase, Alike> groups;
  for (const results::ExampleRun& run : runs) {
    Phrase outcome = outcome_of(run);
    if (results.weights == results::WeightsUsed::Seeded) outcome.words("; with seeded weights");
    Alike& alike = groups[outcome];
    alike.line = {run.trouble.empty() ? Mark::Info : Mark::Warning, std::move(outcome)};
    alike.names.push_back(run.name);
  }
  std::vector<Line> lines;
  std::size_t left = runs.size();
  for (Alike& alike : std::move(groups).values()) {
    if (lines.size() == kExampleLines) {
      lines.push_back({Mark::Info, Phrase().words(fmt::format(
                                       "On {}, the outputs move no further; report.json has each",
                                       report::counted(left, "more example")))});
      break;
    }
    left -= alike.names.size();
    Phrase text = Phrase().words(alike.names.size() == 1 ? "On the example " : "On the examples ");
    text.append(report::listed_names(alike.names, kExamplesNamed)).words(", ");
    alike.line.text = text.append(alike.line.text);
    lines.push_back(std::move(alike.line));
  }
  return lines;
}

}  // namespace archdiff::render
