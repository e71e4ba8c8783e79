#include "report/verdict.h"

#include <algorithm>

namespace archdiff::report {

std::optional<results::Verdict> verdict_of(const Report& report) {
  std::optional<results::Verdict> worst;
  bool has_gap = report.incomplete || report.has_unread_change();
  bool has_unjudged = false;  // as in the shard of an older release
  for (const Model& model : report.models) {
    has_gap |= model.status == Status::Failed;
    for (const SubModel& sub_model : model.sub_models) {
      if (sub_model.results) worst = std::max(worst, std::optional(sub_model.results->verdict));
      has_unjudged |= !sub_model.results && !sub_model.changes.empty();
    }
  }
  if (!worst && std::ranges::contains(report.ignored, "results")) return std::nullopt;
  return has_gap || (worst && has_unjudged)
             ? std::max(worst, std::optional(results::Verdict::Unknown))
             : worst;
}

}  // namespace archdiff::report
