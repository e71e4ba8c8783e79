#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sources/tree.h"

namespace archdiff::sources {

/// A class or a function.
struct Definition {
  std::string name;
  bool is_class = false;
  Range lines;
};

/// As much of a Python file as indentation and brackets tell.
class PythonFile {
 public:
  explicit PythonFile(std::string_view text);

  /// Without its indentation. Empty outside the file.
  std::string_view line(std::uint32_t number) const;
  /// The one line with this text, or 0.
  std::uint32_t only_line(std::string_view text) const;
  /// From a line to where its brackets close.
  Range statement(std::uint32_t first) const;

  /// In the order of their first lines.
  const std::vector<Definition>& definitions() const { return definitions_; }
  /// The innermost. May be null.
  const Definition* class_around(std::uint32_t number) const { return around(number, true); }
  const Definition* function_around(std::uint32_t number) const { return around(number, false); }

 private:
  const Definition* around(std::uint32_t number, bool is_class) const;

  std::vector<std::string> lines_;
  std::vector<Definition> definitions_;
};

/// A name in a line of code.
struct Name {
  /// What stands before its dot.
  enum class Owner : std::uint8_t { None, Self, Other };

  std::string_view text;
  Owner owner = Owner::None;

  auto operator<=>(const Name&) const = default;
  bool is_called(std::string_view line) const {
    return line.substr(text.end() - line.begin()).starts_with('(');
  }
};

/// A word in quotes is a key of something, and so has another owner. Not the name of a `def`.
std::vector<Name> names_in(std::string_view code);

}  // namespace archdiff::sources
