#include "export/export.h"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/error.h"
#include "support/parallel.h"
#include "support/text.h"

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;
using config::Target;

/// The time of each file's last write, to notice when one export overwrites another's model.
std::vector<fs::file_time_type> write_times(const Export& result) {
  std::vector<fs::file_time_type> times;
  times.reserve(result.files.models.size());
  std::error_code ignored;
  for (const FoundFile& file : result.files.models)
    times.push_back(fs::last_write_time(file.path, ignored));
  return times;
}

class Exporter {
 public:
  explicit Exporter(const ExportRequest& request)
      : request_(request), side_(request.folder.side()) {}

  std::optional<Export> from_cache(const Target& target) const {
    if (side_ != Side::Base || !request_.cache) return std::nullopt;
    const auto entry = request_.cache->find(target);
    if (!entry) return std::nullopt;
    say(fmt::format("{} is in the cache", label_of(target)));
    return Export{.files = files_in(*entry, target),
                  .allowed_roots = {entry->out, entry->checkout}};
  }

  std::optional<report::Failure> set_up() const {
    const std::string& command = request_.project.config().setup;
    if (command.empty()) return std::nullopt;
    say("running setup");
    const auto outcome = run(command, /*exports=*/false, "", request_.folder.output(0));
    if (outcome.failure.empty()) return std::nullopt;
    return fail("setup " + outcome.failure, outcome.log);
  }

  Export produce(const Target& target, const ExportFolders& folders) const {
    const bool runs = !target.export_command.empty();
    const std::string what = target.name.empty() ? "the export" : "the export of " + target.name;
    workspace::CommandOutcome outcome;
    if (runs) {
      say("exporting " + label_of(target));
      const auto start = std::chrono::steady_clock::now();
      outcome = run(target.export_command, /*exports=*/true, target.name, folders.out);
      if (!outcome.failure.empty())
        return salvage(target, folders, fail(what + " " + outcome.failure, outcome.log));
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      say(fmt::format("exported {} in {:.1f} s", label_of(target), time.count()));
    }

    Export result = collect(target, folders, outcome.log);
    if (runs && !result.failure && result.files.models.empty() && result.files.failed.empty()) {
      const std::string place = target.files.empty()
                                    ? "under $ARCHDIFF_OUT"
                                    : fmt::format("at {}", fmt::join(target.files, ", "));
      result.failure = fail(fmt::format("{} wrote no model {}", what, place), outcome.log);
    }
    return result;
  }

  report::Failure fail(std::string message, const std::string& log) const {
    say(log.empty() ? message : message + ". Its log ends:");
    if (!log.empty()) {
      for (const std::string_view line : split(log, '\n')) say(fmt::format("| {}", line));
    }
    return {.side = side_, .message = std::move(message), .log = log};
  }

 private:
  Export collect(const Target& target, const ExportFolders& folders, const std::string& log) const {
    Export result{.allowed_roots = request_.linked};
    result.allowed_roots.insert(result.allowed_roots.end(), {folders.out, folders.checkout});
    try {
      result.files = files_in(folders, target);
    } catch (const Error& error) {
      return {.failure = fail(request_.folder.presentable(error.what(), request_.log), log)};
    }
    for (FailedExport& failed : result.files.failed)
      failed.log = request_.folder.presentable(std::move(failed.log), request_.log);
    return result;
  }

  /// A command that tells which of its models failed may well exit with an error for them.
  Export salvage(const Target& target, const ExportFolders& folders,
                 report::Failure failure) const {
    Export result =
        target.name.empty() && target.files.empty() ? collect(target, folders, "") : Export();
    if (result.files.failed.empty()) result = {};
    result.failure = std::move(failure);
    return result;
  }

  void say(std::string_view message) const {
    request_.log.progress(fmt::format("{}: {}", name_of(side_), message));
  }

  workspace::CommandOutcome run(const std::string& command, bool exports, const std::string& model,
                                const fs::path& out) const {
    return request_.folder.run(command, exports, model, out, request_.commands, request_.log);
  }

  FoundFiles files_in(const ExportFolders& folders, const Target& target) const {
    FoundFiles files;
    if (fs::exists(folders.out)) files = find_in_folder(folders.out, "$ARCHDIFF_OUT");
    if (fs::exists(folders.checkout)) {
      FoundFiles more = find_matching(folders.checkout, request_.project.patterns(target.files));
      std::ranges::move(more.models, std::back_inserter(files.models));
      std::ranges::move(more.unreadable, std::back_inserter(files.unreadable));
      // What is committed beside a model stands in the pull request's own diff.
      if (!target.export_command.empty())
        std::ranges::move(more.others, std::back_inserter(files.others));
    }
    return files;
  }

  const ExportRequest& request_;
  Side side_;
};

}  // namespace

std::vector<Export> export_side(const ExportRequest& request,
                                const std::vector<const Target*>& targets) {
  const Exporter exporter(request);
  std::vector<Export> results(targets.size());
  std::vector<std::size_t> pending;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (auto cached = exporter.from_cache(*targets[i])) {
      results[i] = std::move(*cached);
    } else {
      pending.push_back(i);
    }
  }
  if (pending.empty()) return results;

  const auto folders_of = [&](std::size_t i) {
    return ExportFolders{request.folder.output(i + 1), request.folder.checkout()};
  };
  // Files without a command are looked up last, since another model's command may write them.
  const auto without_command = std::ranges::stable_partition(
      pending, [&](std::size_t i) { return !targets[i]->export_command.empty(); });

  if (const auto failure = exporter.set_up()) {
    for (const std::size_t i : pending) results[i].failure = failure;
    // Committed files can still be compared, if another model is there to report the failure.
    if (without_command.size() == pending.size()) return results;
    for (const std::size_t i : without_command) {
      Export committed = exporter.produce(*targets[i], folders_of(i));
      if (!committed.files.models.empty()) results[i] = std::move(committed);
    }
    return results;
  }

  std::vector<std::vector<fs::file_time_type>> written(targets.size());
  const auto produce = [&](std::size_t i) {
    results[i] = exporter.produce(*targets[i], folders_of(i));
    written[i] = write_times(results[i]);
  };
  parallel_for(pending.size() - without_command.size(), request.project.config().jobs,
               [&](std::size_t task) { produce(pending[task]); });
  std::ranges::for_each(without_command, produce);

  for (const std::size_t i : pending) {
    if (written[i] != write_times(results[i])) {
      results[i] = {.failure = exporter.fail(
                        fmt::format("another export overwrote the files of {}. Let each write to "
                                    "$ARCHDIFF_OUT",
                                    label_of(*targets[i])),
                        "")};
    } else if (request.cache && !results[i].failure && results[i].files.failed.empty()) {
      request.cache->store(*targets[i], folders_of(i), results[i].files, results[i].allowed_roots);
    }
  }
  return results;
}

}  // namespace archdiff::exports
