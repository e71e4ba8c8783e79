#pragma once

#include <string>
#include <vector>

#include "findings/records.h"

namespace archdiff::findings {

/// Of a longer list of findings, the smallest get none.
inline constexpr std::size_t kMostPictures = 1'000;

/// The nodes that a finding is about.
struct Focus {
  Sides<std::vector<graph::NodeId>> nodes;
  Sides<std::string> note;  // what to write on a lone node
};

/// The node of one record, with its old and new values as the note.
Focus focus_on(const Record& record);

/// The nodes of a region that came, went or were replaced; if there are none, the rewired ones.
Focus focus_on(const Records& region);

/// The focus with its neighbours. A side without a focus shows where the other's nodes would be.
report::Picture picture_of(const Focus& focus, const Context& context);

/// A port of the model with the nodes beside it.
report::Picture picture_of_port(const Record& record, const Context& context);

/// For a few nodes. Where the dataflow leaves a choice, the op's name decides.
std::vector<graph::NodeId> in_dataflow_order(const graph::Model& model,
                                             std::vector<graph::NodeId> nodes);

}  // namespace archdiff::findings
