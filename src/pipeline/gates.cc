#include "pipeline/gates.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

namespace archdiff::pipeline {
namespace {

using report::Gate;
using report::Report;
using report::Severity;

std::vector<const report::Failure*> failures_of(const Report& report) {
  std::vector<const report::Failure*> failures;
  for (const report::Model& model : report.models) {
    for (const report::Failure& failure : model.failures) failures.push_back(&failure);
    for (const report::SubModel& sub_model : model.sub_models) {
      for (const report::Failure& failure : sub_model.failures) failures.push_back(&failure);
    }
  }
  return failures;
}

bool any_measurement(const Report& report, bool runtime::Measurement::* flag) {
  return std::ranges::any_of(report.models, [&](const report::Model& model) {
    return std::ranges::any_of(model.sub_models, [&](const report::SubModel& sub_model) {
      return sub_model.measurement && *sub_model.measurement.*flag;
    });
  });
}

bool any_metric_regressed(const Report& report) {
  return std::ranges::any_of(report.models, [](const report::Model& model) {
    return std::ranges::contains(model.metrics, metrics::Verdict::Regression,
                                 &metrics::Comparison::verdict);
  });
}

bool is_hit(Gate gate, const Report& report) {
  switch (gate) {
    case Gate::Minor: return report.severity >= Severity::Minor;
    case Gate::Moderate: return report.severity >= Severity::Moderate;
    case Gate::Major: return report.severity >= Severity::Major;
    case Gate::Regression:
      return any_metric_regressed(report) ||
             any_measurement(report, &runtime::Measurement::regression);
    case Gate::Drift: return any_measurement(report, &runtime::Measurement::drifted);
    case Gate::BaseFailed: return side_failed(report, Side::Base);
  }
  std::unreachable();
}

}  // namespace

void apply_gates(Report& report, const std::vector<Gate>& fail_on) {
  report.severity = Severity::None;
  for (const report::Model& model : report.models) {
    report.severity = std::max(report.severity, model.severity);
  }
  report.accepted_by.clear();
  report.gates_hit.clear();
  for (const Gate gate : std::set(fail_on.begin(), fail_on.end())) {
    if (is_hit(gate, report)) report.gates_hit.push_back(gate);
  }
}

void accept_by_label(Report& report, const std::string& label,
                     const std::vector<std::string>& labels) {
  // GitHub does not tell labels apart by case.
  const auto is_label = [&](const std::string& name) {
    return ::strcasecmp(name.c_str(), label.c_str()) == 0;
  };
  if (!report.gates_hit.empty() && std::ranges::any_of(labels, is_label)) {
    report.accepted_by = label;
  }
}

bool side_failed(const Report& report, Side side) {
  return std::ranges::contains(failures_of(report), side, &report::Failure::side);
}

void log_outcome(const Report& report, const Log& log, Side required) {
  std::set<std::string> said;  // one failed command may stand behind many models
  for (const report::Failure* failure : failures_of(report)) {
    const std::string line = fmt::format("{}: {}", name_of(failure->side), failure->message);
    if (!said.insert(line).second) continue;
    if (failure->side == Side::Head || failure->side == required) {
      log.error(line);
    } else {
      log.warning(line);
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

}  // namespace archdiff::pipeline
