#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/comment_mode.h"
#include "config/config.h"
#include "forge/ci_context.h"
#include "report/report.h"
#include "support/sides.h"

// The command line as plain data. What is empty was not given, and is left to the configuration.
namespace archdiff::cli {

enum class Format : std::uint8_t { Text, Markdown, Json, Html };

constexpr auto enum_names(Format /*unused*/) {
  return std::to_array<std::string_view>({"text", "markdown", "json", "html"});
}

struct OutputOptions {
  Format format = Format::Text;
  std::filesystem::path file;  // empty: standard output
};

struct ComparisonOptions {
  std::optional<config::Ignored> ignore;
  std::optional<std::vector<report::Gate>> fail_on;
  graph::DimSettings dims;
  std::vector<std::filesystem::path> examples;
  std::vector<std::string> targets;
  bool measure = false;
  std::filesystem::path runtime;
  std::filesystem::path witness_dir;
  unsigned threads = 1;
};

struct PostingOptions {
  bool dry_run = false;
  forge::Overrides forge;
  std::chrono::seconds api_timeout = forge::kDefaultTimeout;
  std::optional<config::CommentMode> mode;
  std::string comment_key;
  std::string comment_author;
  std::optional<std::string> accept_label;
  std::filesystem::path report_dir;
};

struct DiffOptions {
  Sides<std::filesystem::path> paths;
  std::filesystem::path config;
  ComparisonOptions comparison;
  OutputOptions output;
  std::filesystem::path report_dir;
};

struct RunOptions {
  Sides<std::string> refs;
  std::filesystem::path config;
  std::string export_command;
  std::optional<unsigned> jobs;
  std::optional<std::chrono::seconds> timeout;
  std::optional<report::Shard> shard;
  std::filesystem::path cache_dir;
  std::string cache_key;
  ComparisonOptions comparison;
  PostingOptions posting;
  OutputOptions output{.format = Format::Markdown};
};

struct CommentOptions {
  std::vector<std::filesystem::path> reports;
  std::filesystem::path config;
  std::optional<std::vector<report::Gate>> fail_on;
  PostingOptions posting;
};

struct InspectOptions {
  std::filesystem::path model;
  graph::DimSettings dims;
  std::vector<std::string> targets;
  bool ignore_weights = false;
};

struct InitOptions {};

/// The answer to --help or --version.
struct Message {
  std::string text;
};

using Command =
    std::variant<Message, DiffOptions, RunOptions, CommentOptions, InspectOptions, InitOptions>;

/// `arguments` begins with the program's name. Throws Error for a usage fault.
Command parse_command_line(std::span<const char* const> arguments);

}  // namespace archdiff::cli
