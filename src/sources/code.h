#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/origin.h"
#include "report/report.h"
#include "sources/python_file.h"
#include "sources/tree.h"

namespace archdiff::sources {

using report::SourceLine;
using Lines = std::vector<SourceLine>;

/// Answers questions about one side's code. It reads a file when it is first needed.
class Code {
 public:
  struct Place {
    std::string path;
    const Definition* definition = nullptr;
  };

  Code(const Tree& tree, Side side);

  /// The tracked line that a frame of a trace stands for, if there is one.
  std::optional<SourceLine> line_of(const graph::Frame& frame);
  /// The changed lines of the statement that begins at `start`.
  Lines changes_in_statement(const SourceLine& start);
  /// The line before, if it changed.
  Lines changes_just_above(const SourceLine& line);
  /// The changed lines that define what a statement uses: its `self.conv = …`, or the body of a
  /// function that it calls. Traces keep neither.
  Lines changes_behind(const SourceLine& start);
  /// The changed lines of `__init__` in the class around a line.
  Lines changes_in_constructor(const SourceLine& line);

  /// The changed lines of a class, or else of the functions that it calls. `name` may have a
  /// package.
  Lines changes_in_class(std::string_view name);
  /// Nothing unless one class alone has the name.
  std::optional<SourceLine> class_line(std::string_view name);

  /// Those in no class.
  std::vector<Place> functions_named(std::string_view name);

  /// One that cannot be read is empty.
  const PythonFile& file(const std::string& path);
  /// Without comments and blank lines.
  Lines changes_in(const std::string& path, Range range);
  /// The first few hundred of those, outside the tests.
  const Lines& changed_lines();
  std::string_view text_of(const SourceLine& line);
  /// Null for a line that is not changed.
  const Hunk* hunk_at(const SourceLine& line) const;

 private:
  using Index = std::multimap<std::string, Place, std::less<>>;

  SourceLine at(const std::string& path, std::uint32_t line) const;
  Lines changes_in_callees(const std::string& path, Range range);
  Lines changes_in_assignments(const std::string& path, const Definition& owner,
                               std::string_view member);
  const Index& index(bool only_changed);
  std::vector<Place> classes_named(std::string_view name, bool only_changed);

  const Tree& tree_;
  Side side_;
  std::multimap<std::string, const Hunk*, std::less<>> hunks_;  // by path
  std::multimap<std::string_view, std::string_view> paths_;     // by the file's name
  std::map<std::string, PythonFile> files_;
  std::uint64_t bytes_read_ = 0;
  std::map<bool, Index> indexes_;
  std::optional<Lines> changed_lines_;
};

}  // namespace archdiff::sources
