#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "support/environment.h"

// The small pieces of text that variables and headers are made of.
namespace archdiff::forge {

/// The first of these variables that has a value, without the newline that secrets often end in.
std::string first_set(const Environment& environment,
                      std::initializer_list<std::string_view> names);

std::optional<std::int64_t> parse_integer(std::string_view text);

/// Hosts, header names, logins and labels all compare without regard to ASCII case.
std::string lower_case(std::string_view text);

std::string base64(std::string_view bytes);

}  // namespace archdiff::forge
