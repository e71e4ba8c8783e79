#include "targets/targets.h"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "report/wording.h"
#include "support/text.h"
#include "targets/words.h"

namespace archdiff::targets {
namespace {

using report::Gate;
using report::Phrase;

constexpr std::size_t kMostCauses = 3;
constexpr std::size_t kMostClues = 48;

Groups all_of(const std::vector<Group>& groups) {
  return groups | std::views::transform([](const Group& group) { return &group; }) |
         std::ranges::to<std::vector>();
}

std::size_t copies_of(const Groups& groups) {
  return std::ranges::fold_left(groups | std::views::transform(&Group::copies), 0UZ, std::plus());
}

std::string about(std::size_t copies, std::string_view kind = "") {
  return fmt::format("about {} {}{}", with_commas(copies), kind, copies == 1 ? "copy" : "copies");
}

/// The costliest come first.
std::vector<Groups> ranked(const Groups& groups) {
  std::vector<Groups> causes = by_cause(groups);
  std::ranges::stable_sort(causes, std::greater(), [](const Groups& cause) {
    return std::pair(std::ranges::any_of(cause, &Group::is_heavy), copies_of(cause));
  });
  return causes;
}

/// Work on activations is news wherever it is, since one fallback may take the place of another.
/// Sizes, indices and masks are only if they add to the copies.
Groups new_costs(const Placement& base, const Placement& head) {
  Groups groups = all_of(head.costs);
  std::erase_if(groups, [&](const Group* group) {
    const auto count_in = [&](const Placement& placement) {
      std::optional<std::size_t> nodes;
      for (const Group& each : placement.costs) {
        if (each.cause.op == group->cause.op && (each.is_heavy || !group->is_heavy))
          nodes = nodes.value_or(0) + each.nodes.size();
      }
      return nodes;
    };
    // One more layer of a fallback that base had too is no news, but many times as many are.
    const std::optional<std::size_t> before = count_in(base);
    return (before && (count_in(head) <= 2 * *before || head.copies <= 2 * base.copies)) ||
           (head.copies <= base.copies && !(group->is_heavy && is_on_reals(group->cause.types)));
  });
  return groups;
}

/// Puts the placements of one model into words.
class Teller {
 public:
  Teller(const Table& table, const Subject& subject, std::span<const Table> tables)
      : table_(table), model_(subject.model), shapes_(subject.shapes), tables_(tables) {}

  /// "that release has no …, in `stem`".
  Phrase refusal(const Groups& groups) const {
    const Phrase place = place_phrase(groups, model_);
    return cause_phrase(groups, table_).words(place.empty() ? "" : ",").append(place);
  }

  /// "runs 52 `Conv` on the CPU, with about 104 copies: that release has no …".
  Phrase cost(const Groups& groups, const std::string& copies) const {
    const bool only_reads = groups.front()->cause.reason == Reason::HostRead;
    Phrase text =
        Phrase().words(only_reads ? "feeds " : "runs ").append(nodes_phrase(groups, model_));
    text.words(only_reads ? " through the CPU" : " on the CPU");
    if (!copies.empty()) text.words(", with " + copies);
    return text.words(": ").append(cause_phrase(groups, table_));
  }

  /// Of a placement that cannot be captured. It may have no group to blame.
  std::pair<Phrase, Groups> obstacle(const Placement& placement) const {
    const std::vector<Groups> causes =
        ranked(all_of(placement.branches.empty() ? placement.costs : placement.branches));
    if (causes.empty()) return {Phrase().words("nothing of it runs on the GPU"), {}};
    const Phrase nodes = nodes_phrase(causes.front(), model_);
    return {placement.branches.empty() ? Phrase().words("it has copies for ").append(nodes)
                                       : Phrase().words("it has control flow, ").append(nodes),
            causes.front()};
  }

  Phrase with_remedy(Phrase text, const Groups& groups) const {
    const Phrase remedy = remedy_phrase(groups, model_, shapes_, table_, tables_);
    return remedy.empty() ? text : text.words(". ").append(remedy);
  }

  report::Note note(Gate id, const Phrase& what, const Groups& groups) const {
    report::Note note{.id = id, .target = std::string(table_.name)};
    note.summary.words("On ").code(table_.name).words(", ").append(what);
    std::map<std::uint32_t, std::uint32_t> origins;
    for (const Group* group : groups) {
      if (!group->nodes.empty()) note.ops.push_back(to_string(group->cause.op));
      for (const graph::NodeId node : group->nodes) ++origins[model_.nodes[node].origin];
    }
    origins.erase(graph::kNone);
    for (const auto [origin, nodes] : origins | std::views::take(kMostClues))
      note.clues.push_back({.origin = model_.origins[origin], .nodes = nodes});
    if (!groups.empty()) note.cause = cause_phrase({groups.front()}, table_).plain();
    return note;
  }

