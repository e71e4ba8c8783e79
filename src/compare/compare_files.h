#pragma once

#include "compare/compare.h"
#include "graph/model.h"
#include "metrics/figures.h"
#include "notes/fit.h"
#include "runtime/pool.h"

namespace archdiff::compare {

/// One sub-model. A side without the file has null.
struct FilePair {
  Sides<const SubModelFile*> files;
  Sides<const ModelFiles*> sides;
  const CompareOptions* options = nullptr;
  std::string_view model;
};

struct Misfit {
  std::optional<std::string> reason;  // nothing if it fits
  std::size_t inputs = 0;             // that it has arrays for
};
using Misfits = std::map<const examples::Example*, Misfit>;

struct FileOutcome {
  report::SubModel sub_model;
  metrics::SubModelFigures figures;
  /// Of both sides: data files and examples, which are compared as what they hold.
  std::vector<std::filesystem::path> read_files;
  graph::SymbolSet symbols;  // that their inputs have
  Sides<std::optional<notes::Interface>> interfaces;
  Misfits misfits;  // of the examples that it was offered
};

/// Throws Error.
graph::Model load_side(const FilePair& pair, Side side);

/// Load, match, diff, judge, fold, measure. A fault becomes a Failure in the result.
FileOutcome compare_files(const FilePair& pair, runtime::Pool& pool,
                          const std::filesystem::path& witness_dir, unsigned threads);

}  // namespace archdiff::compare
