#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "report/report.h"

namespace archdiff::report {

struct MarkdownOptions {
  /// The caller takes off what it adds, such as a comment's marker.
  std::size_t max_bytes = 65'536;
  /// Trusted Markdown that tells where the full report is, for when something is left out.
  std::string full_report;
};

std::string architecture_markdown(const Report& report, const MarkdownOptions& options = {});
std::string performance_markdown(const Report& report, const MarkdownOptions& options = {});
std::string terminal_text(const Report& report, bool colour);
std::string html_page(const Report& report);
std::string to_json(const Report& report);

/// Reads what to_json() wrote, in this or any earlier release, as untrusted data. Throws Error.
Report parse_report(std::string_view json, std::string_view source_name);
Report read_report(const std::filesystem::path& path);

}  // namespace archdiff::report
