#include "findings/repeats.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "findings/left_out.h"
#include "report/patterns.h"
#include "report/wording.h"
#include "support/grouped.h"
#include "support/text.h"

namespace archdiff::findings {
namespace {

using Group = std::vector<const Site*>;

/// More summaries than this under one briefer wording are said as one.
constexpr std::size_t kMostVariants = 4;
constexpr std::size_t kOpsNamed = 3;

/// Whether a span is a name with a layer's number in it, as opposed to a value or an op.
bool names_a_layer(const Phrase::Span& span) {
  return span.is_code && span.text.find_first_of(" [\"") == std::string::npos &&
         !DottedName(span.text).layer().empty();
}

std::string key_of(const Phrase& phrase) {
  std::string key;
  for (const Phrase::Span& span : phrase.spans) {
    key += span.is_code ? '`' : ' ';
    key += names_a_layer(span) ? DottedName(span.text).without_numbers() : span.text;
    key += '\0';
  }
  return key;
}

std::string key_of(const Site& site, const Phrase& wording) {
  return fmt::format("{}{}{}", name_of(site.severity), key_of(site.scope->path), key_of(wording));
}

void prefer_briefer_wordings(std::vector<Site>& sites) {
  std::unordered_map<std::string, std::unordered_set<std::string>> variants;
  for (const Site& site : sites) {
    if (!site.briefer.empty()) variants[key_of(site, site.briefer)].insert(key_of(site.summary));
  }
  for (Site& site : sites) {
    if (site.briefer.empty() || variants[key_of(site, site.briefer)].size() <= kMostVariants)
      continue;
    site.summary = site.briefer;
    site.fuller.clear();
  }
}

/// Those with the most records first.
std::vector<Group> groups_of(const std::vector<Site>& sites) {
  Grouped<std::string, std::pair<std::size_t, Group>> by_summary;
  for (const Site& site : sites) {
    auto& [records, group] = by_summary[key_of(site, site.summary)];
    records += std::max<std::size_t>(site.records.size(), 1);
    group.push_back(&site);
  }
  auto sized = std::move(by_summary).values();
  std::ranges::stable_sort(sized, std::greater(), [](const auto& entry) { return entry.first; });
  return sized | std::views::values | std::ranges::to<std::vector>();
}

/// The phrase that all sites have, with the layers' numbers in its names folded.
std::optional<Phrase> shared_phrase(const Group& group, auto phrase_of) {
  Phrase shared = phrase_of(*group.front());
  const std::string key = key_of(shared);
  const auto agrees = [&](const Site* site) {
    return phrase_of(*site).spans.size() == shared.spans.size() && key_of(phrase_of(*site)) == key;
  };
  if (!std::ranges::all_of(group, agrees)) return std::nullopt;
  for (std::size_t i = 0; i < shared.spans.size(); ++i) {
    if (!names_a_layer(shared.spans[i])) continue;
    std::vector<std::string> names;
    for (const Site* site : group) names.push_back(phrase_of(*site).spans[i].text);
    shared.spans[i].text = report::fold_names(std::move(names));
  }
  return shared;
}

Phrase summary_of(const Group& group) {
  const Site& first = *group.front();
  Phrase path = shared_phrase(group, [](const Site& site) -> auto& {
                  return site.scope->path;
                }).value_or(first.scope->path);
  for (std::size_t i = 0; i < first.fuller.size(); ++i) {
    const auto fuller = shared_phrase(group, [&](const Site& site) -> auto& {
      return i < site.fuller.size() ? site.fuller[i] : site.summary;
    });
    if (fuller) return path.append(*fuller);
  }
  return path.append(shared_phrase(group, [](const Site& site) -> auto& {
                       return site.summary;
                     }).value_or(first.summary));
}

/// "node[{3,7}] Concat".
std::string place_by_index(const Group& group) {
  std::map<std::string_view, std::vector<std::uint64_t>> indices;
  for (const Site* site : group) {
    const diff::NodeRef* node = site->scope->owner;
    if (node == nullptr && site->node) node = &*site->node;
    if (node != nullptr && site->modules.empty()) indices[node->op].push_back(node->index);
  }
  std::vector<std::string> places;
  for (auto& [op, numbers] : indices) {
    if (places.size() == kOpsNamed) return fmt::format("{}, …", fmt::join(places, ", "));
    places.push_back(fmt::format("node[{}] {}", report::fold_numbers(std::move(numbers)), op));
  }
  return fmt::to_string(fmt::join(places, ", "));
}

void add_places(Finding& finding, const Group& group, Context& context) {
  std::vector<std::string> modules;
  for (const Site* site : group) {
    modules.insert(modules.end(), site->modules.begin(), site->modules.end());
  }
  if (!group.front()->has_no_exceptions && modules.size() > 1) {
    std::vector<std::string> left_out = context.modules.base.left_out_of(modules);
    const Site& sample =
        **std::ranges::find_if(group, [](const Site* site) { return !site->records.empty(); });
    std::erase_if(left_out, [&](const std::string& module) {
      return sample.modules.empty() ||
             !could_have_changed(module, sample.modules.front(), sample.focus, context);
    });
    finding.except = report::fold_names(std::move(left_out));
  }
  finding.where = report::fold_names(std::move(modules));
  if (const std::string rest = place_by_index(group); !rest.empty()) {
    finding.where += finding.where.empty() ? rest : ", " + rest;
  }
  if (finding.where.empty() && group.size() > 1) {
    finding.summary.words(", ×" + with_commas(group.size()));
  }
}

}  // namespace

std::vector<Finding> fold_repeats(std::vector<Site> sites, Context& context) {
  prefer_briefer_wordings(sites);
  std::vector<Finding> findings;
  for (const Group& group : groups_of(sites)) {
    const Site& first = *group.front();
    Records records;
    for (const Site* site : group)
      records.insert(records.end(), site->records.begin(), site->records.end());
    Finding finding = finding_for(records, context);
    finding.summary = summary_of(group);
    finding.count = static_cast<std::uint32_t>(group.size());
    finding.is_rewrite = first.is_rewrite;
    add_places(finding, group, context);
    if (findings.size() < kMostPictures) finding.picture = picture_of(first.focus, context);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace archdiff::findings
