#include "findings/site.h"

#include <utility>

#include <fmt/format.h>

namespace archdiff::findings {

Site site_of(const Record& record, const Context& context) {
  const diff::NodeRef* node = record.node(record.side());
  Site site{.severity = record->severity,
            .scope = record.scope,
            .node = node != nullptr ? std::optional(*node) : std::nullopt,
            .focus = focus_on(record),
            .records = {record}};
  std::string module = node != nullptr ? node->module : "";
  if (module.empty()) module = record.scope->module;
  if (module.empty() && node != nullptr && record.scope->path.empty())
    module = context.modules[record.side()].around(node->id);
  if (!module.empty()) site.modules.push_back(std::move(module));
  return site;
}

void offer_ending(Site& site, const Phrase& ending) {
  if (ending.empty()) return;
  const Phrase& fullest = site.fuller.empty() ? site.summary : site.fuller.front();
  site.fuller.insert(site.fuller.begin(), Phrase(fullest).append(ending));
}

void add_inner_index(Site& site) {
  if (site.scope->owner == nullptr) return;
  site.fuller = {Phrase().words(fmt::format("node[{}] ", site.node->index)).append(site.summary)};
}

}  // namespace archdiff::findings
