#pragma once

#include "metrics/metric.h"
#include "report/json_fields.h"
#include "results/measurement.h"

// A model's "metrics" and a sub-model's "measurement" in report.json.
namespace archdiff::report {

void describe(JsonObject<metrics::Coverage> auto& json, auto& coverage) {
  json.always("counted", coverage.counted);
  json.always("nodes", coverage.nodes);
}

void describe(JsonObject<metrics::Contribution> auto& json, auto& cause) {
  json.always("kind", cause.kind);
  json.always("sub_model", cause.sub_model);
  json.always("name", cause.name);
  json.if_set("op", cause.op);
  json.always("base", cause.amount.base);
  json.always("head", cause.amount.head);
  json.if_set("copy_of", cause.copy_of);
  json.if_set("shared_with", cause.shared_with);
}

void describe(JsonObject<metrics::MetricChange> auto& json, auto& comparison) {
  json.always("base", comparison.base);
  json.always("head", comparison.head);
  json.always("verdict", comparison.verdict);
  json.if_set("max", comparison.max);
  bool partial = comparison.partial();  // for programs; a reader works it out again
  json.if_set("partial", partial);
  json.if_set("only_constants", comparison.only_constants);
  json.if_set("coverage", comparison.coverage);
  json.if_set("unknown_ops", comparison.unknown_ops);
  json.if_set("left_out", comparison.left_out);
  json.if_set("dims", comparison.dims);
  json.if_set("causes", comparison.causes);
}

void describe(JsonObject<metrics::Breach> auto& json, auto& breach) {
  json.if_set("op", breach.op);
  json.if_set("max_opset", breach.max);
  json.always("base", breach.base);
  json.always("head", breach.head);
  json.always("verdict", breach.verdict);
}

void describe(JsonObject<results::OutputDrift> auto& json, auto& output) {
  json.always("name", output.name);
  json.always("drifted", output.drifted);
  json.always("max_abs", output.max_abs);
  json.always("max_rel", output.max_rel);
  json.always("new_nans", output.new_nans);
  json.if_set("mismatches", output.mismatches);
  json.if_set("shape", output.shape);
}

void describe(JsonObject<results::Divergence> auto& json, auto& divergence) {
  json.always("op", divergence.op);
  json.always("name", divergence.name);
  json.always("module", divergence.module);
  json.always("index", divergence.index);
  json.if_set("after", divergence.after);
  json.if_set("after_module", divergence.after_module);
  json.always("max_abs", divergence.max_abs);
}

void describe(JsonObject<results::Latency> auto& json, auto& latency) {
  json.always("milliseconds", latency.milliseconds);
  json.always("ratio", latency.ratio);
  json.always("low", latency.low);
  json.always("high", latency.high);
  json.always("rounds", latency.rounds);
  json.always("changed", latency.changed);
  json.always("verdict", latency.verdict);
  json.if_set("max", latency.max);
}

void describe(JsonObject<results::Measurement> auto& json, auto& measurement) {
  json.always("status", measurement.status);
  json.if_set("reason", measurement.reason);
  json.always("regression", measurement.regression);
  json.always("drifted", measurement.drifted);
  json.always("weights_differ", measurement.weights_differ);
  json.if_set("runtime_version", measurement.runtime_version);
  json.always("samples", measurement.samples);
  json.always("atol", measurement.atol);
  json.always("rtol", measurement.rtol);
  json.if_set("dims", measurement.dims);
  json.always("outputs", measurement.outputs);
  json.if_set("unpaired_outputs", measurement.unpaired_outputs);
  json.if_set("divergence", measurement.divergence);
  json.if_set("latency", measurement.latency);
  json.if_set("warnings", measurement.warnings);
}

}  // namespace archdiff::report
