#pragma once

#include <optional>
#include <string>
#include <vector>

#include "findings/picture.h"
#include "findings/records.h"

namespace archdiff::findings {

/// One change in one place. Sites with the same summary become one finding.
struct Site {
  Phrase summary;
  /// Wordings that tell more, the fullest first. One is used if all the sites share it.
  std::vector<Phrase> fuller;
  /// A wording that tells less. It is used where it folds many different summaries into one.
  Phrase briefer;
  diff::Severity severity = diff::Severity::None;
  const Scope* scope = nullptr;
  std::vector<std::string> modules;
  std::optional<diff::NodeRef> node;  // names the place if no module does
  Focus focus;
  bool is_rewrite = false;
  bool has_no_exceptions = false;  // never gets a "but not in"
  /// A module that came or went, a fusion or a resizing: one change, whatever each record does.
  bool is_one_edit = false;
  bool is_layer = false;  // that came or went, with weights of its own
  Records records;
};

/// A site at the node of `record`, with all but its wording.
Site site_of(const Record& record, const Context& context);

/// Offers the summary with `ending` after it, as the fullest wording.
void offer_ending(Site& site, const Phrase& ending);

/// In a subgraph, offers the summary with the index of the node in front.
void add_inner_index(Site& site);

}  // namespace archdiff::findings
