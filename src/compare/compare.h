#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compare/given_examples.h"
#include "export/model_files.h"
#include "infer/shapes.h"
#include "metrics/metric.h"
#include "notes/notes.h"
#include "report/report.h"
#include "runtime/settings.h"
#include "support/sides.h"
#include "targets/table.h"

namespace archdiff::compare {

using exports::ModelFiles;
using exports::SubModelFile;

struct CompareOptions {
  bool ignore_weights = false;
  bool ignore_port_names = false;
  bool ignore_results = false;
  notes::Options notes;
  graph::DimSettings dims;
  metrics::Thresholds thresholds = metrics::default_thresholds();
  metrics::OpCeilings ceilings;
  std::vector<Offer> examples;
  results::OwnLimits precision;
  std::vector<const targets::Table*> targets;
  std::span<const targets::Table> tables;  // of all that there are
  bool measure = false;
  runtime::Settings run_settings;
};

/// What all models are compared with. No configuration has a say in this.
struct Means {
  runtime::Host host;
  unsigned threads = 1;
  std::filesystem::path witness_dir;  // empty: none is written
};

struct ModelJob {
  std::string name;
  Sides<ModelFiles> sides;
  CompareOptions options;
};

/// Loads and compares every sub-model of every model, and finds the renamed ones. A file that
/// cannot be read becomes a Failure in the result. The result is the same at any thread count,
/// and its only warnings are of sizes that were given in vain. Throws Error for an example that
/// must fit, and does not.
report::Report compare_models(const std::vector<ModelJob>& jobs, const Means& means);

}  // namespace archdiff::compare
