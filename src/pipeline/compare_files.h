#pragma once

#include "graph/model.h"
#include "metrics/account.h"
#include "pipeline/compare.h"

namespace archdiff::pipeline {

/// One sub-model. A side without the file has null.
struct FilePair {
  Sides<const SubModelFile*> files;
  Sides<const ModelFiles*> sides;
  const CompareOptions* options = nullptr;
};

struct FileOutcome {
  report::SubModel sub_model;
  metrics::Account account;
};

/// Throws Error.
graph::Model load_side(const FilePair& pair, Side side);

/// Load, match, diff, fold, measure. A fault becomes a Failure in the result.
FileOutcome compare_files(const FilePair& pair, unsigned threads);

}  // namespace archdiff::pipeline
