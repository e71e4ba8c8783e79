// One new width gives records of many kinds: 32 → 48 in most weights, 128 → 192 in the widest,
// 8 → 12 in the shape of each head, and 0.354 → 0.289 in the scale of the scores. What they have in
// common is the ratio, so records are grouped by that.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "findings/operands.h"
#include "findings/passes.h"
#include "graph/tensor_data.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::findings {
namespace {

using diff::Kind;
using graph::Model;
/// An old size and a new one; or a ratio in its lowest terms, the larger number first.
using Step = std::pair<std::int64_t, std::int64_t>;

constexpr std::size_t kFewestPlaces = 4;
constexpr std::size_t kStepsShown = 3;

struct Resize {
  Record record;
  std::set<Step> steps;
  std::optional<Step> heads;
};

Step ratio_of(Step step) {
  const std::int64_t divisor = std::gcd(step.first, step.second);
  return {std::max(step.first, step.second) / divisor, std::min(step.first, step.second) / divisor};
}

/// False unless the lists are alike but for some sizes.
bool add_steps(std::span<const std::int64_t> before, std::span<const std::int64_t> after,
               std::set<Step>& steps) {
  if (before.size() != after.size()) return false;
  for (const auto [was, is] : std::views::zip(before, after)) {
    if (was == is) continue;
    if (was < 1 || is < 1) return false;
    steps.emplace(was, is);
  }
  return true;
}

bool add_attributes(Resize& resize, const Context& context) {
  return std::ranges::all_of(resize.record->details, [&](const diff::Detail& detail) {
    const std::string& name = detail.name;
    const graph::Attribute* before =
        context[Side::Base].nodes[resize.record->base->id].attribute(name);
    const graph::Attribute* after =
        context[Side::Head].nodes[resize.record->head->id].attribute(name);
    const bool is_size = name.ends_with("heads") || name.ends_with("_dim") ||
                         name.contains("hidden_size") || name == "K" || name == "N" ||
                         name == "group" || name == "split";
    if (!is_size || before == nullptr || after == nullptr || before->ints().empty() ||
        !add_steps(before->ints(), after->ints(), resize.steps))
      return false;
    if (name.ends_with("heads")) resize.heads = {before->ints().front(), after->ints().front()};
    return true;
  });
}

/// Attention reshapes to [batch, length, heads, size].
std::optional<Step> heads_at(graph::NodeId reshape, const Context& context) {
  const Model& head = context[Side::Head];
  const graph::ValueId result = head.nodes[reshape].output(0);
  if (result == graph::kNone || !lower_case(module_path(head, reshape)).contains("att"))
    return std::nullopt;
  const Sides shape{context.shapes.of(Side::Base, context.matching.values.head[result]),
                    context.shapes.of(Side::Head, result)};
  if (!shape.base || !shape.head || shape.base->size() != 4 || shape.head->size() != 4)
    return std::nullopt;
  const Sides heads{(*shape.base)[2].size, (*shape.head)[2].size};
  if (!heads.base || !heads.head || heads.base == heads.head ||
      (*shape.base)[1] != (*shape.head)[1])
    return std::nullopt;
  return Step{*heads.base, *heads.head};
}

Sides<const graph::Tensor*> tensors_of(const Record& record, const Context& context) {
  const auto [base, head] = pair_of(record, context).values;
  return {&context[Side::Base].tensor_of(base), &context[Side::Head].tensor_of(head)};
}

bool is_tensor_change(const Record& record) {
  return record->kind == Kind::InitializerChange && record->head && record->tensor &&
         !record->tensor->pairs.empty() && record.detail(Field::SharedWith) == nullptr;
}

bool add_tensor(Resize& resize, const Context& context) {
  constexpr auto kSizeRoles =
      std::to_array<std::string_view>({"ends", "repeats", "shape", "split", "starts"});
  const auto [before, after] = tensors_of(resize.record, context);
  if (before->type != after->type) return false;
  if (after->is_weight)  // with as many elements as before, it was transposed or reshaped
    return before->elements != after->elements &&
           add_steps(before->dims, after->dims, resize.steps);

  const Model& head = context[Side::Head];
  const std::optional<graph::Use> use = operand_of(resize.record, context);
  const Sides values{read_integers(*before, infer::kMaxRank),
                     read_integers(*after, infer::kMaxRank)};
  if (!use || !std::ranges::contains(kSizeRoles, role_of(head, *use)) || !values.base ||
      !values.head)
    return false;
  if (head.traits_of(use->node).has(graph::Trait::Reshapes))
    resize.heads = heads_at(use->node, context);
  return add_steps(*values.base, *values.head, resize.steps);
}

std::optional<Resize> resize_of(const Record& record, const Context& context) {
  Resize resize{record};
  const bool is_resize = is_tensor_change(record)
                             ? add_tensor(resize, context)
                             : record->kind == Kind::ChangedAttrs && record->base && record->head &&
                                   add_attributes(resize, context);
  const auto agrees = [&](Step step) { return ratio_of(step) == ratio_of(*resize.steps.begin()); };
  return is_resize && !resize.steps.empty() && std::ranges::all_of(resize.steps, agrees)
             ? std::optional(resize)
             : std::nullopt;
}

/// Whether a constant follows one of the steps as 1/√size, 1/∜size or √size, as attention's scale
/// does.
bool is_scale_for(const Record& record, const std::set<Step>& steps, const Context& context) {
  if (!is_tensor_change(record) || record->tensor->is_weight) return false;
  const auto [before, after] = tensors_of(record, context);
  const Sides numbers{read_numbers(*before, 1), read_numbers(*after, 1)};
  if (!is_floating(after->type) || !numbers.base || !numbers.head || numbers.base->empty() ||
      numbers.head->empty())
    return false;
  const auto is = [](double number, std::int64_t size, double power) {
    return std::abs((number / std::pow(static_cast<double>(size), power)) - 1) < 1e-3;
  };
  return std::ranges::any_of(std::views::cartesian_product(steps, std::array{-0.5, -0.25, 0.5}),
                             [&](const auto& each) {
                               const auto& [step, power] = each;
                               return is(numbers.base->front(), step.first, power) &&
                                      is(numbers.head->front(), step.second, power);
                             });
}

Phrase resizes_summary(const std::vector<Resize>& resizes, const Records& records) {
  std::map<Step, std::size_t> in_weights;
  std::set<Step> others;
  std::optional<Step> heads;
  for (const Resize& resize : resizes) {
    others.insert(resize.steps.begin(), resize.steps.end());
    if (!heads) heads = resize.heads;
    for (const Step& step : resize.steps) {
      if (resize.record->tensor && resize.record->tensor->is_weight) ++in_weights[step];
    }
  }
  const auto text = [](Step step) { return fmt::format("{} → {}", step.first, step.second); };

  std::vector<std::string> named;
  if (heads) {
    named.push_back(text(*heads) + " heads");
    others.erase(*heads);
  }
  if (!in_weights.empty()) {
    const Step width = std::ranges::max_element(in_weights, {}, [](const auto& entry) {
                         return entry.second;
                       })->first;
    named.push_back("width " + text(width));
    others.erase(width);
  }
  Phrase summary = Phrase().words(fmt::format("Resized: {}", fmt::join(named, ", ")));
  summary.words(named.empty() || others.empty() ? "" : ", and with it ")
      .append(report::listed(others, kStepsShown,
                             [&](Step step) { return Phrase().words(text(step)); }));

  std::map<std::string_view, std::size_t, std::greater<>> counts;
  for (const Record& record : records)
    ++counts[!record->tensor ? "attribute" : record->tensor->is_weight ? "weight" : "constant"];
  const auto counted = [](const auto& entry) { return report::counted(entry.second, entry.first); };
  return summary.words(
      fmt::format(" ({})", fmt::join(counts | std::views::transform(counted), ", ")));
}

/// Its places are the layers of all readers, since many layers may share one constant.
Site site_for(const std::vector<Resize>& resizes, Records records, const Context& context) {
  Site site = site_of(records.front(), context);
  std::set<std::string> places;
  const auto add = [&](const std::string& module) {
    const std::string_view layer = DottedName(module).layer();
    if (!module.empty()) places.emplace(layer.empty() ? module : layer);
  };
  for (const Record& record : records) {
    add(record->head->module);
    if (!record->tensor) continue;
    for (const Sides<graph::NodeId> readers : pair_of(record, context).readers) {
      if (readers.head != graph::kNone) add(module_path(context[Side::Head], readers.head));
    }
  }
  site.modules = {places.begin(), places.end()};
  site.summary = resizes_summary(resizes, records);
  site.severity = worst_of(records);
  site.records = std::move(records);
  site.has_no_exceptions = site.is_one_edit = true;
  return site;
}

}  // namespace

std::vector<Site> take_resizing(Records& records, const Context& context) {
  std::map<Step, std::vector<Resize>> by_ratio;
  for (const Record& record : records) {
    if (auto resize = record.scope->path.empty() ? resize_of(record, context) : std::nullopt)
      by_ratio[ratio_of(*resize->steps.begin())].push_back(*std::move(resize));
  }

  std::vector<Site> sites;
  for (const std::vector<Resize>& resizes : by_ratio | std::views::values) {
    std::set<Step> steps;
    std::set<const diff::Change*> members;
    std::size_t places = 0;
    bool is_plain = true;  // weights alone, which fold as repeats if they took the same step
    for (const auto& [record, own, heads] : resizes) {
      steps.insert(own.begin(), own.end());
      members.insert(record.change);
      places += record->tensor ? record->tensor->readers : 1;
      is_plain &= record->tensor && record->tensor->is_weight;
    }
    if (places < kFewestPlaces || (is_plain && steps.size() == 1)) continue;
    const auto belongs = [&](const Record& record) {
      return members.contains(record.change) ||
             (record.scope->path.empty() && is_scale_for(record, steps, context));
    };
    sites.push_back(site_for(resizes, take(records, belongs), context));
  }
  return sites;
}

}  // namespace archdiff::findings
