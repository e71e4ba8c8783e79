#pragma once

#include <functional>
#include <string_view>

#include "graph/model.h"

namespace archdiff::load {

/// Adds the messages that an attribute holds to the model.
struct NestedReaders {
  std::function<graph::TensorId(std::string_view message, bool is_sparse)> tensor;
  std::function<graph::GraphId(std::string_view message)> graph;
};

graph::Attribute read_attribute(std::string_view message, const NestedReaders& nested,
                                bool in_function = false);

/// Sorts by name, and refuses a name that stands twice.
void sort_attributes(std::vector<graph::Attribute>& attributes);

/// Whether this attribute of a Constant node is its value, in any spelling but a reference.
bool is_constant_value(std::string_view message);

}  // namespace archdiff::load
