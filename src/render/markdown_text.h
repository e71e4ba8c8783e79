#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "render/outline.h"
#include "render/render.h"
#include "report/phrase.h"
#include "report/report.h"

// Untrusted text as GitHub's and GitLab's Markdown that shows it and does nothing else.
namespace archdiff::render::markdown {

/// One line of bounded length. It may follow a list marker, but must not begin a line.
std::string text(const Phrase& phrase);

/// The same for a cell of a table.
std::string cell(const Phrase& phrase);

/// A line's text, and its source lines as links where they have addresses.
std::string text(const Line& line, const Linker& link);

/// For under a list item: a fenced block with lines that went or came.
std::string diff_block(std::span<const std::string> lines);

/// For under a list item: a fenced block with the last `max_lines` of `log`.
std::string log_block(std::string_view log, std::size_t max_lines);

/// A fenced Mermaid diagram.
std::string mermaid_block(const Picture& picture);

/// A block that is folded until it is clicked. `summary` is trusted HTML.
std::string details(std::string_view summary, std::string_view body);

}  // namespace archdiff::render::markdown
