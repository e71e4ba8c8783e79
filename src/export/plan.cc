#include "export/plan.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "export/changed_files.h"
#include "support/error.h"
#include "workspace/history.h"

namespace archdiff::exports {
namespace {

bool is_dealt_to(report::Shard shard, std::size_t position) {
  return position % shard.count == shard.index - 1;
}

bool is_due(const config::Target& target, const Project& project, ChangedFiles& changes) {
  const std::vector<std::string>& shared = project.config().paths;
  if (target.paths.empty() && shared.empty()) return true;
  const auto any_touched = [&](const std::vector<std::string>& written) {
    return std::ranges::any_of(project.patterns(written),
                               [&](const auto& pattern) { return changes.touch(pattern); });
  };
  return any_touched(target.paths) || any_touched(shared) || any_touched(target.files) ||
         std::ranges::any_of(project.patterns(target.files),
                             [&](const auto& pattern) { return changes.touch_data_of(pattern); });
}

/// A misspelt pattern would have its model skipped for ever, so the reason points it out.
std::string skip_reason(const config::Target& target, const Project& project,
                        ChangedFiles& changes) {
  for (const auto* written : {&target.paths, &project.config().paths}) {
    for (const std::string& pattern : *written) {
      if (changes.has_match(project.patterns({pattern}).front())) continue;
      return fmt::format("none of its paths changed, and '{}' matches no file", pattern);
    }
  }
  return "none of its paths changed";
}

/// An edit of the configuration could take a model out of review, so the reviewer is told.
std::string describe_edit(const Project& project, const workspace::Repository& repository,
                          const std::string& base) {
  const std::string file = project.config_file();
  const auto old_text = workspace::file_content(repository, base, file, config::kMaxFileBytes);
  std::string note = fmt::format("The configuration {} {}, so its paths filters skipped nothing.",
                                 file, old_text ? "was changed" : "is new");
  if (!old_text) return note;

  std::vector<std::string> dropped;
  try {
    const auto& targets = project.config().targets;
    const bool names_unknown = std::ranges::contains(targets, "", &config::Target::name);
    for (const config::Target& old : config::parse_config(*old_text, file).targets) {
      if (std::ranges::contains(targets, old.name, &config::Target::name)) continue;
      dropped.push_back(old.name.empty() ? "the top-level export" : old.name);
    }
    if (dropped.empty()) return note;
    return fmt::format("{} Dropped from it{}: {}.", note,
                       names_unknown ? "s list of models" : ", and no longer compared",
                       fmt::join(dropped, ", "));
  } catch (const Error&) {
    return note + " Base's version is not valid, so dropped models cannot be named.";
  }
}

}  // namespace

Plan make_plan(const Project& project, const workspace::Repository& repository,
               const Sides<std::string>& commits, std::vector<std::string> changed,
               report::Shard shard) {
  Plan plan;
  const bool edited = std::ranges::contains(changed, project.config_file().native());
  if (edited) plan.warnings.push_back(describe_edit(project, repository, commits.base));

  ChangedFiles changes(repository, commits, std::move(changed));
  std::size_t position = 0;
  for (const config::Target& target : project.config().targets) {
    const bool ours = is_dealt_to(shard, position++);
    if (!ours && !target.name.empty()) continue;
    if (edited || is_due(target, project, changes)) {
      plan.due.push_back(&target);
    } else if (ours) {
      plan.skipped.push_back({.name = label_of(target),
                              .status = report::Status::Skipped,
                              .skip_reason = skip_reason(target, project, changes)});
    }
  }
  return plan;
}

void keep_shard(ModelsByName& models, report::Shard shard) {
  // The other shards' exports may have worked, so this one has to own its failure.
  const auto has_failed = [](const auto& model) { return model.second.head.failure.has_value(); };
  if (const Sides<ModelFiles> first = models.begin()->second;
      shard.count > 1 && std::ranges::all_of(models, has_failed)) {
    models = {{fmt::format("shard {}/{}", shard.index, shard.count), {.head = first.head}}};
    return;
  }
  std::size_t position = 0;
  for (auto model = models.begin(); model != models.end();) {
    const bool on_head = !model->second.head.files.empty() || has_failed(*model);
    model = is_dealt_to(shard, on_head ? position++ : 0) ? std::next(model) : models.erase(model);
  }
}

}  // namespace archdiff::exports
