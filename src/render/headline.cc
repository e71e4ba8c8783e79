#include "render/headline.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "render/measurement_text.h"
#include "render/parts.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::render {
namespace {

/// What became of a model, from the worst to the best.
enum class Fate : std::uint8_t {
  Failed,
  Broken,
  Different,
  Removed,
  Unknown,
  RunsNow,
  BaseFailed,
  Renamed,
  Unjudged,
  Added,
  Close,
  Same,
  Unchanged,
};

struct Clause {
  Mark mark;
  std::string_view singular;
  std::string_view plural;
};

constexpr auto kClauses = std::to_array<Clause>({
    {Mark::Failed, "could not be exported or read", "could not be exported or read"},
    {Mark::Broken, "no longer runs", "no longer run"},
    {Mark::Different, "gives other results", "give other results"},
    {Mark::Major, "is gone", "are gone"},
    {Mark::Unknown, "could not be checked", "could not be checked"},
    {Mark::Unknown, "runs now, and did not before", "run now, and did not before"},
    {Mark::Warning, "has no base to compare with", "have no base to compare with"},
    {Mark::Major, "has a new name", "have new names"},
    {Mark::Minor, "changed, and its results were not judged",
     "changed, and their results were not judged"},
    {Mark::Moderate, "is new", "are new"},
    {Mark::Close, "gives close results", "give close results"},
    {Mark::Same, "changed, and gives the same results", "changed, and give the same results"},
});

constexpr auto kMetricWords = std::to_array<std::string_view>(
    {"size", "node count", "parameters", "file size", "MACs", "activation memory", "latency"});
static_assert(kMetricWords.size() == std::to_underlying(metrics::Metric::Latency) + 1);

Fate fate_of(const Part& part) {
  if (part.mark == Mark::Failed) return Fate::Failed;
  const Status status = part.sub_model != nullptr ? part.sub_model->status : part.model->status;
  Fate fate = is_unchanged(part) ? Fate::Unchanged : Fate::Unjudged;
  if (const results::Results* results = results_of(part);
      results != nullptr && !is_unchanged(part)) {
    constexpr std::array kFates{Fate::Same, Fate::Close, Fate::Unknown, Fate::Different,
                                Fate::Broken};
    fate = runs_now(part) ? Fate::RunsNow : kFates.at(std::to_underlying(results->verdict));
  } else if (part.sub_model != nullptr && results == nullptr) {
    const std::optional<Line> remark = measurement_remark(*part.sub_model);
    if (remark && remark->mark != Mark::Info)
      fate = remark->mark == Mark::Broken ? Fate::Broken : Fate::Different;
  }
  if (status == Status::Added) return Fate::Added;
  if (status == Status::Removed) return Fate::Removed;
  if (part.status == kBaseFailed) return Fate::BaseFailed;
  const bool is_renamed = status == Status::Renamed || part.model->status == Status::Renamed;
  return is_renamed ? std::min(fate, Fate::Renamed) : fate;
}

class Headline {
 public:
  void say(Mark mark, const Phrase& sentence) {
    line_.mark = std::max(line_.mark, mark);
    line_.text.words(line_.text.empty() ? "" : " ").append(sentence);
  }
  void say(Mark mark, std::string_view sentence) { say(mark, Phrase().words(sentence)); }

  /// `noun` is said once: "1 model is gone, and 2 are new."
  void say_fates(const std::map<Fate, std::size_t>& counts, std::string_view noun) {
    std::string sentence;
    Mark worst = Mark::Unchanged;
    for (const auto& [fate, count] : counts) {
      const Clause& clause = kClauses.at(std::to_underlying(fate));
      worst = std::max(worst, clause.mark);
      const bool is_last = fate == counts.rbegin()->first;
      sentence += sentence.empty() ? counted(count, noun)
                                   : (is_last ? ", and " : ", ") + with_commas(count);
      sentence += fmt::format(" {}", count == 1 ? clause.singular : clause.plural);
    }
    say(worst, sentence + ".");
  }

  Line finish() && { return std::move(line_); }

