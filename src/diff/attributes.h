#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "diff/matched_models.h"

// Graphs in attributes are compared as subgraphs, not here.
namespace archdiff::diff {

/// The attributes whose meaning differs between two nodes of the same op.
std::vector<Detail> compare_attributes(const MatchedModels& models, Ids nodes);

class Parameters {
 public:
  explicit Parameters(const MatchedModels& models);

  /// The parameters and defaults that differ between two functions.
  std::vector<Detail> compare(Ids functions) const;

 private:
  /// As in "; calls give 1, 2", for a parameter that came or went.
  std::string given_by_calls(Side side, graph::FunctionId function, const std::string& name) const;

  const MatchedModels& models_;
  Sides<std::multimap<std::pair<graph::FunctionId, std::string_view>, const graph::Attribute*>>
      given_;
};

/// The attributes that a node spells out, each on its own side. Either node may be kNone.
std::vector<Detail> list_attributes(const MatchedModels& models, Ids nodes);

}  // namespace archdiff::diff
