#include "render/parts.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "report/wording.h"
#include "support/text.h"

namespace archdiff::render {
namespace {

constexpr std::size_t kTitlesShown = 4;

void mark_failures(Part& part, const std::vector<Failure>& failures) {
  for (const Failure& failure : failures) {
    if (part.mark == Mark::Failed) return;
    part.mark = failure.side == Side::Head ? Mark::Failed : Mark::Warning;
    part.status = failure.side == Side::Head ? "failed" : kBaseFailed;
  }
}

void mark_status(Part& part, Status status) {
  if (status == Status::Compared) return;
  if (status == Status::Skipped || status == Status::Failed) {
    if (part.status.empty()) part.mark = status == Status::Failed ? Mark::Failed : Mark::Warning;
  } else {
    part.mark = std::max(part.mark, status == Status::Added ? Mark::Moderate : Mark::Major);
    ++part.changes;
  }
  if (part.status.empty()) part.status = name_of(status);
}

std::string size_text(const Sides<std::optional<std::uint64_t>>& nodes) {
  if (!nodes.base && !nodes.head) return {};
  std::string last = counted(nodes.head ? *nodes.head : *nodes.base, "node");
  if (!nodes.base || !nodes.head || nodes.base == nodes.head) return last;
  return fmt::format("{} → {}", with_commas(*nodes.base), last);
}

Part narrowed_to(Part part, const SubModel& sub_model) {
  const Model& model = *part.model;
  part.sub_model = &sub_model;
  const bool goes_without_saying =
      model.sub_models.size() == 1 && (sub_model.name == "model" || sub_model.name == model.name);
  if (!goes_without_saying) part.title.words(" / ").code(sub_model.name);
  part.size = size_text(sub_model.nodes);
  part.records = count_records(sub_model.changes);
  part.changes += sub_model.findings.size();
  mark_failures(part, sub_model.failures);
  if (sub_model.status != model.status || model.status == Status::Failed)
    mark_status(part, sub_model.status);
  part.mark = std::max(part.mark, mark_for(sub_model.severity));
  for (const Finding& finding : sub_model.findings)
    part.mark = std::max(part.mark, mark_for(finding.severity));
  return part;
}

void add_parts(std::vector<Part>& parts, const Model& model) {
  Part whole{.model = &model, .title = Phrase().code(model.name)};
  mark_failures(whole, model.failures);
  if (model.status != Status::Failed ||
      !std::ranges::contains(model.sub_models, Status::Failed, &SubModel::status))
    mark_status(whole, model.status);
  for (const SubModel& sub_model : model.sub_models) parts.push_back(narrowed_to(whole, sub_model));
  if (!model.sub_models.empty()) return;
  whole.mark = std::max(whole.mark, mark_for(model.severity));
  parts.push_back(std::move(whole));
}

}  // namespace

std::vector<Part> parts_of(const Report& report) {
  std::vector<Part> parts;
  for (const Model& model : report.models) {
    if (model.status != Status::Skipped) add_parts(parts, model);
  }
  std::ranges::stable_sort(parts, std::greater(), [](const Part& part) {
    const results::Results* results = results_of(part);
    const Mark verdict = results != nullptr ? mark_for(results->verdict) : Mark::Unchanged;
    return std::pair(std::max(part.mark, verdict), part.mark);
  });
  return parts;
}

const results::Results* results_of(const Part& part) {
  const SubModel* sub_model = part.sub_model;
  return sub_model != nullptr && sub_model->results ? &*sub_model->results : nullptr;
}

bool runs_now(const Part& part) {
  const results::Results* results = results_of(part);
  return results != nullptr && results->cause == results::Cause::BaseFails;
}

bool lacks_weights(const Part& part) {
  return part.sub_model != nullptr && !part.sub_model->weight_warnings.empty();
}

bool is_unchanged(const Part& part) {
  const results::Results* results = results_of(part);
  return part.mark == Mark::Unchanged && part.records == 0 &&
         (results == nullptr || results->verdict == results::Verdict::Same);
}

Phrase titles_of(const Parts& parts) {
  return listed(parts, kTitlesShown, [](const Part* part) { return part->title; });
}

Phrase subject_of(const Parts& parts, std::string_view singular, std::string_view plural) {
  return titles_of(parts).words(" ").words(parts.size() == 1 ? singular : plural);
}

std::size_t count_models(const Parts& parts) {
  std::set<const Model*> models;
  for (const Part* part : parts) models.insert(part->model);
  return models.size();
}

}  // namespace archdiff::render
