#include "render/measurement_text.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "render/performance_notes.h"
#include "report/wording.h"

namespace archdiff::render {
namespace {

using results::Measurement;
using results::OutputDrift;

constexpr std::size_t kMostOutputs = 3;

std::string on_inputs(const Measurement& measurement) {
  return "on " + counted(measurement.samples, "input");
}

double largest_difference(const Measurement& measurement) {
  double largest = 0;
  for (const OutputDrift& output : measurement.outputs) largest = std::max(largest, output.max_abs);
  return largest;
}

std::string equal_outputs(const Measurement& measurement) {
  const double largest = largest_difference(measurement);
  const char* which = measurement.unpaired_outputs.empty() ? "outputs" : "shared outputs";
  if (largest == 0) return fmt::format("{} equal exactly {}", which, on_inputs(measurement));
  return fmt::format("{} equal within {} {}", which,
                     format_small(std::pow(10.0, std::ceil(std::log10(largest)))),
                     on_inputs(measurement));
}

void describe_output(Phrase& phrase, const OutputDrift& output) {
  phrase.code(output.name);
  if (output.shape.base != output.shape.head) {
    phrase.words(" went from ").code(output.shape.base).words(" to ").code(output.shape.head);
    return;
  }
  std::string_view joint = " ";
  if (output.max_abs > 0) {
    phrase.words(std::exchange(joint, " and "))
        .words(fmt::format("by up to {} (relative {})", format_small(output.max_abs),
                           format_small(output.max_rel)));
  }
  if (output.new_nans > 0) {
    phrase.words(std::exchange(joint, " and "))
        .words(fmt::format("with {} new NaN", output.new_nans));
  }
  if (output.mismatches > 0) {
    phrase.words(joint).words(fmt::format("in {} non-numeric values", output.mismatches));
  }
}

void describe_divergence(Phrase& phrase, const results::Divergence& node) {
  phrase.code(node.op);
  if (node.name.empty()) {
    phrase.words(fmt::format(" node[{}]", node.index));
  } else {
    phrase.words(" ").code(node.name);
  }
  if (!node.module.empty()) phrase.words(" in ").code(node.module);
  if (!node.after.head.empty()) phrase.words(", after the new ").code(node.after.head);
  if (!node.after.base.empty()) {
    phrase.words(node.after.head.empty() ? ", which no longer follows " : " in place of ");
    phrase.code(node.after.base);
  }
  if (!node.after_module.empty()) phrase.words(" in ").code(node.after_module);
}

void describe_drift(Phrase& note, const Measurement& measurement) {
  note.words(fmt::format("outputs drift {}, past atol {} and rtol {}", on_inputs(measurement),
                         format_small(measurement.atol), format_small(measurement.rtol)));
  std::size_t drifted = 0;
  for (const OutputDrift& output : measurement.outputs) {
    if (output.drifted && ++drifted <= kMostOutputs) {
      describe_output(note.words(drifted == 1 ? ": " : "; "), output);
    }
  }
  if (drifted > kMostOutputs) note.words(fmt::format("; and {} more", drifted - kMostOutputs));
  if (measurement.divergence) {
    describe_divergence(note.words(". Values first part at "), *measurement.divergence);
  }
  if (measurement.weights_differ) note.words(". The weights differ too");
}

void describe_outcome(Phrase& note, const Measurement& measurement) {
  switch (measurement.status) {
    case Measurement::Status::NotMeasured:
      note.words("was not measured: ").code(measurement.reason);
      return;
    case Measurement::Status::LoadFailed:
    case Measurement::Status::RunFailed:
      note.words(
          fmt::format("no longer {} in ONNX Runtime {}: ",
                      measurement.status == Measurement::Status::LoadFailed ? "loads" : "runs",
                      measurement.runtime_version));
      note.code(measurement.reason);
      return;
    case Measurement::Status::Measured: break;
  }
  if (measurement.drifted) {
    describe_drift(note, measurement);
  } else if (measurement.outputs.empty()) {
    note.words("runs on both sides, but no outputs were compared");
  } else {
    note.words("has ").words(equal_outputs(measurement));
  }
  if (!measurement.unpaired_outputs.empty()) {
    list_names(note.words(". Not compared: "), measurement.unpaired_outputs);
  }
  if (!measurement.dims.empty()) list_dims(note.words(". Run with "), measurement.dims);
  note.words(".");
}

}  // namespace

std::vector<Phrase> measurement_notes(const Model& model, const SubModel& sub_model) {
  if (!sub_model.measurement) return {};
  const Measurement& measurement = *sub_model.measurement;
  Phrase subject;
  subject.code(model.name);
  if (model.sub_models.size() > 1) subject.words(" / ").code(sub_model.name);
  subject.words(" ");

  std::vector<Phrase> notes{subject};
  describe_outcome(notes.back(), measurement);
  if (const auto& latency = measurement.latency; latency && latency->changed) {
    notes.push_back(subject);
    notes.back().words(fmt::format(
        "is {}: it takes {:.2f}× the time (99% confidence interval {:.2f} to {:.2f}, {} rounds).",
        latency->ratio > 1 ? "slower" : "faster", latency->ratio, latency->low, latency->high,
        latency->rounds));
  }
  for (const std::string& warning : measurement.warnings) {
    notes.push_back(subject);
    notes.back().words(warning);
  }
  return notes;
}

std::optional<Line> measurement_remark(const SubModel& sub_model) {
  if (!sub_model.measurement) return std::nullopt;
  const Measurement& measurement = *sub_model.measurement;
  Phrase remark;
  if (measurement.status == Measurement::Status::LoadFailed ||
      measurement.status == Measurement::Status::RunFailed) {
    describe_outcome(remark.words("Head "), measurement);
    return Line{Mark::Broken, remark};
  }
  if (measurement.outputs.empty()) return std::nullopt;
  if (!measurement.drifted) return Line{Mark::Info, remark.words(equal_outputs(measurement))};
  remark.words("as shipped, outputs differ ");
  if (const double largest = largest_difference(measurement); largest > 0) {
    remark.words(fmt::format("by up to {} ", format_small(largest)));
  }
  remark.words(on_inputs(measurement));
  if (!measurement.weights_differ && measurement.divergence) {
    describe_divergence(remark.words(", first at "), *measurement.divergence);
  }
  return Line{Mark::Different, remark};
}

}  // namespace archdiff::render
