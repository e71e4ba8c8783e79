#pragma once

#include <cstdint>
#include <optional>

#include "report/detail_text.h"
#include "report/json_fields.h"
#include "report/performance_json.h"
#include "report/report.h"
#include "report/results_json.h"
#include "report/verdict.h"

// The fields of report.json. docs/report.schema.json says the same to users.
namespace archdiff::report {

inline constexpr std::uint64_t kSchemaVersion = 1;

void describe(JsonObject<Phrase::Span> auto& json, auto& span) {
  json.required("text", span.text);
  json.if_set("code", span.is_code);
}

void describe(JsonObject<diff::NodeRef> auto& json, auto& node) {
  json.always("op", node.op);
  json.if_set("domain", node.domain);
  json.if_set("overload", node.overload);
  json.always("name", node.name);
  json.always("index", node.index);
  json.if_set("module", node.module);
}

void describe(JsonObject<diff::Endpoint> auto& json, auto& endpoint) {
  json.required("kind", endpoint.kind);
  json.if_set("op", endpoint.op);
  json.always("name", endpoint.name);
  json.always("index", endpoint.index);
  json.if_set("slot", endpoint.slot);
}

void describe(JsonObject<DetailText> auto& json, auto& detail) {
  json.required("field", detail.field);
  json.always("base", detail.base);
  json.always("head", detail.head);
}

void describe(JsonObject<diff::Movement> auto& json, auto& movement) {
  json.always("elements", movement.elements);
  json.always("differing", movement.differing);
  json.if_set("non_finite", movement.non_finite);
  json.always("max_abs", movement.max_abs);
  json.always("relative", movement.relative);
  json.if_set("rounded", movement.rounded);
}

void describe(JsonObject<diff::TensorRef> auto& json, auto& tensor) {
  json.always("name", tensor.name);
  json.always("type", tensor.type);
  json.always("weight", tensor.is_weight);
  json.always("readers", tensor.readers);
  json.if_set("movement", tensor.movement);
}

void describe(JsonObject<diff::FunctionRef> auto& json, auto& function) {
  json.always("domain", function.domain);
  json.always("name", function.name);
  json.if_set("overload", function.overload);
  json.always("calls", function.calls);
}

void describe(JsonObject<diff::Change> auto& json, auto& change) {
  json.required("kind", change.kind);
  json.required("severity", change.severity);
  const auto& node = change.head ? change.head : change.base;
  json.derived("op", node ? std::optional(node->op) : std::nullopt);
  json.if_set("subgraph", change.subgraph);
  json.always("base", change.base);
  json.always("head", change.head);
  json.member("port", change.port, &diff::PortRef::name);
  json.member("is_input", change.port, &diff::PortRef::is_input);
  json.if_set("tensor", change.tensor);
  json.if_set("function", change.function);
  json.if_set("details", change.details);
  json.if_set("reads", change.reads);
  json.if_set("read_by", change.read_by);
  json.if_set("moved_ops", change.moved_ops);
  json.if_set("changes", change.changes);
}

void describe(JsonObject<Box> auto& json, auto& box) {
  json.required("label", box.label);
  json.if_set("note", box.note);
  json.if_set("changed", box.changed);
  json.if_set("shape", box.shape);
  json.if_set("reads", box.reads);
}

void describe(JsonObject<SourceLine> auto& json, auto& source) {
  json.required("side", source.side);
  json.required("path", source.path);
  json.required("line", source.line);
  json.always("changed", source.changed);
  json.if_set("code", source.code);
}

void describe(JsonObject<Finding> auto& json, auto& finding) {
  json.phrase("summary", finding.summary);
  json.always("count", finding.count);
  json.always("where", finding.where);
  json.if_set("except", finding.except);
  json.required("severity", finding.severity);
  json.if_set("effect", finding.effect);
  json.always("records", finding.records);
  json.always("sources", finding.sources);
  json.if_set("rewrite", finding.is_rewrite);
  json.if_set("picture", finding.picture);
}

void describe(JsonObject<Phrase> auto& json, auto& phrase) {
  json.phrase("summary", phrase);
}

void describe(JsonObject<Note> auto& json, auto& note) {
  json.always("id", note.id);
  json.phrase("summary", note.summary);
  json.if_set("lines", note.lines);
  json.if_set("target", note.target);
  if (note.target.empty()) return;
  json.always("ops", note.ops);
  json.if_set("cause", note.cause);
  json.if_set("sources", note.sources);
}

void describe(JsonObject<Failure> auto& json, auto& failure) {
  json.required("side", failure.side);
  json.always("message", failure.message);
  json.if_set("log", failure.log);
}

void describe(JsonObject<Port> auto& json, auto& port) {
  json.required("name", port.name);
  json.always("type", port.type);
}

void describe(JsonObject<SubModel> auto& json, auto& sub_model) {
  json.required("name", sub_model.name);
  json.if_set("renamed_from", sub_model.renamed_from);
  json.required("status", sub_model.status);
  json.always("severity", sub_model.severity);
  json.if_set("results", sub_model.results);
  json.if_set("failures", sub_model.failures);
  json.always("nodes", sub_model.nodes);
  json.if_set("inputs", sub_model.inputs);
  json.if_set("outputs", sub_model.outputs);
  json.always("warnings", sub_model.warnings);
  json.if_set("weight_warnings", sub_model.weight_warnings);
  json.if_set("absent_files", sub_model.absent_files);
  json.always("findings", sub_model.findings);
  json.always("notes", sub_model.notes);
  json.if_set("breaches", sub_model.breaches);
  json.if_set("measurement", sub_model.measurement);
  json.always("changes", sub_model.changes);
}

void describe(JsonObject<Model> auto& json, auto& model) {
  json.required("name", model.name);
  json.if_set("renamed_from", model.renamed_from);
  json.required("status", model.status);
  json.always("severity", model.severity);
  json.if_set("skip_reason", model.skip_reason);
  json.if_set("failures", model.failures);
  json.always("metrics", model.metrics);
  json.always("notes", model.notes);
  json.always("sub_models", model.sub_models);
}

void describe(JsonObject<Source> auto& json, auto& source) {
  json.always("sha", source.sha);
  json.if_set("uncommitted", source.uncommitted);
  json.if_set("path", source.path);
}

void describe(JsonObject<PullRequest> auto& json, auto& pull_request) {
  json.always("number", pull_request.number);
  json.always("head_sha", pull_request.head_sha);
}

void describe(JsonObject<Shard> auto& json, auto& shard) {
  json.required("index", shard.index);
  json.required("count", shard.count);
}

void describe(JsonObject<UnreadFile> auto& json, auto& file) {
  json.required("path", file.path);
  json.always("changed", file.changed);
}

void describe(JsonObject<Report> auto& json, auto& report) {
  json.derived("schema_version", kSchemaVersion);
  json.always("base", report.base);
  json.always("head", report.head);
  json.always("pull_request", report.pull_request);
  json.if_set("shard", report.shard);
  json.always("severity", report.severity);
  if (const auto verdict = verdict_of(report)) json.derived("results", WorstResults{*verdict});
  json.if_set("ignored", report.ignored);
  json.if_set("incomplete", report.incomplete);
  json.always("gates_hit", report.gates_hit);
  json.if_set("accepted_by", report.accepted_by);
  json.always("warnings", report.warnings);
  json.if_set("unread_files", report.unread_files);
  json.required("models", report.models);
}

}  // namespace archdiff::report
