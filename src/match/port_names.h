#pragma once

#include <string_view>
#include <unordered_set>

#include "graph/model.h"

namespace archdiff::match {

/// How the ports of the two main graphs are paired before anything else is.
struct PortNames {
  struct List {
    bool by_position = false;
    std::unordered_set<std::string_view> anchors;  // else by these names, which both sides have
  };
  List inputs;
  List outputs;
};

/// A layer added amid others shifts the numbers in ports such as `past_key_values.3.key` as it does
/// in inner names. Where weights can tell the layers apart, those ports are no anchors.
PortNames read_port_names(const graph::Model& base, const graph::Model& head, bool ignore_names,
                          bool by_values);

}  // namespace archdiff::match
