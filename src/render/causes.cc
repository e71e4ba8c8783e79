// Findings are regrouped from "by model" to "by edit". One line of a shared module that changes the
// results of two models, each in its own words, and a second bug in one of them, give two entries:
//
//   `a` and `b` give other results        `a` gives other results
//     mask [n, t] → [n, 1, t] — in `a`      `axis` -1 → -2
//     mask [b, s] → [b, 1, s] — in `b`
#include "render/causes.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "render/parts.h"
#include "render/results_text.h"
#include "report/wording.h"
#include "support/grouped.h"
#include "support/text.h"

namespace archdiff::render {
namespace {

using results::Verdict;

/// The mark of the entry that a finding goes under.
Mark concern_of(const Finding& finding) {
  if (finding.effect > Verdict::Unknown) return mark_for(*finding.effect);
  if (finding.severity == Severity::Major) return Mark::Major;
  return finding.effect ? mark_for(*finding.effect) : Mark::Moderate;
}

/// The line that the pull request touched, where that is the likeliest.
std::optional<SourceLine> edited_line(const Finding& finding) {
  const bool is_known = !finding.sources.empty() && finding.sources.front().changed;
  return is_known ? std::optional(finding.sources.front()) : std::nullopt;
}

/// A finding, and those of other parts that say the same.
struct SharedFinding {
  std::vector<const Finding*> findings;
  Parts parts;  // of each
};

std::vector<SharedFinding> causes_of(std::span<const Part> parts, auto is_wanted) {
  using Wording = std::tuple<Mark, Severity, Phrase, std::optional<SourceLine>>;
  Grouped<std::pair<Wording, std::size_t>, SharedFinding> causes;
  for (const Part& part : parts) {
    if (part.sub_model == nullptr) continue;
    std::map<Wording, std::size_t> repeats;  // a part may say the same of two places
    for (const Finding& finding : part.sub_model->findings) {
      if (!is_wanted(concern_of(finding))) continue;
      const Wording wording{concern_of(finding), finding.severity, finding.summary,
                            edited_line(finding)};
      SharedFinding& cause = causes[{wording, repeats[wording]++}];
      cause.findings.push_back(&finding);
      cause.parts.push_back(&part);
    }
  }
  return std::move(causes).values();
}

/// "×12 in `encoder.layer.{0-11}`".
Phrase place_phrase(const Finding& finding, const Part& part) {
  Phrase phrase;
  if (finding.where.empty()) return phrase;
  if (finding.count > 1) phrase.words("×" + with_commas(finding.count));
  // A line of code says more than a node's number, and the outermost module says nothing.
  const bool is_number = finding.where.starts_with("node[");
  if (is_number ? !finding.sources.empty()
                : finding.where == "model" || finding.where == part.sub_model->name)
    return phrase;
  phrase.words(phrase.empty() ? "" : " ").words(is_number ? "at " : "in ").code(finding.where);
  if (!finding.except.empty()) phrase.words(", but not in ").code(finding.except);
  return phrase;
}

/// Names the cause's parts, unless it is in all `parts_in_lead` of them, and in the same place.
Line cause_line(const SharedFinding& cause, std::size_t parts_in_lead) {
  constexpr std::size_t kPlacesShown = 3;
  const Finding& first = *cause.findings.front();
  Line line{first.effect ? Mark::Plain : mark_for(first.severity), first.summary, &first};
  const auto own_places = std::views::zip_transform(
      [](const Finding* finding, const Part* part) { return place_phrase(*finding, *part); },
      cause.findings, cause.parts);
  const Phrase place = own_places.front();
  if (std::ranges::all_of(own_places, [&](const Phrase& other) { return other == place; })) {
    if (!place.empty()) line.text.words(", ").append(place);
    if (cause.parts.size() < parts_in_lead)
      line.text.words(" — in ").append(titles_of(cause.parts));
    return line;
  }
  std::vector<Phrase> places;
  for (const auto& [own, part] : std::views::zip(own_places, cause.parts)) {
    places.push_back(part->title);
    if (!own.empty()) places.back().words(" (").append(own).words(")");
  }
  line.text.words(" — in ").append(listed(places, kPlacesShown));
  return line;
}

/// Joins neighbouring causes that come from one line of code. Moving a scale removes a Div here and
/// adds a Mul there, and neither would be harmless alone.
std::vector<Line> lines_by_edit(const std::vector<SharedFinding>& causes,
                                std::size_t parts_in_lead) {
  constexpr std::size_t kMostJoined = 3;
  std::vector<Line> lines;
  std::size_t joined = 0;
  for (const SharedFinding& cause : causes) {
    Line line = cause_line(cause, parts_in_lead);
    const std::optional<SourceLine> source = edited_line(*line.finding);
    if (lines.empty() || !source || source != edited_line(*lines.back().finding) ||
        ++joined == kMostJoined) {
      lines.push_back(std::move(line));
      joined = 0;
      continue;
    }
    lines.back().mark = std::max(lines.back().mark, line.mark);
    lines.back().text.words("; ").append(line.text);
  }
  return lines;
}

struct Group {
  Mark concern = Mark::Same;
  Parts parts;
  std::vector<const SharedFinding*> causes;

