#include "publish/merge.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/json.h"
#include "support/checked.h"
#include "support/error.h"
#include "support/file.h"

namespace archdiff::publish {
namespace {

namespace fs = std::filesystem;
using report::Report;

constexpr std::size_t kMaxReports = 1'024;
constexpr std::uint64_t kMaxTotalMiB = 256;
constexpr std::size_t kMaxShardsNamed = 10;

struct Part {
  fs::path file;
  Report report;
};

std::vector<fs::path> reports_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().filename() == "report.json") files.push_back(entry.path());
  }
  if (files.empty()) {
    throw Error(folder.string(), "holds no report.json",
                "Give the folder that `archdiff run --report-dir` wrote.");
  }
  return files;
}

std::set<fs::path> list_files(const std::vector<fs::path>& paths) {
  std::set<fs::path> files;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    const auto found = fs::is_directory(path, ignored) ? reports_under(path) : std::vector{path};
    files.insert(found.begin(), found.end());
  }
  std::uint64_t bytes = 0;
  for (const fs::path& file : files) {
    bytes = saturating_add(bytes, InputFile(file).size());
    if (files.size() > kMaxReports || bytes > kMaxTotalMiB << 20U) {
      throw Error(file.string(),
                  fmt::format("the reports pass the limit of {} files and {} MiB in all",
                              kMaxReports, kMaxTotalMiB),
                  "Post them in groups, each with its own --comment-key.");
    }
  }
  return files;
}

/// Without exact copies, which a job that was run twice leaves, and in the order of the shards.
std::vector<Part> read_parts(const std::set<fs::path>& files) {
  std::vector<Part> parts;
  std::set<std::string> seen;
  for (const fs::path& file : files) {
    Report part = report::read_report(file);
    if (files.size() == 1 || seen.insert(report::to_json(part)).second) {
      parts.push_back({file, std::move(part)});
    }
  }
  std::ranges::stable_sort(parts, {}, [](const Part& part) {
    return part.report.shard.value_or(report::Shard()).index;
  });
  return parts;
}

void check_same_commits(const Part& first, const Part& other) {
  const auto commits = [](const Report& report) {
    return std::tuple(report.base.sha, report.head.sha,
                      report.pull_request.value_or(report::PullRequest()).head_sha);
  };
  if (commits(first.report) == commits(other.report)) return;
  throw Error(other.file.string(),
              fmt::format("is of different commits ({:.7} → {:.7}) than {} ({:.7} → {:.7})",
                          other.report.base.sha, other.report.head.sha, first.file.string(),
                          first.report.base.sha, first.report.head.sha),
              "Give only the reports of one run.");
}

/// Says which shards are missing. Empty if none is.
std::string missing_shards(const std::vector<Part>& parts) {
  std::set<unsigned> present;
  unsigned count = 0;
  for (const auto& [file, part] : parts) {
    if (!part.shard) continue;
    const auto [index, of] = *part.shard;
    if (count == 0) count = of;
    if (of != count || index < 1 || index > of || !present.insert(index).second) {
      throw Error(file.string(),
                  fmt::format("shard {}/{} does not fit with the other reports", index, of),
                  "Give each shard of one run once.");
    }
  }
  if (present.size() == count) return {};
  std::vector<std::string> missing;
  for (unsigned index = 1; index <= count && missing.size() <= kMaxShardsNamed; ++index) {
    if (!present.contains(index)) missing.push_back(fmt::format("{}/{}", index, count));
  }
  if (missing.size() > kMaxShardsNamed) missing.back() = "…";
  return missing.size() == 1
             ? fmt::format("Shard {} is missing, so its models were not compared.", missing.front())
             : fmt::format("Shards {} are missing, so their models were not compared.",
                           fmt::join(missing, ", "));
}

template <typename T>
void add_new(std::vector<T>& all, const std::vector<T>& more) {
  const std::set<T> known(all.begin(), all.end());
  std::ranges::copy_if(more, std::back_inserter(all),
                       [&](const T& item) { return !known.contains(item); });
}

void absorb(Report& merged, Report part) {
  // A label passes the whole only if it passed each part that needed it.
  if (!part.gates_hit.empty() && (merged.gates_hit.empty() || part.accepted_by.empty())) {
    merged.accepted_by = part.accepted_by;
  }
  merged.severity = std::max(merged.severity, part.severity);
  merged.incomplete = merged.incomplete || part.incomplete;
  add_new(merged.gates_hit, part.gates_hit);
  add_new(merged.ignored, part.ignored);
  add_new(merged.warnings, part.warnings);
  add_new(merged.unread_files, part.unread_files);
  std::ranges::move(part.models, std::back_inserter(merged.models));
}

}  // namespace

Report merge_reports(const std::vector<fs::path>& paths) {
  std::vector<Part> parts = read_parts(list_files(paths));
  for (const Part& part : parts) check_same_commits(parts.front(), part);
  const std::string missing = missing_shards(parts);

  const Report& first = parts.front().report;
  Report merged{.base = first.base, .head = first.head, .pull_request = first.pull_request};
  if (!missing.empty()) {
    merged.incomplete = true;
    merged.warnings.push_back(missing);
  }
  for (Part& part : parts) absorb(merged, std::move(part.report));
  if (parts.size() > 1) std::ranges::stable_sort(merged.models, {}, &report::Model::name);
  std::ranges::sort(merged.gates_hit);
  return merged;
}

}  // namespace archdiff::publish
