#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Dotted names, as modules, weights and ports have them.
namespace archdiff::findings {

/// Patterns that stand for exactly `names`, such as "layers.{0-6,8}.{key,value}"; widest first.
std::vector<std::string> patterns_of(std::vector<std::string> names);

/// The first few of those patterns on one line.
std::string fold_names(std::vector<std::string> names);

/// "3", "{0-6,8}".
std::string fold_numbers(std::vector<std::uint64_t> numbers);

/// "layer1.0.conv" gives "layer*.*.conv".
std::string mask_numbers(std::string_view name);

/// The lengths of the prefixes of `module` that end in a number: its layer, and layers within that.
std::vector<std::size_t> layer_ends(std::string_view module);

/// "encoder.layer.3.output" gives "encoder.layer.3". Empty outside any layer.
std::string_view layer_of(std::string_view module);

/// The innermost module that holds both.
std::string_view common_module(std::string_view first, std::string_view second);

}  // namespace archdiff::findings