  void add(const SharedFinding& cause) {
    concern = concern_of(*cause.findings.front());
    causes.push_back(&cause);
    parts.insert(parts.end(), cause.parts.begin(), cause.parts.end());
  }
  void settle_parts() {
    std::ranges::sort(parts);  // they lie in one array, in the table's order
    parts.erase(std::ranges::unique(parts).begin(), parts.end());
  }
};

/// The causes of one edit stay together, and edits that do the same to the same parts join.
std::vector<Group> groups_of(const std::vector<SharedFinding>& causes) {
  Grouped<std::tuple<Mark, std::optional<SourceLine>, const SharedFinding*>, Group> edits;
  for (const SharedFinding& cause : causes) {
    const Finding& finding = *cause.findings.front();
    const std::optional<SourceLine> line = edited_line(finding);
    edits[{concern_of(finding), line, line ? nullptr : &cause}].add(cause);
  }
  Grouped<std::pair<Mark, Parts>, Group> joined;
  for (Group& edit : std::move(edits).values()) {
    edit.settle_parts();
    Group& group = joined[{edit.concern, edit.parts}];
    group.concern = edit.concern;
    group.parts = std::move(edit.parts);
    group.causes.insert(group.causes.end(), edit.causes.begin(), edit.causes.end());
  }
  return std::move(joined).values();
}

bool has_verdict(const Part& part, Mark mark) {
  const results::Results* results = results_of(part);
  return results != nullptr && mark_for(results->verdict) == mark;
}

Phrase claim_of(Mark concern, const Parts& parts) {
  const bool is_verdict =
      std::ranges::all_of(parts, [&](const Part* part) { return has_verdict(*part, concern); });
  const auto also = [&](std::string_view words) {
    return Phrase().words(words).append(titles_of(parts));
  };
  switch (concern) {
    case Mark::Broken: return subject_of(parts, "no longer runs", "no longer run");
    case Mark::Different:
      return is_verdict ? subject_of(parts, "gives other results", "give other results")
                        : also("Changes the results of ");
    case Mark::Unknown:
      if (std::ranges::all_of(parts, [](const Part* part) { return runs_now(*part); }))
        return subject_of(parts, "runs now", "run now");
      return is_verdict ? subject_of(parts, "could not be checked", "could not be checked")
                        : also("More changes in ").words(", whose own effect is unknown");
    case Mark::Close:
      return is_verdict ? subject_of(parts, "gives close results", "give close results")
                        : also("Other changes in ").words(" only cost precision");
    case Mark::Major: return subject_of(parts, "has another interface", "have other interfaces");
    default: return subject_of(parts, "changed", "changed");
  }
}

struct Evidence {
  Phrase text;
  Parts parts;

