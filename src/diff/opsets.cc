#include "diff/opsets.h"

#include <optional>
#include <utility>

namespace archdiff::diff {
namespace {

using Version = std::optional<std::int64_t>;
using OpVersions = std::map<std::string, std::int64_t>;

Version version_of(const graph::Opsets& opsets, const std::string& domain) {
  const auto found = opsets.find(domain);
  return found == opsets.end() ? Version() : found->second;
}

Change version_record(Field field, Sides<Version> versions, std::string domain = {}) {
  return {.kind = Kind::OpsetChange,
          .severity = Severity::Moderate,
          .details = {{field, {versions.base, versions.head}, std::move(domain)}}};
}

Change domain_record(const std::string& domain, Sides<Version> versions, const OpVersions& base,
                     const OpVersions& head) {
  Change change = version_record(Field::Opset, versions, domain);
  for (const auto& [op, since_version] : head) {
    const auto before = base.find(op);
    if (before != base.end() && before->second != since_version) change.moved_ops.push_back(op);
  }
  return change;
}

}  // namespace

OpsetComparison::OpsetComparison(const MatchedModels& models) : models_(models) {
  for (const Side side : kSides) {
    const graph::Model& model = models[side];
    of_functions_[side].resize(model.functions.size());
    for (const graph::Graph& graph : model.graphs) {
      if (graph.function == kNone && graph.constant_nodes > 0) of_model_[side].try_emplace("");
    }
    std::vector<std::optional<graph::FunctionId>> last_seen_in(model.ops.size());
    for (const graph::Node& node : model.nodes) {
      const graph::FunctionId function = model.graphs[node.graph].function;
      if (std::exchange(last_seen_in[node.op], function) == function) continue;
      const graph::Op& op = model.ops[node.op];
      const std::int64_t since =
          node.schema == kNone ? 0 : model.schemas[node.schema].since_version;
      if (function != kNone) of_functions_[side][function][op.domain][op.type] = since;
      // ONNX Runtime inlines a function under the model's imports, so those count for it too.
      if (function == kNone || model.opsets.contains(op.domain)) {
        of_model_[side][op.domain][op.type] = since;
      }
    }
  }
}

std::vector<Change> OpsetComparison::of_model() const {
  std::vector<Change> changes;
  if (models_[Side::Base].ir_version != models_[Side::Head].ir_version) {
    changes.push_back(version_record(
        Field::IrVersion, {models_[Side::Base].ir_version, models_[Side::Head].ir_version}));
  }
  for (const auto& [domain, ops] : of_model_.head) {
    const Sides<Version> versions{version_of(models_[Side::Base].opsets, domain),
                                  version_of(models_[Side::Head].opsets, domain)};
    const auto before = of_model_.base.find(domain);
    if (before != of_model_.base.end() && versions.base != versions.head) {
      changes.push_back(domain_record(domain, versions, before->second, ops));
    }
  }
  return changes;
}

std::vector<Change> OpsetComparison::of_function(Ids functions) const {
  std::vector<Change> changes;
  const OpsInUse& in_base = of_functions_.base[functions.base];
  for (const auto& [domain, ops] : of_functions_.head[functions.head]) {
    Sides<Version> versions;
    bool follows_model = true;
    for (const Side side : kSides) {
      versions[side] = version_of(models_[side].functions[functions[side]].opsets, domain);
      follows_model = follows_model && versions[side] == version_of(models_[side].opsets, domain);
    }
    const auto before = in_base.find(domain);
    if (before != in_base.end() && versions.base != versions.head && !follows_model) {
      changes.push_back(domain_record(domain, versions, before->second, ops));
    }
  }
  return changes;
}

}  // namespace archdiff::diff
