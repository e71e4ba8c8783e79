#include "export/run.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "export/commits.h"
#include "export/export.h"
#include "export/needed_files.h"
#include "export/plan.h"
#include "export/shared_files.h"
#include "export/source_tree.h"
#include "report/wording.h"
#include "sources/locate.h"
#include "support/checkout_top.h"
#include "support/error.h"
#include "workspace/checkout.h"
#include "workspace/history.h"
#include "workspace/scratch.h"
#include "workspace/tree.h"

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;
using config::Target;

void check_request(const RunRequest& request) {
  const config::Config& config = request.config;
  if (config.targets.empty()) {
    throw Error(config.file.empty() ? config::kFileName : config.file.native(),
                config.file.empty() ? "is not in this checkout" : "has no 'export' or 'models'",
                "Write one with 'archdiff init', or give a command with --export.");
  }
  bool runs_commands = false;
  for (const Target& target : config.targets) {
    runs_commands |= config.runs_command_for(target);
    if (target.has_source()) continue;
    throw Error(fmt::format("{}:{}", config.file.string(), target.line),
                fmt::format("the model '{}' has no 'export' and no 'files'", target.name),
                "Give it a command, or the paths of its committed files.");
  }
  if (runs_commands && request.ci.privileged && request.ci.from_fork) {
    throw Error(variable(request.environment, "GITHUB_EVENT_NAME"),
                "refusing to run a fork's export commands in a job that holds secrets",
                "Run on pull_request, and post with 'archdiff comment' on workflow_run.");
  }
}

workspace::Credentials credentials_of(const forge::CiContext& ci) {
  const bool gitlab = ci.service == forge::CiContext::Service::GitLab;
  // Outside a CI job the token may be meant for some other server, and git has its own.
  if (ci.commits.head.empty()) return {};
  return {ci.server_url, gitlab ? "oauth2" : "x-access-token", ci.token};
}

/// Adds the models of one target. A command that failed says nothing about which models its side
/// has, so its failure stands for each model that only the other side has.
void gather(const Target& target, Sides<Export> exports, ModelsByName& models) {
  const auto is_empty = [&](Side side) {
    return !exports[side].failure && exports[side].files.models.empty() &&
           exports[side].files.failed.empty();
  };
  if (std::ranges::all_of(kSides, is_empty)) {
    exports.head.failure = {.message = fmt::format("no model file matches {} on either side",
                                                   fmt::join(target.files, ", "))};
  }
  ModelsByName own;
  for (const Side side : kSides) {
    for (auto& [name, files] : name_files(std::move(exports[side].files), side, target.name)) {
      files.allowed_roots = exports[side].allowed_roots;
      own[name][side] = std::move(files);
    }
  }
  if (own.empty()) own.try_emplace(label_of(target));
  for (auto& [name, sides] : own) {
    for (const Side side : kSides) {
      if (sides[side].files.empty() && !sides[side].failure)
        sides[side].failure = exports[side].failure;
    }
  }
  models.merge(own);
}

/// One run, as its steps in order.
class Run {
 public:
  Run(const RunRequest& request, const fs::path& top, const fs::path& scratch, const Log& log)
      : request_(request),
        log_(log),
        project_(request.config, top),
        context_{request.environment, credentials_of(request.ci), scratch, log},
        repository_(context_, top / ".git", top),
        commits_(choose_commits(repository_, request.refs, request.ci.commits)),
        folders_{{Side::Base, scratch}, {Side::Head, scratch}},
        warnings_(commits_.warnings) {}

  RunResult finish(const Compare& compare) {
    if (commits_.head_is_working_tree) note_edits();
    log_.progress(fmt::format("comparing {:.7} with {:.7}{}", commits_.sha.base, commits_.sha.head,
                              edits_.empty() ? "" : " and its uncommitted changes"));
    const report::Shard shard = request_.shard.value_or(report::Shard{});
    const Plan plan = make_plan(project_, repository_, commits_.sha, changed_paths(), shard);
    warnings_.insert(warnings_.end(), plan.warnings.begin(), plan.warnings.end());
    for (const report::Model& model : plan.skipped) {
      log_.progress(fmt::format("skipping {}: {}", model.name, model.skip_reason));
    }

    ModelsByName models;
    if (!plan.due.empty()) {
      prepare_checkouts(plan.due);
      models = export_models(plan.due);
      if (plan.due.front()->name.empty()) keep_shard(models, shard);
    }
    report::Report report = compare(std::move(models), !request_.shard && plan.skipped.empty());
    hide_temporary_paths(report);
    locate_sources(report);
    report.models.insert(report.models.end(), plan.skipped.begin(), plan.skipped.end());
    describe_run(report);
    return {std::move(report), possible_tips()};
  }

