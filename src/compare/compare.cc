#include "compare/compare.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "compare/compare_files.h"
#include "compare/model_notes.h"
#include "compare/renames.h"
#include "support/error.h"
#include "support/parallel.h"

namespace archdiff::compare {
namespace {

using report::Status;

// A zoo's models resemble each other far more than the parts of one model do.
constexpr double kRenamedModelLikeness = 0.9;
constexpr double kRenamedSubModelLikeness = 0.6;

/// A model as each side has it. The two differ for a renamed one.
using JobPair = Sides<const ModelJob*>;

bool is_absent(const ModelFiles& side) {
  return side.files.empty() && !side.failure;
}

void add_to_sketch(Sketch& sketch, const ModelJob& job, Side side, const SubModelFile& file) {
  try {
    sketch.add(load_side({{&file, &file}, {&job.sides.base, &job.sides.head}, &job.options}, side));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is reported when it is compared
  }
}

/// Moves the base of each renamed item to its head. `only_on` tells whether just one side has an
/// item, and `sketch` what that side looks like.
template <typename Item, typename OnlyOn, typename MakeSketch>
void join_renamed(std::vector<Sides<const Item*>>& items, double least_likeness, OnlyOn only_on,
                  MakeSketch sketch) {
  Sides<std::vector<std::size_t>> strays;
  for (std::size_t i = 0; i < items.size(); ++i) {
    for (const Side side : kSides) {
      if (only_on(items[i], side)) strays[side].push_back(i);
    }
  }
  if (strays.base.empty() || strays.head.empty()) return;
  Sides<std::vector<Sketch>> sketches;
  for (const Side side : kSides) {
    for (const std::size_t i : strays[side])
      sketches[side].push_back(sketch(*items[i][side], side));
  }
  for (const auto [base, head] : pair_alike(sketches, least_likeness)) {
    items[strays.head[head]].base = std::exchange(items[strays.base[base]], {}).base;
  }
  std::erase(items, Sides<const Item*>{});
}

std::vector<JobPair> pair_models(const std::vector<ModelJob>& jobs) {
  std::vector<JobPair> models;
  models.reserve(jobs.size());
  for (const ModelJob& job : jobs) models.push_back({&job, &job});
  join_renamed(
      models, kRenamedModelLikeness,
      [](const JobPair& model, Side side) {
        return !model.head->sides[side].failure && is_absent(model.head->sides[opposite(side)]);
      },
      [](const ModelJob& job, Side side) {
        Sketch sketch;
        for (const SubModelFile& file : job.sides[side].files)
          add_to_sketch(sketch, job, side, file);
        return sketch;
      });
  return models;
}

std::vector<FilePair> pair_files(const JobPair& model) {
  const Sides<const ModelFiles*> sides{&model.base->sides.base, &model.head->sides.head};
  if (sides.head->failure) return {};
  std::map<std::string_view, Sides<const SubModelFile*>> by_name;
  for (const Side side : kSides) {
    if (sides[side]->failure) continue;
    for (const SubModelFile& file : sides[side]->files) by_name[file.name][side] = &file;
  }
  std::vector<Sides<const SubModelFile*>> files;
  files.reserve(by_name.size());
  for (const auto& [name, pair] : by_name) files.push_back(pair);
  join_renamed(
      files, kRenamedSubModelLikeness,
      [](const auto& pair, Side side) { return pair[opposite(side)] == nullptr; },
      [&](const SubModelFile& file, Side side) {
        Sketch sketch;
        add_to_sketch(sketch, *model[side], side, file);
        return sketch;
      });
  std::vector<FilePair> pairs;
  pairs.reserve(files.size());
  for (const auto& pair : files)
    pairs.push_back({pair, sides, &model.head->options, model.head->name});
  return pairs;
}

report::Model sum_up(const JobPair& model, std::span<FileOutcome> outcomes) {
  report::Model result{.name = model.head->name};
  for (const Side side : kSides) {
    if (const auto& failure = model[side]->sides[side].failure) result.failures.push_back(*failure);
  }
  bool failed = !result.failures.empty();
  std::vector<metrics::SubModelFigures> parts;
  for (FileOutcome& outcome : outcomes) {
    failed = failed || outcome.sub_model.status == Status::Failed;
    result.severity = std::max(result.severity, outcome.sub_model.severity);
    result.sub_models.push_back(std::move(outcome.sub_model));
    parts.push_back(std::move(outcome.figures));
  }
  if (!parts.empty())
    result.metrics = metrics::sum_and_judge(parts, model.head->options.thresholds);

  // A model that lost its data file is smaller, but no better.
  if (std::ranges::any_of(result.sub_models, [](const report::SubModel& part) {
        return part.has_verdict(results::Verdict::Broken);
      })) {
    for (metrics::MetricChange& figure : result.metrics) {
      if (figure.verdict == metrics::Verdict::Improved) figure.verdict = metrics::Verdict::Ok;
    }
  }
  if (failed) {
    result.status = Status::Failed;
  } else if (is_absent(model.base->sides.base)) {
    result.status = Status::Added;
  } else if (is_absent(model.head->sides.head)) {
    result.status = Status::Removed;
  } else if (model.base != model.head) {
    result.status = Status::Renamed;
    result.renamed_from = model.base->name;
    result.severity = report::Severity::Major;
  }
  return result;
}

/// A misspelt name would otherwise look as if that size had been tried.
std::vector<std::string> warn_of_unused_sizes(std::span<const FilePair> files,
                                              std::span<const FileOutcome> outcomes) {
  std::map<std::string, bool> is_used;
  for (const auto& [file, outcome] : std::views::zip(files, outcomes)) {
    const auto add = [&](const auto& settings) {
      for (const std::string& name : settings | std::views::keys)
        is_used[name] |= outcome.symbols.contains(name) || outcome.figures.unreadable;
    };
    const graph::DimSettings& dims = file.options->dims;
    add(dims.sizes);
    add(dims.formulas);
    add(dims.ranges);
    for (const std::string& formula : dims.formulas | std::views::values) {
      for (const std::string& symbol : graph::SizeExpression(formula).symbols())
        is_used[symbol] = true;
    }
  }
  std::vector<std::string> warnings;
  for (const auto& [name, used] : is_used) {
    if (!used)
      warnings.push_back(fmt::format(
          "No compared model has a dimension named {}, so what was given for it had no effect.",
          name));
  }
  return warnings;
}

void refuse_idle_examples(std::span<const ModelJob> jobs, std::span<const FilePair> files,
                          std::span<const FileOutcome> outcomes) {
  std::set<const examples::Example*> settled;
  for (const ModelJob& job : jobs) {
    for (const Offer& offer : job.options.examples) {
      if (!offer.must_fit || job.sides.base.failure || job.sides.head.failure)
        settled.insert(offer.example);
    }
  }
  struct Nearest {
    std::size_t inputs = 0;
    std::string reason;
  };
  std::map<const examples::Example*, Nearest> nearest;
  for (const auto& [file, outcome] : std::views::zip(files, outcomes)) {
    for (const Offer& offer : file.options->examples) {
      const auto misfit = outcome.misfits.find(offer.example);
      if (misfit == outcome.misfits.end() || !misfit->second.reason || outcome.figures.unreadable) {
        settled.insert(offer.example);
      } else if (Nearest& best = nearest[offer.example];
                 best.reason.empty() || misfit->second.inputs > best.inputs) {
        best = {misfit->second.inputs,
                fmt::format("for {}, {}",
                            (file.files.head ? file.files.head : file.files.base)->display_name,
                            *misfit->second.reason)};
      }
    }
  }
  for (const FilePair& file : files) {
    for (const Offer& offer : file.options->examples) {
      if (settled.contains(offer.example)) continue;
      throw Error(offer.example->origin, "fits no model: " + nearest[offer.example].reason,
                  "Give it an array for each input, under the input's name.");
    }
  }
}

}  // namespace

report::Report compare_models(const std::vector<ModelJob>& jobs, const Means& means) {
  const unsigned threads = means.threads;
  const std::vector<JobPair> models = pair_models(jobs);
  std::vector<FilePair> files;
  std::vector<std::size_t> file_counts;
  for (const JobPair& model : models) {
    const std::vector<FilePair> pairs = pair_files(model);
    files.insert(files.end(), pairs.begin(), pairs.end());
    file_counts.push_back(pairs.size());
  }

  // With many files, each gets a thread; with few, each gets them all. Timing needs a quiet
  // machine.
  const bool measures =
      std::ranges::any_of(jobs, [](const ModelJob& job) { return job.options.measure; });
  const bool across_files = !measures && files.size() >= std::size_t{2} * threads;
  runtime::Pool pool(means.host);
  std::vector<FileOutcome> outcomes(files.size());
  parallel_for(files.size(), across_files ? threads : 1, [&](std::size_t number) {
    outcomes[number] =
        compare_files(files[number], pool, means.witness_dir, across_files ? 1 : threads);
  });

  refuse_idle_examples(jobs, files, outcomes);

  ModelNotes model_notes(outcomes);
  report::Report report{.warnings = warn_of_unused_sizes(files, outcomes)};
  std::span<FileOutcome> rest = outcomes;
  for (std::size_t i = 0; i < models.size(); ++i) {
    report::Model& model =
        report.models.emplace_back(sum_up(models[i], rest.first(file_counts[i])));
    if (model.status == Status::Compared)
      model.notes = model_notes.notes_on(*models[i].head, rest.first(file_counts[i]));
    rest = rest.subspan(file_counts[i]);
  }
  return report;
}

}  // namespace archdiff::compare
