#include "publish/gates.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/verdict.h"
#include "runtime/settings.h"

namespace archdiff::publish {
namespace {

using report::Gate;
using report::Report;
using report::Severity;

bool failed(const report::Model& model, Side side) {
  return std::ranges::contains(model.all_failures(), side, &report::Failure::side);
}

bool measured(const report::Model& model, bool results::Measurement::* flag) {
  return std::ranges::any_of(model.sub_models, [&](const report::SubModel& sub_model) {
    return sub_model.measurement && *sub_model.measurement.*flag;
  });
}

bool judged(const report::Model& model, results::Verdict verdict) {
  return std::ranges::any_of(model.sub_models, [&](const report::SubModel& sub_model) {
    return sub_model.has_verdict(verdict);
  });
}

/// Whoever loosens the measurement's tolerance has said what is to count as drift.
bool drifts(const report::SubModel& sub_model) {
  const auto& measurement = sub_model.measurement;
  const runtime::Settings usual;
  if (measurement && measurement->drifted) return true;
  const bool is_tolerated = measurement && !measurement->outputs.empty() &&
                            (measurement->atol > usual.atol || measurement->rtol > usual.rtol);
  return sub_model.has_verdict(results::Verdict::Different) && !is_tolerated;
}

}  // namespace

bool hits(const report::Model& model, Gate gate) {
  switch (gate) {
    case Gate::Minor: return model.severity >= Severity::Minor;
    case Gate::Moderate: return model.severity >= Severity::Moderate;
    case Gate::Major: return model.severity >= Severity::Major;
    case Gate::Regression:
      return measured(model, &results::Measurement::regression) ||
             model.is_flagged(metrics::Verdict::Regression);
    case Gate::Drift: return std::ranges::any_of(model.sub_models, drifts);
    case Gate::Broken: return judged(model, results::Verdict::Broken);
    case Gate::Unchecked: return judged(model, results::Verdict::Unknown);
    case Gate::BaseFailed: return failed(model, Side::Base);
    default: return model.any_note([&](const report::Note& note) { return note.id == gate; });
  }
}

void apply_gates(Report& report, const std::vector<Gate>& fail_on) {
  report.severity = Severity::None;
  for (const report::Model& model : report.models) {
    report.severity = std::max(report.severity, model.severity);
  }
  report.accepted_by.clear();
  report.gates_hit.clear();
  for (const Gate gate : std::set(fail_on.begin(), fail_on.end())) {
    const auto hits_it = [&](const report::Model& model) { return hits(model, gate); };
    const bool has_gap = gate == Gate::Unchecked && verdict_of(report) == results::Verdict::Unknown;
    if (has_gap || std::ranges::any_of(report.models, hits_it)) report.gates_hit.push_back(gate);
  }
}

bool side_failed(const Report& report, Side side) {
  return std::ranges::any_of(report.models, [&](const auto& model) { return failed(model, side); });
}

void log_outcome(const Report& report, const Log& log, Side required) {
  std::set<std::string> said;  // one failed command may stand behind many models
  for (const report::Model& model : report.models) {
    for (const report::Failure& failure : model.all_failures()) {
      const std::string line = fmt::format("{}: {}", name_of(failure.side), failure.message);
      if (!said.insert(line).second) continue;
      if (failure.side == Side::Head || failure.side == required) {
        log.error(line);
      } else {
        log.warning(line);
      }
    }
  }
  if (report.gates_hit.empty()) return;
  std::vector<std::string_view> gates(report.gates_hit.size());
  std::ranges::transform(report.gates_hit, gates.begin(), name_of<Gate>);
  const std::string hit = fmt::format("gates hit: {}", fmt::join(gates, ", "));
  log.progress(report.accepted_by.empty()
                   ? hit
                   : fmt::format("{}; accepted by the label {}", hit, report.accepted_by));
}

}  // namespace archdiff::publish
