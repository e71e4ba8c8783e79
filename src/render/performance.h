#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/metric.h"
#include "render/render.h"
#include "report/phrase.h"
#include "report/report.h"

// What the performance comparison says, for each format to lay out.
namespace archdiff::render {

/// A line of the table "Model | Metric | Baseline | Current | Delta | mark".
struct MetricRow {
  std::string metric;  // may hold a sub-model's name
  std::string base;
  std::string head;
  std::string delta;
  metrics::Verdict verdict = metrics::Verdict::Ok;
};

struct ModelPerformance {
  std::string name;
  std::vector<MetricRow> rows;
  std::vector<Phrase> notes;  // whole sentences, which name the model
};

struct PerformanceView {
  std::vector<ModelPerformance> shown;  // worst first
  /// Where the list is long, the models in which nothing moved. They have no notes.
  std::vector<ModelPerformance> folded;
  Phrase closing;
};

PerformanceView performance_view(const Report& report);

/// ⚪, 🟢, ⚠️ or 🔴.
std::string_view mark_of(metrics::Verdict verdict);

/// For beside a sub-model's findings: "outputs equal within 1e-6 on 3 inputs", or how they differ.
std::optional<Phrase> outputs_remark(const SubModel& sub_model);

}  // namespace archdiff::render
