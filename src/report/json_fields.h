#pragma once

#include <concepts>
#include <type_traits>

// A struct gets its JSON form from one function, which serves both writing and reading, so the two
// cannot drift apart:
//
//   void describe(JsonObject<Port> auto& json, auto& port) {
//     json.always("name", port.name);   // written in any case; a reader takes the default if absent
//     json.if_set("type", port.type);   // left out where it is zero, false or empty
//     json.required("kind", port.kind); // a reader refuses an object that lacks it
//   }
//
// A field may be a bool, a number, a string, an enum with names, a Side, a Phrase, another described
// struct, or a std::optional, std::vector, std::map from strings, or Sides of these.
namespace archdiff::report {

template <typename Json, typename T>
concept JsonObject = std::same_as<typename Json::Struct, T>;

}  // namespace archdiff::report
