#include "compare/compare_files.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "compare/bound_examples.h"
#include "diff/diff.h"
#include "findings/findings.h"
#include "infer/defaults.h"
#include "infer/sizes.h"
#include "judge/judge.h"
#include "load/load.h"
#include "match/match.h"
#include "metrics/ceilings.h"
#include "metrics/profile.h"
#include "support/error.h"
#include "support/parallel.h"
#include "targets/targets.h"

namespace archdiff::compare {
namespace {

using report::Severity;
using report::Status;

std::vector<report::Port> describe_ports(const graph::Model& model,
                                         const std::vector<graph::Port>& ports) {
  std::vector<report::Port> described;
  described.reserve(ports.size());
  for (const graph::Port& port : ports) {
    described.push_back(
        {std::string(model.values[port.value].name), to_string(model.type_of(port))});
  }
  return described;
}

load::Options load_options(const FilePair& pair, Side side) {
  return {.read_weights = !pair.options->ignore_weights,
          .allowed_roots = pair.sides[side]->allowed_roots,
          .display_name = pair.files[side]->display_name};
}

/// Each with the side that it is about, or both.
std::vector<std::string> by_side(const Sides<std::vector<std::string>>& warnings) {
  std::vector<std::string> lines;
  for (const Side side : kSides) {
    for (const std::string& warning : warnings[side]) {
      const bool on_both = std::ranges::contains(warnings[opposite(side)], warning);
      if (on_both && side == Side::Base) continue;
      lines.push_back(fmt::format("{}: {}", on_both ? "base and head" : name_of(side), warning));
    }
  }
  return lines;
}

/// Any name as one folder's, which no other name gets.
std::string folder_name(std::string_view name) {
  std::string folder;
  for (const unsigned char letter : name) {
    const bool is_plain =
        letter >= ' ' && letter != '/' && letter != '%' && (letter != '.' || !folder.empty());
    folder += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return folder.empty() ? "%" : folder;
}

class FileComparison {
 public:
  FileComparison(const FilePair& pair, runtime::Pool& pool,
                 const std::filesystem::path& witness_dir, unsigned threads)
      : pair_(pair),
        options_(*pair.options),
        pool_(pool),
        witness_dir_(witness_dir),
        threads_(threads) {
    result_.name = (pair.files.head != nullptr ? pair.files.head : pair.files.base)->name;
  }

  FileOutcome run() && {
    load();
    metrics::SubModelFigures figures{result_.name, true};
    try {
      figures = examine();
    } catch (const Error& error) {  // weights are read only now
      if (drop_damaged_sides()) {
        figures = examine();
      } else {
        result_.failures.push_back({Side::Head, error.what()});
      }
    }
    conclude();
    FileOutcome outcome{.figures = std::move(figures), .symbols = std::move(symbols_)};
    if (examples_) {
      outcome.read_files = std::move(examples_->files);
      outcome.misfits = std::move(examples_->misfits);
    }
    for (const Side side : kSides) {
      if (!models_[side]) continue;
      std::ranges::move(load::data_paths(*models_[side]), back_inserter(outcome.read_files));
      outcome.interfaces[side].emplace(result_.name, *models_[side]);
    }
    for_each_side(threads_,
                  [&](Side side) { models_[side].reset(); });  // a large one takes a while to free
    outcome.sub_model = std::move(result_);
    return outcome;
  }

 private:
  bool has_both() const { return models_.base && models_.head; }

  Sides<const graph::Model*> models() const {
    return {models_.base ? &*models_.base : nullptr, models_.head ? &*models_.head : nullptr};
  }

  static void side_by_side(const std::vector<std::function<void()>>& tasks, unsigned threads) {
    parallel_for(tasks.size(), threads, [&](std::size_t number) { tasks[number](); });
  }

  void load() {
    Sides<std::string> errors;
    for_each_side(threads_, [&](Side side) {
      try {
        if (pair_.files[side] != nullptr) models_[side] = load_side(pair_, side);
      } catch (const Error& error) {
        errors[side] = error.what();
      }
    });
    for (const Side side : kSides) {
      if (!errors[side].empty()) result_.failures.push_back({side, errors[side]});
    }
  }

  metrics::SubModelFigures examine() {
    if (has_both()) match();
    infer_shapes();
    bind_examples();
    diff::Diff diff;
    metrics::SubModelFigures figures;
    side_by_side(
        {[&] { diff = differences(); }, [&] { profile(Side::Base); }, [&] { profile(Side::Head); }},
        threads_);
    // Timing needs a quiet machine.
    side_by_side({[&] { explain(diff); }, [&] { figures = make_figures(diff); }},
                 options_.measure ? 1 : threads_);
    check_targets();
    result_.changes = std::move(diff.changes);
    return figures;
  }

  /// False if both sides are sound.
  bool drop_damaged_sides() {
    const std::size_t known = result_.failures.size();
    for (const Side side : kSides) {
      try {
        if (models_[side]) load::check_values(*models_[side], load_options(pair_, side));
      } catch (const Error& error) {
        result_.failures.push_back({side, error.what()});
        models_[side].reset();
      }
    }
    matching_.reset();
    result_ = {.name = result_.name, .failures = result_.failures};
    return result_.failures.size() > known;
  }

  void match() {
    matching_ =
        match::match_models(*models_.base, *models_.head,
                            {.ignore_port_names = options_.ignore_port_names, .threads = threads_});
  }

  void infer_shapes() {
    shapes_ = infer::choose_sizes(models(), matching_ ? &*matching_ : nullptr, options_.dims,
                                  infer::kPlanForFigures, threads_)
                  .shapes;
    Sides<std::vector<std::string>> warnings;
    for_each_side(threads_, [&](Side side) {
      if (!models_[side]) return;
      infer::Shapes& shapes = shapes_[side];
      infer::confirm_defaults(*models_[side], shapes);

      warnings[side] = std::move(shapes.warnings);
      if (has_both())
        std::ranges::copy(models_[side]->warnings, std::back_inserter(warnings[side]));
    });
    for (const Side side : kSides) {
      if (!models_[side]) continue;
      symbols_.merge(port_symbols(*models_[side]));
      for (const auto& [symbol, size] : shapes_[side].assumed) symbols_.insert(symbol);
    }
    result_.warnings = by_side(warnings);
    if (has_both()) warn_of_absent_values();
  }

  void warn_of_absent_values() {
    Sides<std::vector<std::string>> warnings;
    bool is_usual = !options_.ignore_weights;
    for (const Side side : kSides) {
      for (const std::string& file : models_[side]->absent_files) {
        if (!std::ranges::contains(result_.absent_files, file))
          result_.absent_files.push_back(file);
      }
      if (!models_[side]->absent_values.empty()) warnings[side] = {models_[side]->absent_values};
      is_usual &= std::ranges::any_of(models_[side]->tensors, [](const graph::Tensor& tensor) {
        return tensor.is_weight && !tensor.has_data();
      });
    }
    std::ranges::copy(by_side(warnings), std::back_inserter(result_.warnings));
    if (is_usual) result_.weight_warnings = by_side(warnings);
  }

  void bind_examples() {
    examples_.emplace(pair_, models());
    std::ranges::copy(examples_->warnings, std::back_inserter(result_.warnings));
  }

  void profile(Side side) {
    if (models_[side]) profiles_[side] = metrics::profile(*models_[side], shapes_[side]);
  }

  diff::Diff differences() const {
    if (!has_both()) return {};
    return diff::diff_models(*models_.base, *models_.head, *matching_,
                             {options_.ignore_weights,
                              options_.ignore_port_names,
                              threads_,
                              {shapes_.base.output_elements, shapes_.head.output_elements}});
  }

  judge::RunnerFor runner_for() {
    return [this](const diff::Matched& models) {
      return pool_.runner_for(models.models, models.matching, options_.run_settings, threads_);
    };
  }

  judge::Options judge_options() const {
    return {.settings = options_.run_settings,
            .dims = options_.dims,
            .gives_verdict = !options_.ignore_results,
            .names_runtime = !pool_.host().library.empty(),
            .measures = options_.measure ? &options_.thresholds : nullptr,
            .witness_root = witness_dir_,
            .witness_folder =
                std::filesystem::path(folder_name(pair_.model)) / folder_name(result_.name),
            .ignores_port_names = options_.ignore_port_names,
            .threads = threads_,
            .examples = examples_->for_both,
            .limits = options_.precision};
  }

  void check_fidelity(const diff::Pair& pair, const Sides<infer::Shapes>& shapes) {
    if (options_.ignore_results) return;
    judge::Fidelity fidelity =
        judge::check_fidelity(pair, shapes, examples_->recorded, runner_for(), judge_options());
    if (!fidelity.lost.empty())
      result_.notes.insert(result_.notes.begin(), notes::note_unfaithful(fidelity.lost));
    std::ranges::move(fidelity.warnings, std::back_inserter(result_.warnings));
  }

  /// A new model has only its source to be compared with, so it stands in for base too.
  void check_new_model() {
    if (examples_->recorded.empty()) return;
    const graph::Model& head = *models_.head;
    const match::Matching matching = match::match_models(head, head);
    const diff::Diff none;
    check_fidelity({{{&head, &head}, matching}, none, options_.ignore_weights},
                   {infer::infer_shapes(head, {}), infer::infer_shapes(head, {})});
  }

  /// The verdict, the notes and the findings.
  void explain(const diff::Diff& diff) {
    if (!has_both()) return check_new_model();
    if (matching_->coarse) {
      result_.warnings.emplace_back(
          "the graphs differ so much that matching ran out of its work budget: the report is "
          "complete, but coarser than it could be");
    }
    const diff::Pair pair{
        {{&*models_.base, &*models_.head}, *matching_}, diff, options_.ignore_weights};
    judge::Judgement judgement = judge::judge(pair, shapes_, runner_for(), judge_options());
    result_.results = std::move(judgement.results);
    result_.measurement = std::move(judgement.measurement);
    notes::Evidence evidence;
    if (result_.results) evidence = {result_.results->verdict, judgement.overflow};
    result_.notes = notes::notes_on(pair, shapes_, evidence, options_.notes);
    check_fidelity(pair, shapes_);
    if (!diff.changes.empty())
      result_.findings = findings::fold(pair, std::move(judgement.effects));
  }

  void check_targets() {
    if (!models_.head || pair_.sides.base->failure || !result_.failures.empty()) return;
    const auto subject = [&](Side side) { return targets::Subject{*models_[side], shapes_[side]}; };
    const auto base = models_.base ? std::optional(subject(Side::Base)) : std::nullopt;
    std::vector<targets::News> news(options_.targets.size());
    parallel_for(news.size(), threads_, [&](std::size_t number) {
      news[number] = news_on(*options_.targets[number], base ? &*base : nullptr,
                             subject(Side::Head), options_.tables);
    });
    for (targets::News& each : news) {
      std::ranges::move(each.notes, std::back_inserter(result_.notes));
      std::ranges::move(each.warnings, std::back_inserter(result_.warnings));
    }
  }

  bool has_failed() const {
    return !result_.failures.empty() || pair_.sides.base->failure || pair_.sides.head->failure;
  }

  metrics::SubModelFigures make_figures(const diff::Diff& diff) {
    const auto profile = [&](Side side) { return models_[side] ? &profiles_[side] : nullptr; };
    metrics::SubModelFigures figures =
        metrics::figures_of(result_.name, {profile(Side::Base), profile(Side::Head)},
                            matching_ ? &*matching_ : nullptr, diff.tensors);
    figures.unreadable = has_failed();
    for (const metrics::MetricChange& figure : figures.rows) {
      if (figure.metric == metrics::Metric::NumNodes) result_.nodes = {figure.base, figure.head};
    }
    return figures;
  }

  void conclude() {
    result_.severity = diff::worst_of(result_.changes);
    if (models_.head)
      result_.breaches = metrics::breaches_of(models_.base ? &*models_.base : nullptr,
                                              *models_.head, options_.ceilings);
    if (models_.head && !models_.base) {
      result_.inputs = describe_ports(*models_.head, models_.head->main().inputs);
      result_.outputs = describe_ports(*models_.head, models_.head->main().outputs);
    }
    if (has_failed()) {
      result_.status = Status::Failed;
    } else if (!models_.base) {
      result_.status = Status::Added;
      result_.severity = Severity::Moderate;
    } else if (!models_.head) {
      result_.status = Status::Removed;
      result_.severity = Severity::Major;
    } else if (pair_.files.base->name != result_.name) {
      result_.status = Status::Renamed;
      result_.renamed_from = pair_.files.base->name;
      result_.severity = Severity::Major;
    }
  }

  const FilePair& pair_;
  const CompareOptions& options_;
  runtime::Pool& pool_;
  const std::filesystem::path& witness_dir_;
  unsigned threads_;
  graph::SymbolSet symbols_;
  Sides<std::optional<graph::Model>> models_;
  Sides<metrics::Profile> profiles_;
  Sides<infer::Shapes> shapes_;
  std::optional<match::Matching> matching_;
  std::optional<BoundExamples> examples_;
  report::SubModel result_;
};

}  // namespace

graph::Model load_side(const FilePair& pair, Side side) {
  return load::load_model(pair.files[side]->path, load_options(pair, side));
}

FileOutcome compare_files(const FilePair& pair, runtime::Pool& pool,
                          const std::filesystem::path& witness_dir, unsigned threads) {
  return FileComparison(pair, pool, witness_dir, threads).run();
}

}  // namespace archdiff::compare
