#include "results/cause.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

namespace archdiff::results {
namespace {

using enum Cause;
using enum Verdict;

struct Row {
  Cause cause;
  std::string_view id;
  Verdict verdict;
  std::string_view reason;  // {0} is the side, and {1} the detail
  std::string_view remedy;
};

constexpr std::string_view kGiveTensors = "Give real inputs under examples in .archdiff.yml.";
constexpr std::string_view kSeeOnExamples =
    "To see how far the outputs move, give real inputs under examples in .archdiff.yml.";
constexpr std::string_view kExportSmaller =
    "Export a copy with fewer or smaller layers beside it, which can be judged.";

// clang-format off
constexpr auto kRows = std::to_array<Row>({
    {HeadDoesNotLoad, "head-does-not-load", Broken, "{1}"},
    {HeadFails, "head-fails", Broken, "{1}"},
    {HeadOverLimit, "head-over-limit", Broken, "head passes {1}, which base stays far below"},
    {DataFileLost, "data-file-lost", Broken, "head's data file {1} is missing"},

    {ValuesDiffer, "values-differ", Different, "values differ"},
    {NewNan, "new-nan", Different, "head gives a new NaN or infinity"},
    {ShapeDiffers, "shape-differs", Different, "the output {1} has another shape"},
    {OtherOutput, "other-output", Different, "an output is now another value"},
    {OptimizedDiffers, "optimized-differs", Different,
     "head computes other values once ONNX Runtime optimizes it"},
    {Drift, "drift", Different, "as shipped, outputs drift beyond measure.atol and measure.rtol"},
    {TooMuchLost, "too-much-lost", Different, "rounding loses more than {1}"},
    {SliceLost, "slice-lost", Different, "rounding ruins {1}"},
    {FewAgree, "few-agree", Different, "after rounding, the top-1 agreement of {1}"},
    {OneClass, "one-class", Different, "after rounding, class {1} always wins"},
    {RoundsToNan, "rounds-to-nan", Different, "rounding gives {1} a new NaN or infinity"},
    {NewWeights, "new-weights", Different, "weights have new values"},
    {WeightMisplaced, "weight-misplaced", Different,
     "the weight {1} is now read where another one was"},
    {OutputGone, "output-gone", Different, "the output {1} is gone"},

    {NotTried, "not-tried", Unknown, "no trial reached a change", kGiveTensors},
    {NoRuntime, "no-runtime", Unknown, "{1}",
     "Name an ONNX Runtime library with --runtime, in a job that may run models."},
    {Unsupported, "unsupported", Unknown, "ONNX Runtime cannot run {0}: {1}",
     "Give --runtime the ONNX Runtime library that you deploy, or export a copy for the CPU."},
    {NoValues, "no-values", Unknown, "{0} cannot be run: {1}",
     "Export it with the values of its tensors."},
    {Interrupted, "interrupted", Unknown, "while it ran {0}, {1}",
     "Run it again, on a machine with more free memory."},
    {OutOfTime, "out-of-time", Unknown, "{0} passed {1}", "Raise measure.timeout."},
    {OutOfMemory, "out-of-memory", Unknown, "{0} passed {1}", "Raise measure.memory."},
    {BaseFails, "base-fails", Unknown, "base does not run: {1}",
     "Test head yourself, since base gives nothing to compare it with."},
    {BothFail, "both-fail", Unknown, "base does not run, and nor does head: {1}",
     "Check the export, or give sizes under dims or real inputs under examples in .archdiff.yml."},
    {BaseNan, "base-nan", Unknown, "base computes NaN on all generated inputs", kGiveTensors},
    {NoInput, "no-input", Unknown, "cannot make up the value {1}",
     "Declare it as a tensor with a shape, or give real inputs under examples in .archdiff.yml."},
    {InputsMisfit, "inputs-misfit", Unknown, "no tensor suits the input {1} on both sides",
     "Export both sides with the same input shapes, or with symbolic ones."},
    {NewInputFails, "new-input-fails", Unknown,
     "head does not run on the values made up for its new inputs: {1}", kGiveTensors},
    {PartFails, "part-fails", Unknown, "a part of head does not run on made-up values: {1}",
     kSeeOnExamples},
    {GivenSizesRefused, "given-sizes-refused", Unknown,
     "the sizes or tensors that were given could not be run: {1}",
     "Correct dims or the examples in .archdiff.yml, or give the other sizes too."},
    {TooLarge, "too-large", Unknown, "a change is too large to be run{1}", kExportSmaller},
    {TooManyWindows, "too-many-windows", Unknown,
     "the changes are too many for each to be run on its own",
     "Compare fewer changes at a time, or export the model with fewer layers as well."},
    {OverBudget, "over-budget", Unknown, "the trials need more operations than their budget",
     kExportSmaller},
    {NotSeparable, "not-separable", Unknown, "a change cannot be judged apart from the rest",
     kSeeOnExamples},
    {DecisionUnreached, "decision-unreached", Unknown,
     "no trial made a changed decision go both ways",
     "Give inputs that reach it under examples in .archdiff.yml."},
    {SizeUnreached, "size-unreached", Unknown,
     "a changed decision switches near {1}, which is too large to be run",
     "If you never feed that much, give a max under sizes in .archdiff.yml."},
    {SmallErrors, "small-errors", Unknown,
     "the outputs differ, but no single change makes them: small errors add up",
     kSeeOnExamples},
    {MadeUpValues, "made-up-values", Unknown,
     "the outputs agree, but a change would compute other values if other numbers came there",
     "Check that such numbers cannot come there."},
    {UnrelatedWeights, "unrelated-weights", Unknown,
     "a rewrite reads other weights than base did, and nothing tells how they correspond",
     "Export both sides from the same weights, and include those in the files."},
    {RandomDraws, "random-draws", Unknown, "head draws its random numbers in another way",
     "Check that they have the same distribution."},
    {NotLifted, "not-lifted", Unknown, "the rounding cannot be taken out{1}",
     "Compare the exports before they are quantized as well."},
    {LossUnmeasured, "loss-unmeasured", Unknown,
     "it is the same function, but what rounding loses could not be measured{1}", kExportSmaller},
    {OtherChoices, "other-choices", Unknown,
     "it is the same function, but {1} moves past its limit, perhaps only by choosing otherwise",
     "Check its accuracy yourself, and raise precision.max_error in .archdiff.yml if that is fine."},
    {OutOfCalibration, "out-of-calibration", Unknown,
     "generated inputs lie outside the range that the quantization was calibrated for", kGiveTensors},
    {Misdeclared, "misdeclared", Unknown,
     "head declares a type or a shape that it does not compute",
     "Remove its value_info, and run ONNX's shape inference on it."},
    {NewOutput, "new-output", Unknown, "base has nothing to compare the new output {1} with",
     "Test that output yourself."},
    {UnknownFields, "unknown-fields", Unknown,
     "fields from a newer ONNX changed, and archdiff cannot run them", "Update archdiff."},
    {TableChanged, "table-changed", Unknown,
     "{1} changed, and generated inputs may not reach all its entries",
     kSeeOnExamples},
});
// clang-format on

static_assert(kRows.size() == std::to_underlying(TableChanged) + 1 &&
              std::ranges::is_sorted(kRows, std::less_equal(), &Row::cause));

const Row& row_of(Cause cause) {
  return kRows.at(std::to_underlying(cause));
}

}  // namespace

std::vector<std::string_view> enum_names(Cause /*unused*/) {
  return kRows | std::views::transform(&Row::id) | std::ranges::to<std::vector>();
}

Verdict verdict_of(Cause cause) {
  return row_of(cause).verdict;
}

std::string reason_for(Cause cause, Side side, std::string_view detail) {
  return fmt::format(fmt::runtime(row_of(cause).reason), name_of(side), detail);
}

std::string_view remedy_for(Cause cause) {
  return row_of(cause).remedy;
}

}  // namespace archdiff::results
