#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "infer/shapes.h"
#include "metrics/comparison.h"
#include "report/report.h"
#include "runtime/settings.h"
#include "support/sides.h"

namespace archdiff::pipeline {

struct SubModelFile {
  std::string name;
  std::filesystem::path path;
  std::string display_name;  // what errors call it: never a temporary path
};

/// One side of a model. No files and no failure: the side does not have this model.
struct ModelFiles {
  std::vector<SubModelFile> files;
  std::optional<report::Failure> failure;            // of the export
  std::vector<std::filesystem::path> allowed_roots;  // see load::Options
};

struct CompareOptions {
  bool ignore_weights = false;
  bool ignore_port_names = false;
  infer::DimValues dims;
  metrics::Thresholds thresholds = metrics::default_thresholds();
  std::optional<runtime::Settings> measure;
};

struct ModelJob {
  std::string name;
  Sides<ModelFiles> sides;
  CompareOptions options;
};

/// Loads and compares every sub-model of every model, and finds the renamed ones. A file that
/// cannot be read becomes a Failure in the result. The result is the same at any thread count.
std::vector<report::Model> compare_models(const std::vector<ModelJob>& jobs, unsigned threads);

}  // namespace archdiff::pipeline
