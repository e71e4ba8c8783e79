#pragma once

#include <concepts>
#include <optional>
#include <vector>

#include "support/sides.h"

// A struct lists its JSON fields once, in a function `describe`. The writer and the reader both
// walk that list, so the two cannot drift apart. A field is one of:
//
//   required   always written; a reader refuses an object that lacks it
//   always     always written; a reader takes the default if it is absent
//   if_set     left out where it is zero, false or empty
//   derived    written for other programs, and never read
//   member     one member of an optional struct, written if the struct is there
//   phrase     a plain string, and beside it the "spans" that tell names from words
namespace archdiff::report {

/// The writer or the reader of an object that stands for a T.
template <typename Json, typename T>
concept JsonObject = std::same_as<typename Json::Struct, T>;

template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <typename T>
concept BothSides = std::same_as<T, Sides<decltype(T::base)>>;

template <typename Json>
  requires BothSides<typename Json::Struct>
void describe(Json& json, auto& sides) {
  json.always("base", sides.base);
  json.always("head", sides.head);
}

}  // namespace archdiff::report
