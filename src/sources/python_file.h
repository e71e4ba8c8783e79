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
  const Definition* class_around(std::uint32_t number) const;

 private:
  std::vector<std::string> lines_;
  std::vector<Definition> definitions_;
};

/// A name in a line of code.
struct Mention {
  std::string_view name;
  bool is_member = false;  // it follows "self."
};

/// The members of `self` that a line names, and the plain functions that it calls.
std::vector<Mention> mentions_in(std::string_view code);

}  // namespace archdiff::sources
