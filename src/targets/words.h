#pragma once

#include <span>

#include "report/phrase.h"
#include "targets/placement.h"

// Each takes groups whose causes differ only in the op.
namespace archdiff::targets {

using Groups = std::vector<const Group*>;

/// Splits them so.
std::vector<Groups> by_cause(const Groups& groups);

/// " in `stem`". May be empty.
report::Phrase place_phrase(const Groups& groups, const graph::Model& model);

/// "52 `Conv` and `MaxPool` in `stem`".
report::Phrase nodes_phrase(const Groups& groups, const graph::Model& model);

/// "that release has no `Conv` kernel for opset 22".
report::Phrase cause_phrase(const Groups& groups, const Table& table);

/// "Export at opset 21, or deploy `cuda@1.30`", as far as `tables` bear it out. May be empty.
report::Phrase remedy_phrase(const Groups& groups, const graph::Model& model,
                             const infer::Shapes& shapes, const Table& table,
                             std::span<const Table> tables);

}  // namespace archdiff::targets
