#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "diff/matched_models.h"

namespace archdiff::diff {

/// The versions that bind the ops in use. An import that no node uses is no change.
class OpsetComparison {
 public:
  explicit OpsetComparison(const MatchedModels& models);

  /// The IR version, and each domain that both sides use.
  std::vector<Change> of_model() const;
  /// Only where a function's imports moved otherwise than the model's.
  std::vector<Change> of_function(Ids functions) const;

 private:
  /// Domain to op to the version of its definition.
  using OpsInUse = std::map<std::string, std::map<std::string, std::int64_t>>;

  const MatchedModels& models_;
  Sides<OpsInUse> of_model_;
  Sides<std::vector<OpsInUse>> of_functions_;
};

}  // namespace archdiff::diff
