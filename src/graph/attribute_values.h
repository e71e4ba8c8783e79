#pragma once

#include <string>

#include "graph/model.h"
#include "support/hash.h"

namespace archdiff::graph {

/// By bits, for attributes of two models or of one. Graphs are not looked into, and a tensor
/// without data counts by its type and shape.
bool same_value(const Model& first_model, const Attribute& first, const Model& second_model,
                const Attribute& second);

/// Attributes with the same value agree in it.
Hash hash_value(const Model& model, const Attribute& attribute);

/// The same, but of all the values of its tensors too.
Hash digest(const Model& model, const Attribute& attribute);

/// "0.5", "[1, 1]", "\"NOTSET\"", "@alpha". A long list is summarised.
std::string format_value(const Model& model, const Attribute& attribute);

/// Of a list attribute; 1 for any other.
std::size_t length_of(const Attribute& attribute);

/// Enough to tell that two sets of fields from a newer ONNX differ.
std::string format_unknown_fields(std::string_view bytes);

}  // namespace archdiff::graph