 private:
  void note_edits() {
    const fs::path& top = repository_.top();
    std::vector<fs::path> apart{context_.scratch};
    for (const fs::path& path : project_.paths(request_.config.link)) apart.push_back(top / path);
    for (const fs::path& path : request_.own_paths) {
      std::error_code ignored;
      if (path.empty() || fs::is_other(path, ignored)) continue;  // a pipe lies in no folder
      const fs::path real = fs::weakly_canonical(fs::absolute(path));
      if (!lies_under(top, real)) apart.push_back(real);
    }
    edits_ = repository_.edits();
    std::erase_if(edits_, [&](const workspace::Edit& edit) {
      return edit.untracked && std::ranges::any_of(apart, [&](const fs::path& path) {
               return lies_under(top / edit.path, path);
             });
    });
  }

  std::vector<std::string> changed_paths() const {
    auto paths = workspace::changed_paths(repository_, commits_.sha.base, commits_.sha.head);
    for (const workspace::Edit& edit : edits_) paths.push_back(edit.path);
    return paths;
  }

  workspace::CheckedOut check_out(Side side, workspace::Lfs lfs,
                                  std::vector<workspace::Glob> needed) const {
    return workspace::check_out(
        repository_,
        {.commit = commits_.sha[side],
         .edits = side == Side::Head ? edits_ : std::vector<workspace::Edit>(),
         .lfs = lfs,
         .needed = std::move(needed)},
        folders_[side].fresh_checkout());
  }

  void prepare_checkouts(const std::vector<const Target*>& due) {
    for (const Side side : kSides) {
      log_.progress(fmt::format("{}: checking out", name_of(side)));
      auto [gaps, pointers, is_partial] =
          check_out(side, lfs_mode(request_.config, due), needed_folders(project_, due));
      fetch_lfs_files(project_, due, folders_[side].checkout(), pointers);
      lacks_code_[side] = is_partial;
      for (const auto& gap : gaps)
        warnings_.push_back(fmt::format("{} for {}.", gap, name_of(side)));
      whole_[side] = gaps.empty();
    }
    for (const workspace::Glob& pattern : project_.patterns(request_.config.from_head)) {
      for (fs::path& file :
           copy_missing(folders_.head.checkout(), folders_.base.checkout(), pattern)) {
        log_.progress(fmt::format("base: taking {} from head", file.string()));
        taken_from_head_.push_back(std::move(file));
      }
    }
    for (const fs::path& path : project_.paths(request_.config.link)) link(path);
    for (const Side side : kSides) {
      workspace::make_folder_inside(folders_[side].checkout(), project_.folder());
    }
  }

  void link(const fs::path& path) {
    const fs::path source = repository_.top() / path;
    if (path.empty() || !fs::exists(source)) {
      warnings_.push_back(
          fmt::format("'{}' is under 'link', but is not in the current checkout.", path.string()));
      return;
    }
    for (const Side side : kSides) link_untracked(repository_, folders_[side].checkout(), path);
    // A committed link is the pull request's word, and must not widen what may be read.
    const bool committed = std::ranges::any_of(repository_.tracked(*path.begin()),
                                               [&](auto& file) { return lies_under(path, file); });
    if (!committed) linked_.push_back(fs::canonical(source));
  }

  std::optional<ExportCache> cache_for(Side side) const {
    // No later run has a pull request's head, or a dirty tree, for its base.
    const bool passing = side == Side::Head && (request_.ci.pull_request || !edits_.empty());
    if (request_.cache_dir.empty() || passing || !whole_[side]) return std::nullopt;
    ExportSource source{commits_.sha[side], folders_[side].checkout(), {}, request_.cache_key};
    if (side == Side::Base) source.from_head = taken_from_head_;
    return ExportCache(request_.cache_dir, project_, source, log_);
  }

  ModelsByName export_models(const std::vector<const Target*>& targets) {
    const workspace::CommandSettings commands{
        .environment = forge::without_forge_secrets(request_.environment),
        .folder = project_.folder(),
        .python_path = project_.paths(request_.config.python_path),
        .timeout = request_.config.timeout};
    Sides<std::vector<Export>> exports;
    for (const Side side : kSides) {
      if (runs_commands(request_.config, targets))
        folders_[side].serve_own_packages(repository_.top());
      exports[side] = export_side(
          {project_, folders_[side], commands, linked_, cache_for(side), log_}, targets);
    }
    ModelsByName models;
    for (std::size_t i = 0; i < targets.size(); ++i) {
      for (report::UnreadFile& file :
           unread_files({exports.base[i].files.unreadable, exports.head[i].files.unreadable})) {
        file.path = fs::path(targets[i]->name) / file.path;
        unread_.push_back(std::move(file));
      }
      if (!linked_.empty()) check_shared_files(exports.base[i], exports.head[i]);
      gather(*targets[i], {std::move(exports.base[i]), std::move(exports.head[i])}, models);
    }
    return models;
  }

