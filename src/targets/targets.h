#pragma once

#include <span>
#include <string>
#include <vector>

#include "infer/shapes.h"
#include "report/report.h"
#include "support/sides.h"
#include "targets/table.h"

// Whether a model loads, and stays on the GPU, where the user deploys it. Nothing is run.
namespace archdiff::targets {

struct Subject {
  const graph::Model& model;
  const infer::Shapes& shapes;  // at any sizes
};

struct News {
  std::vector<report::Note> notes;
  std::vector<std::string> warnings;
};

/// What head costs on one of `tables` that base did not. A new model has no base, and gets only
/// warnings.
News news_on(const Table& table, const Subject* base, const Subject& head,
             std::span<const Table> tables);

/// All that there is to say of one model, a line for each thing.
std::vector<std::string> describe(const Table& table, const Subject& subject,
                                  std::span<const Table> tables);

}  // namespace archdiff::targets
