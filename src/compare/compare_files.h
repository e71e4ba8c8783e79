#pragma once

#include "compare/compare.h"
#include "graph/model.h"
#include "metrics/figures.h"
#include "runtime/pool.h"

namespace archdiff::compare {

/// One sub-model. A side without the file has null.
struct FilePair {
  Sides<const SubModelFile*> files;
  Sides<const ModelFiles*> sides;
  const CompareOptions* options = nullptr;
  std::string_view model;
};

struct FileOutcome {
  report::SubModel sub_model;
  metrics::SubModelFigures figures;
  std::vector<std::filesystem::path> data_files;  // of both sides
  graph::SymbolSet symbols;                       // that their inputs have
};

/// Throws Error.
graph::Model load_side(const FilePair& pair, Side side);

/// Load, match, diff, judge, fold, measure. A fault becomes a Failure in the result.
FileOutcome compare_files(const FilePair& pair, runtime::Pool& pool,
                          const std::filesystem::path& witness_dir, unsigned threads);

}  // namespace archdiff::compare