 private:
  const Table& table_;
  const graph::Model& model_;
  const infer::Shapes& shapes_;
  std::span<const Table> tables_;
};

std::string why_refused(const Table& table, const Placement& placement) {
  return cause_phrase(by_cause(all_of(placement.refusals)).front(), table).plain();
}

bool has_own_capture_kernels(const Table& table) {
  return std::ranges::any_of(table.ops | std::views::values | std::views::join,
                             [](const OpVersion& version) { return !version.capture.empty(); });
}

Placement capturing(const Subject& subject, const Table& table, const Placement& usual) {
  return has_own_capture_kernels(table)
             ? place(subject.model, subject.shapes, table, /*captures=*/true)
             : usual;
}

void add_costs(News& news, const Teller& teller, const Placement& base, const Placement& head) {
  std::vector<Groups> causes = ranked(new_costs(base, head));
  // What only follows from work on data is no cause of its own.
  const auto is_heavy = [](const Groups& cause) {
    return std::ranges::any_of(cause, &Group::is_heavy);
  };
  if (std::ranges::any_of(causes, is_heavy)) std::erase_if(causes, std::not_fn(is_heavy));
  const std::size_t more = head.copies - std::min(head.copies, base.copies);
  for (const Groups& cause : causes | std::views::take(kMostCauses)) {
    const std::size_t own =
        causes.size() == 1 && more > 0 ? more : std::min(copies_of(cause), more);
    const std::string copies = own > 0                ? about(own, "new ")
                               : copies_of(cause) > 0 ? about(copies_of(cause))
                                                      : "";
    const Phrase what = Phrase().words("it now ").append(teller.cost(cause, copies));
    news.notes.push_back(teller.note(Gate::TargetFallback, teller.with_remedy(what, cause), cause));
  }
  Groups rest;
  std::ranges::copy(causes | std::views::drop(kMostCauses) | std::views::join,
                    std::back_inserter(rest));
  if (rest.empty()) return;
  report::Note note =
      teller.note(Gate::TargetFallback, Phrase().words("more ops now run on the CPU: "), rest);
  note.summary.append(report::listed_names(note.ops, 2 * kMostCauses));
  news.notes.push_back(std::move(note));
}

}  // namespace

News news_on(const Table& table, const Subject* base, const Subject& head,
             std::span<const Table> tables) {
  News news;
  const auto warn = [&](std::string_view what) {
    news.warnings.push_back(fmt::format("on {}, {}", table.name, what));
  };
  const Placement now = place(head.model, head.shapes, table);
  if (!now.is_whole) warn("it has too many calls to be checked whole");
  if (base == nullptr) {
    if (!now.loads()) warn("this new model does not load: " + why_refused(table, now));
    return news;
  }
  const Placement was = place(base->model, base->shapes, table);
  const Teller teller(table, head, tables);
  if (!was.loads()) {
    if (!now.loads()) warn("neither base nor head loads: " + why_refused(table, now));
    return news;
  }
  for (const Groups& cause : by_cause(all_of(now.refusals)) | std::views::take(kMostCauses)) {
    const Phrase what = Phrase().words("it no longer loads: ").append(teller.refusal(cause));
    news.notes.push_back(teller.note(Gate::TargetRefused, teller.with_remedy(what, cause), cause));
  }
  if (!now.loads() || !table.has_gpu()) return news;

  add_costs(news, teller, was, now);
  const Placement captured = capturing(head, table, now);
  if (!captured.can_capture(table) && capturing(*base, table, was).can_capture(table)) {
    const auto [why, groups] = teller.obstacle(captured);
    Phrase what = Phrase().words("it can no longer be captured as a graph: ").append(why);
    // A fallback has said what to do.
    if (!groups.empty() && (news.notes.empty() || !captured.branches.empty()))
      what = teller.with_remedy(std::move(what), groups);
    news.notes.push_back(teller.note(Gate::TargetCapture, what, groups));
  }
  return news;
}

std::vector<std::string> describe(const Table& table, const Subject& subject,
                                  std::span<const Table> tables) {
  const Placement placement = place(subject.model, subject.shapes, table);
  const Teller teller(table, subject, tables);
  std::vector<std::string> lines;
  if (!placement.is_whole) lines.emplace_back("has too many calls to be checked whole");
  for (const Groups& cause : by_cause(all_of(placement.refusals)))
    lines.push_back("does not load: " + teller.with_remedy(teller.refusal(cause), cause).plain());
  if (!placement.loads()) return lines;
  lines.emplace_back("loads");
  if (!table.has_gpu()) return lines;

  lines.back() += fmt::format(
      ", with {} on the GPU, {} on the CPU, and {}", report::counted(placement.on_gpu, "node"),
      with_commas(placement.on_cpu), placement.copies == 0 ? "no copy" : about(placement.copies));
  for (const Groups& cause : ranked(all_of(placement.costs))) {
    const std::size_t copies = copies_of(cause);
    lines.push_back(
        teller.with_remedy(teller.cost(cause, copies > 0 ? about(copies) : ""), cause).plain());
  }
  const Placement captured = capturing(subject, table, placement);
  lines.push_back(captured.can_capture(table) ? "can be captured as a graph"
                                              : "cannot be captured as a graph: " +
                                                    teller.obstacle(captured).first.plain());
  return lines;
}

}  // namespace archdiff::targets
