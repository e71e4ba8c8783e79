#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sources/code.h"

namespace archdiff::sources {

/// What the pull request's diff tells by itself. Tests, comments and blank lines do not count.
class Hunks {
 public:
  Hunks(const Tree& tree, Sides<Code*> code);

  /// Of the one hunk that turns the old value of a summary such as "epsilon 1e-05 → 1e-06" into the
  /// new one.
  std::optional<SourceLine> line_with_values(std::string_view summary) const;

  /// Of the one hunk that there is.
  std::optional<SourceLine> only_line() const;

 private:
  Sides<Code*> code_;
  std::vector<Sides<Lines>> hunks_;
};

}  // namespace archdiff::sources
