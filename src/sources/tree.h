#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/sides.h"

namespace archdiff::sources {

/// Lines of a file, which count from 1.
struct Range {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  bool contains(std::uint32_t line) const { return line >= first && line - first < count; }
};

/// Lines of base that gave way to lines of head. A side that lacks the file has no path.
struct Hunk {
  Sides<std::string> path;
  Sides<Range> lines;
};

/// The source files that git tracks on each side, and what the pull request did to them.
struct Tree {
  Sides<std::filesystem::path> folders;
  Sides<std::set<std::string>> files;
  std::vector<Hunk> hunks;

  /// Nothing for a file that is not tracked, is a link or behind one, or is too large for code.
  std::optional<std::string> read(Side side, const std::string& path) const;
};

}  // namespace archdiff::sources