  Line line() const { return {Mark::Info, titles_of(parts).words(": ").append(text)}; }
};

std::vector<Evidence> evidence_of(const Parts& parts) {
  Grouped<Phrase, Evidence> alike;
  for (const Part* part : parts) {
    const Phrase text = evidence_phrase(*results_of(*part));
    if (text.empty()) continue;
    alike[text].text = text;
    alike[text].parts.push_back(part);
  }
  return std::move(alike).values();
}

/// Writes entries, and gives each part's evidence with the first that bears it out.
class Writer {
 public:
  void add(const Group& group) {
    Entry entry{.lead = {group.concern, claim_of(group.concern, group.parts)}};
    for (const SharedFinding* cause : group.causes)
      entry.causes.push_back(cause_line(*cause, group.parts.size()));
    if (group.concern == Mark::Moderate)
      entry.lead.mark = std::ranges::max(entry.causes, {}, &Line::mark).mark;

    for (const Evidence& evidence : evidence_of(take_untold(group))) {
      if (evidence.parts.size() == group.parts.size()) {
        entry.lead.text.words(": ").append(evidence.text);
      } else {
        entry.evidence.push_back(evidence.line());
      }
    }
    entries_.push_back(std::move(entry));
  }

  /// A verdict may have no finding to blame, as when head lost a data file.
  void add_unexplained(std::span<const Part> parts) {
    Grouped<std::pair<Mark, Phrase>, Group> alike;
    for (const Part& part : parts) {
      const results::Results* results = results_of(part);
      if (results == nullptr || results->verdict == Verdict::Same || told_.contains(&part))
        continue;
      Group& group = alike[{mark_for(results->verdict), evidence_phrase(*results)}];
      group.concern = mark_for(results->verdict);
      group.parts.push_back(&part);
    }
    for (const Group& group : std::move(alike).values()) add(group);
  }

  std::vector<Entry> finish() && { return std::move(entries_); }

 private:
  /// The parts whose verdict is the group's concern, unless an earlier entry gave their evidence.
  Parts take_untold(const Group& group) {
    Parts untold;
    for (const Part* part : group.parts) {
      if (has_verdict(*part, group.concern) && told_.insert(part).second) untold.push_back(part);
    }
    return untold;
  }

  std::vector<Entry> entries_;
  std::set<const Part*> told_;
};

}  // namespace

std::vector<Entry> cause_entries(std::span<const Part> parts) {
  const std::vector<SharedFinding> causes =
      causes_of(parts, [](Mark mark) { return mark != Mark::Same; });
  Writer writer;
  for (const Group& group : groups_of(causes)) writer.add(group);
  writer.add_unexplained(parts);
  return std::move(writer).finish();
}

Entry harmless_entry(std::span<const Part> parts) {
  std::vector<SharedFinding> causes =
      causes_of(parts, [](Mark mark) { return mark == Mark::Same; });
  if (causes.empty()) return {};
  // In the order of the pull request's diff, as far as that is known.
  std::ranges::stable_sort(causes, {}, [](const SharedFinding& cause) {
    const std::optional<SourceLine> line = edited_line(*cause.findings.front());
    return std::pair(!line, line);
  });
  Group all;
  for (const SharedFinding& cause : causes) all.add(cause);
  all.settle_parts();

  const bool are_rewrites = std::ranges::all_of(
      causes, [](const SharedFinding& cause) { return cause.findings.front()->is_rewrite; });
  Entry entry{.lead = {Mark::Same}};
  entry.causes = lines_by_edit(causes, parts.size());
  entry.lead.text.words(counted(entry.causes.size(), are_rewrites ? "rewrite" : "change"))
      .words(entry.causes.size() == 1 ? " keeps the results" : " keep the results");
  if (std::ranges::any_of(parts,
                          [&](const Part& part) { return part.model != parts.front().model; }))
    entry.lead.text.words(", in " + counted(count_models(all.parts), "model"));

  std::erase_if(all.parts, [](const Part* part) { return !has_verdict(*part, Mark::Same); });
  for (const Evidence& evidence : evidence_of(all.parts)) {
    entry.evidence.push_back(evidence.line());
  }
  return entry;
}

}  // namespace archdiff::render
