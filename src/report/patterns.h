#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/model.h"
#include "report/phrase.h"

// Many dotted names in a few words.
namespace archdiff::report {

/// Patterns that stand for exactly `names`, such as "layers.{0-6,8}.{key,value}"; widest first.
std::vector<std::string> patterns_of(std::vector<std::string> names);

/// The first few of those patterns on one line.
std::string fold_names(std::vector<std::string> names);

/// "3", "{0-6,8}".
std::string fold_numbers(std::vector<std::uint64_t> numbers);

/// " in `blocks.{0-3}.drop`", or nothing if the nodes name no module.
Phrase place_phrase(const graph::Model& model, const std::vector<graph::NodeId>& nodes);

}  // namespace archdiff::report