 private:
  Line line_{.mark = Mark::Unchanged};
};

/// Where no part changed, what keeps that from being the whole story. May be empty.
std::string_view reservation_of(const Report& report, bool has_parts) {
  if (!has_parts) return "No model was compared.";
  if (report.incomplete) return "The models that are here did not change.";
  if (report.has_unread_change()) return "The models that were compared did not change.";
  if (std::ranges::any_of(report.models, &Model::has_notes)) return "The graphs did not change.";
  return {};
}

/// "size (+26%), node count (+8%)", with the worst of any model.
std::string regressions_of(const Report& report) {
  std::map<metrics::Metric, double> growths;
  std::set<std::string_view> ceilings;
  for (const Model& model : report.models) {
    for (const SubModel& part : model.sub_models) {
      for (const metrics::Breach& breach : part.breaches) {
        if (breach.verdict == metrics::Verdict::Regression)
          ceilings.insert(breach.op.empty() ? "opset" : "denied ops");
      }
    }
    for (const metrics::MetricChange& change : model.metrics) {
      if (change.verdict != metrics::Verdict::Regression) continue;
      const auto base = static_cast<double>(change.base.value_or(0));
      double& worst = growths[change.metric];
      if (base > 0)
        worst = std::max(worst, (static_cast<double>(change.head.value_or(0)) / base) - 1);
    }
  }
  std::vector<std::string> items;
  items.reserve(growths.size() + ceilings.size());
  for (const auto& [metric, growth] : growths) {
    items.emplace_back(kMetricWords.at(std::to_underlying(metric)));
    if (growth >= 0.01) items.back() += fmt::format(" (+{:.0f}%)", 100 * growth);
  }
  for (const std::string_view ceiling : ceilings) items.emplace_back(ceiling);
  return fmt::to_string(fmt::join(items, ", "));
}

void add_other_concerns(Headline& headline, const Report& report, std::span<const Part> parts) {
  const auto any_note = [&](auto holds) {
    return std::ranges::any_of(report.models,
                               [&](const Model& model) { return model.any_note(holds); });
  };
  const auto say_targets = [&](Gate id, std::string_view words) {
    std::set<std::string> targets;
    any_note([&](const Note& note) {
      if (note.id == id) targets.insert(note.target);
      return false;
    });
    if (!targets.empty())
      headline.say(Mark::Mistake,
                   Phrase()
                       .words(words)
                       .append(listed_names(std::vector(targets.begin(), targets.end()), 5))
                       .words("."));
  };
  const auto changes_interface = [](const Part& part) {
    return part.sub_model != nullptr &&
           std::ranges::contains(part.sub_model->findings, Severity::Major, &Finding::severity);
  };

  if (any_note([](const Note& note) { return note.id && is_mistake(*note.id); }))
    headline.say(Mark::Mistake, "The export may have a mistake.");
  say_targets(Gate::TargetRefused, "No longer loads on ");
  say_targets(Gate::TargetFallback, "Falls back to the CPU on ");
  if (std::ranges::any_of(parts, changes_interface))
    headline.say(Mark::Major, "Inputs or outputs changed.");
  if (report.incomplete || report.has_unread_change())
    headline.say(Mark::Unknown, "Not everything was compared.");
  if (const std::string regressed = regressions_of(report); !regressed.empty())
    headline.say(Mark::Warning, fmt::format("Regressed: {}.", regressed));
  if (any_note([](const Note& note) { return mark_for(note) == Mark::Note; }))
    headline.say(Mark::Note, "See the notes.");
}

}  // namespace

Line headline_of(const Report& report, std::span<const Part> parts) {
  std::map<Fate, std::size_t> counts;
  bool has_sub_models = false;
  for (const Part& part : parts) {
    const Fate fate = fate_of(part);
    if (fate == Fate::Unchanged) continue;
    ++counts[fate];
    has_sub_models |= part.model->sub_models.size() > 1;
  }
  if (counts.size() > 1) counts.erase(Fate::Same);  // that has a line of its own

  Headline headline;
  if (counts.empty()) {
    const std::string_view reservation = reservation_of(report, !parts.empty());
    if (reservation.empty())
      return {Mark::Unchanged, Phrase().words("No architecture changes detected. ✅")};
    headline.say(Mark::Unchanged, reservation);
  } else {
    headline.say_fates(counts, has_sub_models ? "sub-model" : "model");
  }
  add_other_concerns(headline, report, parts);
  return std::move(headline).finish();
}

}  // namespace archdiff::render
