#include "render/outline.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "render/causes.h"
#include "render/headline.h"
#include "render/notices.h"
#include "render/parts.h"
#include "report/wording.h"

namespace archdiff::render {
namespace {

constexpr std::size_t kGatesNamed = 8;
constexpr std::size_t kShortSha = 7;

bool drifts_as_measured(const Report& report) {
  return std::ranges::any_of(report.models, [](const Model& model) {
    return std::ranges::any_of(model.sub_models, [](const SubModel& part) {
      return part.measurement && part.measurement->drifted;
    });
  });
}

Phrase source_phrase(const Source& source, std::string_view sha) {
  Phrase phrase;
  phrase.code(sha.empty() ? source.path : sha.substr(0, kShortSha));
  return phrase.words(source.uncommitted ? " with uncommitted changes" : "");
}

}  // namespace

Outline outline_of(const Report& report) {
  std::vector<Part> parts = parts_of(report);
  Outline outline{.entries = cause_entries(parts), .harmless = harmless_entry(parts)};
  std::ranges::move(notices_of(report, parts), std::back_inserter(outline.entries));
  std::ranges::stable_sort(outline.entries, std::greater(),
                           [](const Entry& entry) { return entry.lead.mark; });
  outline.headline = headline_of(report, parts);
  outline.weightless = weightless_phrase(parts);

  for (Part& part : parts)
    (is_unchanged(part) ? outline.unchanged : outline.changed).push_back(std::move(part));
  for (const Model& model : report.models) {
    if (model.status != Status::Skipped) continue;
    outline.skipped.push_back(Phrase().code(model.name));
    if (!model.skip_reason.empty()) outline.skipped.back().words(": ").words(model.skip_reason);
  }
  return outline;
}

Phrase comparing_phrase(const Report& report) {
  const bool on_pull_request = report.pull_request && !report.pull_request->head_sha.empty();
  const std::string& head_sha = on_pull_request ? report.pull_request->head_sha : report.head.sha;
  Phrase phrase = Phrase().words("Comparing ").append(source_phrase(report.base, report.base.sha));
  phrase.words(" → ").append(source_phrase(report.head, head_sha));
  if (report.shard) {
    phrase.words(fmt::format(" (shard {} of {})", report.shard->index, report.shard->count));
  }
  return phrase;
}

Phrase gates_phrase(const Report& report, bool of_performance) {
  std::vector<std::string> gates;
  for (const Gate gate : report.gates_hit) {
    if ((gate == Gate::Regression || (gate == Gate::Drift && drifts_as_measured(report))) !=
        of_performance)
      continue;
    gates.emplace_back(name_of(gate));
  }
  if (gates.empty()) return {};
  Phrase named = listed_names(gates, kGatesNamed).words(gates.size() > 1 ? " gates" : " gate");
  if (report.accepted_by.empty()) return Phrase().words("This fails the ").append(named).words(".");
  Phrase phrase = Phrase().words("Accepted: the label ").code(report.accepted_by);
  return phrase.words(" lets this pass the ").append(named).words(".");
}

}  // namespace archdiff::render
