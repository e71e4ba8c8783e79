#include "publish/publish.h"

#include <algorithm>

#include <fmt/format.h>

#include "forge/forge.h"
#include "forge/sticky_comments.h"
#include "publish/actions.h"
#include "publish/gates.h"
#include "render/render.h"
#include "report/verdict.h"
#include "support/text.h"

namespace archdiff::publish {
namespace {

using config::CommentMode;
using report::Report;

/// What failed, or is missing, is news too: silence would read as "unchanged".
bool is_quiet(const Report& report, CommentMode mode) {
  const bool is_harmless = mode == CommentMode::OnConcern && report.gates_hit.empty() &&
                           report.severity < report::Severity::Major &&
                           verdict_of(report) == results::Verdict::Same;
  const auto moved = [](const report::Model& model) {
    return model.has_notes() || hits(model, report::Gate::Regression) ||
           hits(model, report::Gate::Drift) || hits(model, report::Gate::Broken) ||
           hits(model, report::Gate::Unchecked) || model.is_flagged(metrics::Verdict::Warning);
  };
  return (report.severity == report::Severity::None || is_harmless) && !report.incomplete &&
         !report.has_unread_change() && report.warnings.empty() &&
         !side_failed(report, Side::Base) && !side_failed(report, Side::Head) &&
         std::ranges::none_of(report.models, moved);
}

/// Empty if there is none.
std::string_view reason_not_to_post(const Report& report, const Options& options,
                                    const forge::CiContext& ci) {
  if (!ci.pull_request) return "this job has no pull request";
  if (options.mode == CommentMode::Never) return "comments are turned off";
  if (report.shard && report.shard->count > 1) {
    return "this is one shard, and `archdiff comment` posts them together";
  }
  return {};
}

bool is_stale(const Report& report, const forge::CiContext& ci, const std::string& current_head) {
  const std::string& reviewed = reviewed_commit(report);  // a report of `diff` has none
  const std::string& head = reviewed.empty() ? ci.commits.pull_request_head : reviewed;
  return !current_head.empty() && !head.empty() && current_head != head &&
         current_head != report.head.sha;
}

void post(const Report& report, const Options& options, forge::Forge& forge,
          const forge::Access& access, JobResults& results) {
  forge::StickyComments comments(forge, options.comment_author);
  const bool may_create = options.mode == CommentMode::Always || !is_quiet(report, options.mode);
  const std::string& run_url = access.ci.run_url;
  const auto put = [&](std::string_view topic, auto markdown) -> std::string {
    const std::string marker = forge::marker(topic, options.comment_key);
    const render::MarkdownOptions layout{
        .max_bytes = forge::kMaxCommentBytes - marker.size(),
        .full_report =
            run_url.empty()
                ? ""
                : fmt::format("There is more in [the job's summary and artifacts](<{}>).", run_url),
        .link = options.link};
    const auto comment =
        comments.put(marker + access.log.mask(markdown(report, layout)), may_create);
    access.log.progress(comment
                            ? fmt::format("the {} comment is up to date {}", topic, comment->url)
                            : fmt::format("no {} comment: nothing calls for one", topic));
    return comment ? comment->url : "";
  };
  results.architecture_url = put("architecture", render::architecture_markdown);
  results.performance_url = put("performance", render::performance_markdown);
}

bool try_to_post(const Report& report, const Options& options, const forge::Access& access,
                 JobResults& results) {
  if (const auto reason = reason_not_to_post(report, options, access.ci); !reason.empty()) {
    access.log.progress(fmt::format("nothing posted: {}", reason));
    return true;
  }
  bool restricted = access.ci.restricted;
  try {
    const auto forge = forge::connect(access, *access.ci.pull_request);
    const forge::PullRequestState state = forge->state();
    restricted |= state.from_fork && !access.ci.privileged;  // not every CI system tells us
    if (is_stale(report, access.ci, state.head_sha) &&
        !std::ranges::contains(options.possible_tips, state.head_sha)) {
      access.log.warning(
          fmt::format("nothing posted: the report is not of the pull request's head, now {:.7}",
                      state.head_sha));
    } else {
      post(report, options, *forge, access, results);
    }
    return true;
  } catch (const Error& error) {
    if (restricted && dynamic_cast<const forge::Forbidden*>(&error) != nullptr) {
      access.log.warning(
          "nothing posted: this job's token is read-only or absent, as is usual for a fork or "
          "Dependabot. Read the report in the job summary or the log");
      return true;
    }
    access.log.error(error.what());
    return false;
  }
}

}  // namespace

const std::string& reviewed_commit(const Report& report) {
  const bool named = report.pull_request && !report.pull_request->head_sha.empty();
  return named ? report.pull_request->head_sha : report.head.sha;
}

bool post_report(const Report& report, const Options& options, const forge::CiContext& ci,
                 const Environment& environment, const Log& log) {
  JobResults results{.report_dir = options.report_dir, .link = options.link};
  const forge::Access access{ci, environment, options.api_timeout, log};
  const bool posted = options.dry_run || try_to_post(report, options, access, results);
  tell_actions(report, results, environment, log);
  return posted;
}

bool has_label(const std::string& label, const Options& options, const forge::CiContext& ci,
               const Environment& environment, const Log& log) {
  const auto is_among = [&](const std::vector<std::string>& labels) {
    return std::ranges::contains(labels, lower_case(label), lower_case);
  };
  if (label.empty()) return false;
  if (is_among(ci.labels)) return true;
  const auto number = ci.pull_request ? ci.pull_request : ci.queued_pull_request;
  if (options.dry_run || !number || ci.token.empty()) return false;
  try {
    const forge::Access access{ci, environment, options.api_timeout, log};
    const forge::PullRequestState state = forge::connect(access, *number)->state();
    if (!state.is_known()) {
      log.warning(fmt::format(
          "the label {} cannot count, because the token may not read the pull request. Let it{}",
          label, forge::is_gitea(ci.api_url) ? ", with the scope read:repository" : ""));
    }
    return is_among(state.labels);
  } catch (const Error& error) {
    log.warning(fmt::format("the labels could not be read: {}", error.what()));
    return false;
  }
}

}  // namespace archdiff::publish