  void check_shared_files(const Export& base, Export& head) {
    std::vector<std::string> names;
    for (const SharedFile& file : shared_files({&base, &head}, start_)) {
      names.push_back(file.name);
      if (!file.was_written) continue;
      head = {.failure = report::Failure{
                  .message = fmt::format("{} was written through 'link', so both sides have the "
                                         "same file and cannot be compared. "
                                         "Let the export write to $ARCHDIFF_OUT",
                                         file.name)}};
      return;
    }
    if (!names.empty())
      warnings_.push_back(
          fmt::format("Both sides have the same file through 'link', so no change can show in {}.",
                      report::listed_names(names, 4).plain()));
  }

  void hide_temporary_paths(report::Report& report) const {
    const auto hide = [&](std::string& text) {
      for (const Side side : kSides) text = folders_[side].presentable(std::move(text), log_);
    };
    const auto hide_in_note = [&](report::Note& note) {
      for (report::Phrase::Span& span : note.summary.spans) hide(span.text);
      std::ranges::for_each(note.lines, hide);
    };
    for (report::Model& model : report.models) {
      std::ranges::for_each(model.notes, hide_in_note);
      for (report::SubModel& sub_model : model.sub_models) {
        std::ranges::for_each(sub_model.notes, hide_in_note);
        for (report::Failure& failure : sub_model.failures) hide(failure.message);
        std::ranges::for_each(sub_model.warnings, hide);
        std::ranges::for_each(sub_model.weight_warnings, hide);
      }
    }
  }

  /// The report is worth having without them.
  void locate_sources(report::Report& report) const {
    if (!sources::has_findings(report)) return;
    try {
      for (const Side side : kSides) {
        if (lacks_code_[side])
          check_out(side, workspace::Lfs::OnRequest,
                    {workspace::Glob("**/*.py"), workspace::Glob("**/*.json"),
                     workspace::Glob("**/*.y*ml")});
      }
      sources::locate(report, source_tree(repository_, commits_.sha,
                                          {folders_.base.checkout(), folders_.head.checkout()},
                                          changed_paths()));
    } catch (const std::runtime_error& error) {
      log_.warning(fmt::format("no source lines: {}", error.what()));
    }
  }

  std::vector<std::string> possible_tips() const {
    if (!request_.ci.pull_request || !request_.ci.commits.pull_request_head.empty()) return {};
    auto parents = workspace::parents(repository_, commits_.sha.head);
    if (parents.size() != 2) parents.clear();
    return parents;
  }

  void describe_run(report::Report& report) const {
    report.base.sha = commits_.sha.base;
    report.head = {.sha = commits_.sha.head, .uncommitted = !edits_.empty()};
    report.shard = request_.shard;
    report.unread_files = unread_;
    if (const auto number = request_.ci.pull_request) {
      const std::string& tip = request_.ci.commits.pull_request_head;
      const bool known = commits_.head_is_the_events && !tip.empty();
      report.pull_request = {*number, known ? tip : commits_.sha.head};
    }
    for (const std::string& warning : warnings_) log_.warning(warning);
    report.warnings.insert(report.warnings.begin(), warnings_.begin(), warnings_.end());
  }

  const RunRequest& request_;
  const Log& log_;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  Project project_;
  workspace::GitContext context_;
  workspace::Repository repository_;
  Commits commits_;
  Sides<workspace::SideFolder> folders_;
  std::vector<std::string> warnings_;
  std::vector<report::UnreadFile> unread_;
  std::vector<workspace::Edit> edits_;
  Sides<bool> whole_;       // the checkout has all its submodules
  Sides<bool> lacks_code_;  // it has only the folders of committed models
  std::vector<fs::path> taken_from_head_;
  std::vector<fs::path> linked_;
};

}  // namespace

RunResult export_commits(const RunRequest& request, const Compare& compare, const Log& log) {
  const auto top = checkout_top(fs::current_path());
  if (!top) {
    throw Error(fs::current_path().string(), "is not in a git repository",
                "Run this in a checkout, or compare files with 'archdiff diff'.");
  }
  check_request(request);
  const std::string temporary = variable(request.environment, "TMPDIR");
  const workspace::Scratch scratch(temporary.empty() ? "/tmp" : temporary);
  try {
    return Run(request, *top, scratch.path(), log).finish(compare);
  } catch (const fs::filesystem_error& error) {
    throw Error(error.path1().string(), error.code().message(),
                "Check its permissions, and the free space in TMPDIR.");
  }
}

}  // namespace archdiff::exports
