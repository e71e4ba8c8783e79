#pragma once

#include <filesystem>

#include "compare/compare.h"
#include "config/config.h"
#include "report/report.h"
#include "support/sides.h"

namespace archdiff::compare {

/// Compares each model under its own settings. Its reports have no gates yet.
class Reviewer {
 public:
  /// Reads the examples, and throws Error for a fault in one.
  Reviewer(const config::Config& config, Means means);

  /// The report has no sources. Throws Error for an example that fits no model, which can be told
  /// only if these `are_all`.
  report::Report review(exports::ModelsByName models, bool are_all) const;

  /// The same for two model files, or two folders of them. Throws Error if they are neither.
  report::Report review(const Sides<std::filesystem::path>& paths) const;

 private:
  CompareOptions options_for(const std::string& model, bool are_all) const;

  const config::Config& config_;
  Means means_;
  GivenExamples examples_;
  std::vector<targets::Table> tables_;  // none unless a model has a target
};

}  // namespace archdiff::compare
