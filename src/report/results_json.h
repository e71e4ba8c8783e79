#pragma once

#include "report/json_fields.h"
#include "results/results.h"

// The "results" of a report and of a sub-model in report.json.
namespace archdiff::report {

struct WorstResults {
  results::Verdict verdict = results::Verdict::Same;
};

void describe(JsonObject<WorstResults> auto& json, auto& worst) {
  json.required("verdict", worst.verdict);
}

void describe(JsonObject<results::Shift> auto& json, auto& shift) {
  json.always("name", shift.name);
  json.always("relative", shift.relative);
  json.always("cosine", shift.cosine);
  json.if_set("top1", shift.top1);
  json.if_set("peak", shift.peak);
}

void describe(JsonObject<results::ExampleRun> auto& json, auto& example) {
  json.required("name", example.name);
  json.always("outputs", example.outputs);
  json.if_set("trouble", example.trouble);
  json.if_set("generated", example.generated);
}

void describe(JsonObject<results::WitnessFiles> auto& json, auto& witness) {
  json.required("inputs", witness.inputs);
  json.if_set("base", witness.models.base);
  json.if_set("head", witness.models.head);
}

void describe(JsonObject<results::Results> auto& json, auto& results) {
  json.required("verdict", results.verdict);
  json.if_set("cause", results.cause);
  json.if_set("reason", results.reason);
  json.if_set("remedy", results.remedy);
  json.if_set("node", results.node);
  json.if_set("when", results.when);
  json.if_set("unread", results.unread);
  json.always("weights", results.weights);
  json.if_set("sizes", results.sizes);
  json.if_set("trials", results.trials);
  json.if_set("covered", results.covered);
  json.if_set("decisions", results.decisions);
  json.if_set("outputs", results.outputs);
  json.if_set("examples", results.examples);
  json.if_set("witness", results.witness);
  json.if_set("runtime_version", results.runtime_version);
}

}  // namespace archdiff::report
