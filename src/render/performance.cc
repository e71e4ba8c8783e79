#include "render/performance.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "render/measurement_text.h"
#include "render/performance_notes.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::render {
namespace {

using metrics::Metric;
using metrics::MetricChange;
using results::Measurement;

/// With more models than this, only what moved is listed.
constexpr std::size_t kLongList = 5;
/// Names and stack traces move a file by a few bytes in most exports.
constexpr double kFileSizeNoise = 0.01;
/// Less than this would read as 0.0%.
constexpr double kLeastShare = 0.0005;
constexpr std::string_view kAbsent = "—";

std::string percent(double ratio) {
  return fmt::format("{:+.1f}%", (ratio - 1) * 100);
}

bool moved_by(double share, const MetricChange& figure) {
  const auto base = static_cast<double>(figure.base.value_or(0));
  return std::abs(static_cast<double>(figure.head.value_or(0)) - base) > share * base;
}

bool moved(const MetricChange& figure) {
  return figure.verdict != metrics::Verdict::Ok ||
         moved_by(figure.metric == Metric::FileSizeBytes ? kFileSizeNoise : kLeastShare, figure);
}

MetricRow metric_row(const MetricChange& figure) {
  const auto cell = [&](const std::optional<std::uint64_t>& amount) {
    return amount ? format_metric(figure.metric, *amount) : std::string(kAbsent);
  };
  MetricRow row{std::string(name_of(figure.metric)), cell(figure.base), cell(figure.head),
                std::string(kAbsent), figure.verdict};
  if (figure.partial()) row.metric += " (partial)";
  if (!figure.base || !figure.head) return row;
  if (figure.base == figure.head) {
    row.delta = "0";
  } else if (figure.partial() || *figure.base == 0 || !moved_by(kLeastShare, figure)) {
    // A share of what could be counted would pass for one of the whole.
    row.delta = format_change(figure.metric, {*figure.base, *figure.head});
  } else {
    row.delta = percent(static_cast<double>(*figure.head) / static_cast<double>(*figure.base));
  }
  return row;
}

MetricRow breach_row(const metrics::Breach& breach, const std::string& suffix) {
  MetricRow row{(breach.op.empty() ? "opset" : "denied op") + suffix, std::string(kAbsent),
                with_commas(breach.head), std::string(kAbsent), breach.verdict};
  if (!breach.base) return row;
  row.base = with_commas(*breach.base);
  row.delta = breach.base == breach.head
                  ? "0"
                  : format_change(Metric::NumNodes, {*breach.base, breach.head});
  return row;
}

std::string format_time(double milliseconds) {
  if (milliseconds < 0.9995) return fmt::format("{:.3g} µs", milliseconds * 1000);
  if (milliseconds < 999.5) return fmt::format("{:.3g} ms", milliseconds);
  return fmt::format("{:.2f} s", milliseconds / 1000);
}

void add_measured_rows(std::vector<MetricRow>& rows, const Measurement& measurement,
                       const std::string& suffix) {
  if (measurement.status == Measurement::Status::LoadFailed) {
    rows.push_back(
        {"loads" + suffix, "yes", "no", std::string(kAbsent), metrics::Verdict::Regression});
  } else if (measurement.status == Measurement::Status::RunFailed) {
    rows.push_back(
        {"runs" + suffix, "yes", "no", std::string(kAbsent), metrics::Verdict::Regression});
  }
  if (measurement.drifted) {
    rows.push_back({"outputs" + suffix, std::string(kAbsent), std::string(kAbsent), "drift",
                    metrics::Verdict::Warning});
  }
  if (const auto& latency = measurement.latency) {
    rows.push_back({"latency" + suffix, format_time(latency->milliseconds.base),
                    format_time(latency->milliseconds.head),
                    latency->changed ? fmt::format("{} ({} to {})", percent(latency->ratio),
                                                   percent(latency->low), percent(latency->high))
                                     : "within noise",
                    latency->verdict});
    if (latency->max) rows.back().delta += ", past " + format_time(*latency->max);
  }
}

ModelPerformance performance_of(const Model& model, bool is_long_list) {
  ModelPerformance result{.name = model.name};
  std::vector<const MetricChange*> listed;
  for (const MetricChange& figure : model.metrics) {
    const bool always =
        (figure.metric == Metric::ModelSizeBytes && (!is_long_list || !figure.left_out.empty())) ||
        (figure.metric == Metric::NumNodes && !is_long_list);
    if (!always && (!figure.head || !moved(figure))) continue;
    listed.push_back(&figure);
    result.rows.push_back(metric_row(figure));
  }
  result.notes = metric_notes(model, listed);
  for (const SubModel& sub_model : model.sub_models) {
    const std::string suffix =
        model.sub_models.size() > 1 ? fmt::format(" ({})", sub_model.name) : "";
    for (const metrics::Breach& breach : sub_model.breaches) {
      result.rows.push_back(breach_row(breach, suffix));
      result.notes.push_back(
          Phrase().code(model.name + suffix).words(" ").append(ceiling_phrase(breach)).words("."));
    }
    if (!sub_model.measurement) continue;
    add_measured_rows(result.rows, *sub_model.measurement, suffix);
    std::ranges::move(measurement_notes(model, sub_model), std::back_inserter(result.notes));
  }
  return result;
}

bool is_quiet(const Model& model) {
  const auto has_news = [](const MetricChange& figure) {
    return moved(figure) || !figure.left_out.empty();
  };
  const auto ran_alike = [](const SubModel& sub_model) {
    const auto& run = sub_model.measurement;
    const bool is_timed_alike =
        !run || !run->latency || (!run->latency->changed && !run->latency->max);
    return sub_model.breaches.empty() && is_timed_alike &&
           (!run || (run->status == Measurement::Status::Measured && !run->drifted &&
                     run->warnings.empty()));
  };
  return std::ranges::none_of(model.metrics, has_news) &&
         std::ranges::all_of(model.sub_models, ran_alike);
}

metrics::Verdict worst_verdict(const ModelPerformance& model) {
  metrics::Verdict worst = metrics::Verdict::Ok;
  for (const MetricRow& row : model.rows) worst = std::max(worst, row.verdict);
  return worst;
}

Phrase closing_line(const Report& report, const PerformanceView& view) {
  const auto models_with = [&](metrics::Verdict verdict) {
    return std::ranges::count(view.shown, verdict, worst_verdict);
  };
  const auto failed = std::ranges::count(report.models, Status::Failed, &Model::status);
  const auto skipped = std::ranges::count(report.models, Status::Skipped, &Model::status);
  const auto count = [](std::ptrdiff_t models) { return counted(models, "model"); };

  std::vector<std::string> sentences;
  if (const auto models = models_with(metrics::Verdict::Regression)) {
    sentences.push_back(fmt::format("🔴 Performance regression in {}.", count(models)));
  }
  if (const auto models = models_with(metrics::Verdict::Warning)) {
    sentences.push_back(fmt::format("⚠️ Worth a look in {}.", count(models)));
  }
  if (sentences.empty()) {
    const bool nothing_ran = view.shown.empty() && view.quiet.empty();
    sentences.emplace_back(nothing_ran                       ? "No model was compared."
                           : failed > 0 || report.incomplete ? "Nothing is flagged so far."
                                                             : "No performance regressions.");
  }
  if (failed > 0) sentences.push_back(fmt::format("{} could not be compared.", count(failed)));
  if (skipped > 0) sentences.insert(sentences.begin(), fmt::format("{} skipped.", count(skipped)));
  if (report.incomplete) sentences.emplace_back("Some models are missing from this report.");
  return Phrase().words(fmt::format("{}", fmt::join(sentences, " ")));
}

}  // namespace

PerformanceView performance_view(const Report& report) {
  PerformanceView view;
  const bool is_long_list = report.models.size() > kLongList;
  std::size_t quiet = 0;
  for (const Model& model : report.models) {
    if (is_long_list && !model.metrics.empty() && is_quiet(model)) {
      ++quiet;
    } else if (ModelPerformance performance = performance_of(model, is_long_list);
               !performance.rows.empty()) {
      view.shown.push_back(std::move(performance));
    }
  }
  if (quiet > 0)
    view.quiet.words(fmt::format("Nothing moved noticeably in {}.", counted(quiet, "model")));
  std::ranges::stable_sort(view.shown, std::greater(), worst_verdict);
  view.closing = closing_line(report, view);
  return view;
}

}  // namespace archdiff::render
