#pragma once

#include "compare/compare.h"
#include "graph/model.h"
#include "metrics/figures.h"

namespace archdiff::compare {

/// One sub-model. A side without the file has null.
struct FilePair {
  Sides<const SubModelFile*> files;
  Sides<const ModelFiles*> sides;
  const CompareOptions* options = nullptr;
};

struct FileOutcome {
  report::SubModel sub_model;
  metrics::SubModelFigures figures;
  std::vector<std::filesystem::path> data_files;  // of both sides
};

/// Throws Error.
graph::Model load_side(const FilePair& pair, Side side);

/// Load, match, diff, judge, fold, measure. A fault becomes a Failure in the result.
FileOutcome compare_files(const FilePair& pair, unsigned threads);

}  // namespace archdiff::compare
