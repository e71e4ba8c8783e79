#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "report/report.h"

namespace archdiff::render {

using namespace report;

/// The address of a line on the forge, safe in Markdown as it is. Empty where it has none.
using Linker = std::function<std::string(const SourceLine&)>;

struct MarkdownOptions {
  /// The caller takes off what it adds, such as a comment's marker.
  std::size_t max_bytes = 65'536;
  /// Trusted Markdown that tells where the full report is, for when something is left out.
  std::string full_report;
  Linker link;  // may be empty
};

std::string architecture_markdown(const Report& report, const MarkdownOptions& options = {});
std::string performance_markdown(const Report& report, const MarkdownOptions& options = {});
std::string terminal_text(const Report& report, bool colour);
std::string html_page(const Report& report);

}  // namespace archdiff::render
