#include <utility>

#include "findings/passes.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

constexpr std::size_t kVersionsShown = 3;
constexpr std::size_t kOpsShown = 6;

}  // namespace

std::vector<Finding> take_versions(Records& records, const Context& context) {
  const Records taken = take(records, [](const Record& record) {
    return record->kind == diff::Kind::OpsetChange && record.scope->path.empty();
  });
  if (taken.empty()) return {};
  std::vector<Phrase> versions;
  std::vector<std::string> moved_ops;
  for (const Record& record : taken) {
    for (const diff::Detail& detail : record->details) {
      const bool is_ir = detail.field == Field::IrVersion;
      Phrase version = Phrase().words(is_ir ? "IR version " : "Opset ");
      if (!detail.name.empty()) version.code(detail.name).words(" ");
      // The default domain goes first.
      versions.insert(!is_ir && detail.name.empty() ? versions.begin() : versions.end(),
                      version.append(report::old_to_new(detail)));
    }
    moved_ops.insert(moved_ops.end(), record->moved_ops.begin(), record->moved_ops.end());
  }
  Phrase summary = report::listed(versions, kVersionsShown);
  if (!moved_ops.empty())
    summary.words("; the new opset redefines ").append(report::listed_names(moved_ops, kOpsShown));
  Finding finding = finding_for(taken, context);
  finding.summary = std::move(summary);
  return {std::move(finding)};
}

}  // namespace archdiff::findings
