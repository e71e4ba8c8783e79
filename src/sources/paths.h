#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

// Paths of Python files, as traces and git spell them: with forward slashes.
namespace archdiff::sources {

std::string_view file_name(std::string_view path);

/// How many names two paths have in common at their ends.
std::size_t shared_names(std::string_view one, std::string_view other);

/// What follows "site-packages/" in a path. Empty for one that lies elsewhere.
std::string_view installed_part(std::string_view path);

/// "lm/attention.py" for the class "lm.attention.Attention". Empty if the name has no package.
std::string file_of_class(std::string_view name);

/// Whether `end` is the last names of `path`, or all of them.
bool ends_with_path(std::string_view path, std::string_view end);

bool belongs_to_tests(const std::filesystem::path& file);

/// Python, or a model's configuration.
bool is_source(const std::filesystem::path& file);

}  // namespace archdiff::sources
