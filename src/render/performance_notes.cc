#include "render/performance_notes.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "report/wording.h"
#include "support/checked.h"

namespace archdiff::render {
namespace {

using metrics::Metric;
using metrics::MetricChange;
using Rows = std::span<const MetricChange* const>;

constexpr std::size_t kMostNames = 8;
constexpr std::size_t kMostCauses = 7;

void name_cause(Phrase& phrase, const metrics::Contribution& cause, bool name_sub_model) {
  switch (cause.kind) {
    case metrics::Contribution::Kind::SubModel:
      phrase.words(cause.amount.head > 0 ? "new sub-model " : "removed sub-model ");
      phrase.code(cause.sub_model);
      return;
    case metrics::Contribution::Kind::Overhead: phrase.words("nodes and names"); break;
    case metrics::Contribution::Kind::Traces:
      phrase.words("stack traces and other metadata of nodes");
      break;
    case metrics::Contribution::Kind::Inputs: phrase.words("the inputs"); break;
    case metrics::Contribution::Kind::Type:
      phrase.words("tensors that went ").code(cause.name);
      break;
    default:
      if (!cause.op.empty()) phrase.code(cause.op).words(" in ");
      phrase.code(cause.name);
  }
  if (name_sub_model) phrase.words(" in ").code(cause.sub_model);
}

void explain_tensor(Phrase& phrase, const metrics::Contribution& cause) {
  const bool came = cause.amount.base == 0;
  // Branches may each have a tensor of one name.
  if (cause.copy_of == cause.name || (cause.copy_of.empty() && cause.shared_with == cause.name)) {
    phrase.words(came ? " is now stored more often" : " is now stored less often");
  } else if (!cause.copy_of.empty()) {
    phrase.words(came ? " is now a copy of " : " is no longer a copy of ").code(cause.copy_of);
  } else if (!cause.shared_with.empty()) {
    phrase.words(came ? " is no longer tied to " : " is now tied to ").code(cause.shared_with);
  } else if (came || cause.amount.head == 0) {
    phrase.words(came ? " is new" : " is gone");
  }
}

void list_causes(Phrase& phrase, const MetricChange& row, bool name_sub_models) {
  Sides<std::uint64_t> rest{*row.base, *row.head};  // its change is what the causes leave
  std::string_view separator = ": ";
  for (const metrics::Contribution& cause : row.causes | std::views::take(kMostCauses)) {
    phrase.words(std::exchange(separator, ", "));
    const bool of_tensors = row.metric == Metric::ModelSizeBytes ||
                            row.metric == Metric::Parameters || row.metric == Metric::FileSizeBytes;
    if (of_tensors && cause.kind == metrics::Contribution::Kind::Op) phrase.words("tensors of ");
    name_cause(phrase, cause, name_sub_models);
    if (cause.kind == metrics::Contribution::Kind::Tensor) explain_tensor(phrase, cause);
    const std::string change = format_change(row.metric, cause.amount);
    if (row.causes.size() > 1 || change != format_change(row.metric, {*row.base, *row.head})) {
      phrase.words(fmt::format(" ({})", change));
    }
    rest.base = saturating_add(rest.base, cause.amount.head);
    rest.head = saturating_add(rest.head, cause.amount.base);
  }
  const auto distance = [](Sides<std::uint64_t> amount) {
    return std::max(amount.base, amount.head) - std::min(amount.base, amount.head);
  };
  if (!row.causes.empty() && distance(rest) > distance({*row.base, *row.head}) / 5) {
    phrase.words(fmt::format(", the rest ({})", format_change(row.metric, rest)));
  }
}

/// Traces grow with the nodes, which is no news. An exporter that starts to write them is.
const metrics::Contribution* new_traces(const MetricChange& row) {
  const auto traces = std::ranges::find(row.causes, metrics::Contribution::Kind::Traces,
                                        &metrics::Contribution::kind);
  const bool is_news = traces != row.causes.end() &&
                       traces->amount.head > row.head.value_or(0) / 5 &&
                       traces->amount.base < row.base.value_or(0) / 20;
  return is_news ? &*traces : nullptr;
}

bool needs_cause(const MetricChange* row) {
  if (!row->base || !row->head || row->base == row->head) return false;
  return row->verdict != metrics::Verdict::Ok || row->only_constants || new_traces(*row) != nullptr;
}

bool same_first_cause(const MetricChange& first, const MetricChange& second) {
  if (first.causes.empty() || second.causes.empty()) return false;
  const metrics::Contribution& one = first.causes.front();
  const metrics::Contribution& other = second.causes.front();
  return one.kind == other.kind && one.name == other.name && one.sub_model == other.sub_model &&
         (first.head > first.base) == (second.head > second.base);
}

/// One sentence for all the rows that have the same cause, since a weight moves three of them.
Phrase cause_note(const Model& model, Rows rows) {
  const MetricChange& lead = *rows.front();
  const auto [less, more] = std::minmax(*lead.base, *lead.head);
  Phrase note;
  note.code(model.name)
      .words(fmt::format(" {} {} by {}", name_of(lead.metric),
                         *lead.head > *lead.base ? "grew" : "fell",
                         format_metric(lead.metric, more - less)));
  if (lead.only_constants) {
    return note.words(", only in ").code("Constant").words(" nodes, which does not gate.");
  }
  list_causes(note, lead, model.sub_models.size() > 1);
  if (const metrics::Contribution* traces = new_traces(lead)) {
    note.words(fmt::format(
        ". Stack traces are now {:.0f}% of it: clear each node's ",
        100 * static_cast<double>(traces->amount.head) / static_cast<double>(*lead.head)));
    note.code("metadata_props").words(" before you ship it");
  }
  std::string_view separator = ". The same goes for ";
  for (const MetricChange* row : rows.subspan(1)) {
    note.words(std::exchange(separator, " and ")).words(name_of(row->metric));
  }
  return note.words(".");
}

Phrase coverage_note(const Model& model, const MetricChange& row) {
  Phrase note;
  note.code(model.name).words(fmt::format(" {} is partial and does not gate", name_of(row.metric)));
  std::string_view separator = ": it covers ";
  for (const Side side : kSides) {
    if (row.coverage[side].nodes == 0) continue;
    note.words(std::exchange(separator, " and "))
        .words(fmt::format("{} of {} nodes at {}", row.coverage[side].counted,
                           row.coverage[side].nodes, name_of(side)));
  }
  if (!row.unknown_ops.empty()) list_names(note.words(". Unknown at "), row.unknown_ops);
  return note.words(".");
}

}  // namespace

std::string format_change(Metric metric, const Sides<std::uint64_t>& amount) {
  return amount.head >= amount.base ? "+" + format_metric(metric, amount.head - amount.base)
                                    : "-" + format_metric(metric, amount.base - amount.head);
}

void list_names(Phrase& phrase, std::span<const std::string> names) {
  std::string_view separator;
  for (const std::string& name : names | std::views::take(kMostNames)) {
    if (!separator.empty()) phrase.words(separator);
    phrase.code(name);
    separator = ", ";
  }
  if (names.size() > kMostNames)
    phrase.words(fmt::format(" and {} more", names.size() - kMostNames));
}

void list_dims(Phrase& phrase, const graph::DimValues& dims) {
  std::vector<std::string> assignments;
  for (const auto& [name, size] : dims) assignments.push_back(fmt::format("{}={}", name, size));
  list_names(phrase, assignments);
}

Phrase ceiling_phrase(const MetricChange& figure) {
  return Phrase().words(fmt::format("{} is {}, past its ceiling of {}", name_of(figure.metric),
                                    format_metric(figure.metric, figure.head.value_or(0)),
                                    format_metric(figure.metric, figure.max.value_or(0))));
}

Phrase ceiling_phrase(const metrics::Breach& breach) {
  if (breach.op.empty())
    return Phrase().words(
        fmt::format("opset is {}, past its ceiling of {}", breach.head, breach.max));
  return Phrase()
      .words("has ")
      .words(counted(breach.head, "node"))
      .words(" of the denied op ")
      .code(breach.op);
}

std::vector<Phrase> metric_notes(const Model& model, Rows rows) {
  std::vector<std::vector<const MetricChange*>> groups;
  for (const MetricChange* row : rows | std::views::filter(needs_cause)) {
    const auto group = std::ranges::find_if(groups, [&](const auto& members) {
      return !row->only_constants && !members.front()->only_constants &&
             same_first_cause(*members.front(), *row);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(row);
  }
  std::vector<Phrase> notes(groups.size());
  std::ranges::transform(groups, notes.begin(),
                         [&](Rows group) { return cause_note(model, group); });

  graph::DimValues dims;
  for (const MetricChange* row : rows) {
    dims.insert(row->dims.begin(), row->dims.end());
    if (row->max)
      notes.push_back(Phrase().code(model.name).words(" ").append(ceiling_phrase(*row)).words("."));
    if (!row->coverage.base.complete() || !row->coverage.head.complete()) {
      notes.push_back(coverage_note(model, *row));
    }
  }
  if (!rows.empty() && !rows.front()->left_out.empty()) {
    Phrase& note = notes.emplace_back().code(model.name);
    list_names(note.words(" figures are partial and do not gate: they leave out "),
               rows.front()->left_out);
    note.words(", which could not be read.");
  }
  if (!dims.empty()) {
    list_dims(notes.emplace_back().code(model.name).words(" figures assume "), dims);
    notes.back().words(".");
  }
  return notes;
}

}  // namespace archdiff::render
