#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace archdiff::report {

/// A line for people, which keeps our words apart from the model's names so that each format can
/// set the names as code. Neither holds markup: renderers escape both.
struct Phrase {
  struct Span {
    std::string text;
    bool is_code = false;

    auto operator<=>(const Span&) const = default;
  };
  std::vector<Span> spans;

  Phrase& words(std::string_view text) {
    if (spans.empty() || spans.back().is_code) spans.emplace_back();
    spans.back().text += text;
    return *this;
  }
  Phrase& code(std::string_view text) {
    spans.push_back({std::string(text), true});
    return *this;
  }
  auto operator<=>(const Phrase&) const = default;
};

}  // namespace archdiff::report
