#pragma once

#include <string>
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
  Phrase quiet;  // where the list is long, counts the models in which nothing moved
  Phrase closing;
};

PerformanceView performance_view(const Report& report);

}  // namespace archdiff::render
