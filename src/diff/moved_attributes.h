#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diff/matched_models.h"

namespace archdiff::diff {

/// A setting that is an attribute in one side's opset and an input in the other's, as the `axes` of
/// ReduceMean are before and since opset 18.
struct MovedAttribute {
  std::string name;
  std::size_t slot = 0;
  std::optional<Detail> change;  // of its value
};

/// For two nodes of the same op.
std::vector<MovedAttribute> moved_attributes(const MatchedModels& models, Ids nodes);

}  // namespace archdiff::diff
