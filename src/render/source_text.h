#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "render/outline.h"

namespace archdiff::render {

/// A source line, after words that claim no more of it than is known.
struct Pointer {
  std::string_view words;  // "changed in", "at", ...
  const SourceLine* source = nullptr;

  /// "lm/attention.py:34".
  std::string label() const;
  /// ": `x = x - y`", or empty.
  Phrase quote() const;
};

/// The likeliest line behind a finding. If the pull request did not touch it, also one that it did.
std::vector<Pointer> pointers_of(const Line& line);

}  // namespace archdiff::render
