#pragma once

#include <optional>
#include <vector>

#include "diff/matched_models.h"
#include "diff/symbols.h"
#include "diff/tensors.h"
#include "diff/wiring.h"

namespace archdiff::diff {

class Ports {
 public:
  Ports(const MatchedModels& models, Wiring& wiring, TensorPairs& tensors)
      : models_(models), wiring_(wiring), tensors_(tensors) {}

  /// One interface_change for each port of two graphs that differs, and one changed_connectivity
  /// for each output that gives another value. The main graphs come first.
  std::vector<Change> compare(Ids graphs);

 private:
  const MatchedModels& models_;
  Wiring& wiring_;
  TensorPairs& tensors_;
  std::optional<SymbolRenaming> main_renaming_;  // subgraphs share the main graph's symbols
};

}  // namespace archdiff::diff
