#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Many dotted names in a few words.
namespace archdiff::findings {

/// Patterns that stand for exactly `names`, such as "layers.{0-6,8}.{key,value}"; widest first.
std::vector<std::string> patterns_of(std::vector<std::string> names);

/// The first few of those patterns on one line.
std::string fold_names(std::vector<std::string> names);

/// "3", "{0-6,8}".
std::string fold_numbers(std::vector<std::uint64_t> numbers);

}  // namespace archdiff::findings
