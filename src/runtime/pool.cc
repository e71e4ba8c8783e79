#include "runtime/pool.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "runtime/worker.h"
#include "support/parallel.h"

namespace archdiff::runtime {

using Clock = std::chrono::steady_clock;

/// One side's worker, with the model that it has loaded and the time that it has left.
class Pool::Lease {
 public:
  Lease(Pool& pool, const Settings& settings, ModelWriter writer)
      : pool_(pool), settings_(settings), writer_(std::move(writer)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    if (!worker_ || attempt([&] { worker_->unload(); })) return;
    const std::scoped_lock lock(pool_.mutex_);
    pool_.idle_.push_back(std::move(worker_));
  }

  Run run(const Job& job) {
    using enum RunError::Kind;
    Run run;
    const auto work = [&] { run.values = values_of(job); };
    run.error = attempt(work);
    // An earlier job may have damaged the worker, so only a fresh one shows that this job ends it.
    if (!last_word_ && run.error &&
        (run.error->kind == Crashed || run.error->kind == Interrupted)) {
      wants_fresh_ = true;
      run.error = attempt(work);
    }
    if (run.error) run.error->culprit = writer_.node_named(run.error->node);
    if (run.error &&
        std::ranges::contains(std::array{NoRuntime, Interrupted, OutOfTime}, run.error->kind))
      last_word_ = run.error;
    const auto peak = static_cast<double>(worker_ ? worker_->peak_bytes() : 0);
    run.strain = std::max(peak / static_cast<double>(settings_.memory_bytes),
                          1 - (time_left() / settings_.timeout));
    return run;
  }

  std::expected<std::chrono::duration<double>, RunError> time(int core, std::uint64_t repeats) {
    std::chrono::duration<double> taken{};
    if (auto error = attempt([&] { taken = worker_->time(core, repeats); }))
      return std::unexpected(*std::move(error));
    return taken;
  }

  std::chrono::duration<double> time_left() const { return settings_.timeout - time_used_; }
  const std::string& version() const { return version_; }

 private:
  /// What makes one loaded model differ from another.
  struct Loaded {
    Fragment fragment;
    Mode mode;
    std::vector<std::pair<graph::ValueId, graph::DataType>> inputs;

    bool operator==(const Loaded&) const = default;
  };

  std::optional<RunError> attempt(auto work) {
    if (last_word_) return last_word_;
    Clock::time_point start = Clock::now();
    std::optional<RunError> failure;
    try {
      if (!worker_) take_worker();
      worker_->allow(settings_.timeout - time_used_);
      start = Clock::now();
      work();
    } catch (const RunError& error) {
      failure = error;
      if (error.kind == RunError::Kind::OutOfTime)
        failure.emplace(error.kind,
                        fmt::format("the time limit of {} s", settings_.timeout.count()));
      if (worker_ && !worker_->is_alive()) worker_.reset();
      if (!worker_) loaded_.reset();
    }
    time_used_ += Clock::now() - start;
    return failure;
  }

  void take_worker() {
    const Host& host = pool_.host_;
    if (!host.refusal.empty()) throw RunError(RunError::Kind::NoRuntime, host.refusal);
    if (!std::exchange(wants_fresh_, false)) {
      const std::scoped_lock lock(pool_.mutex_);
      if (!pool_.idle_.empty()) {
        worker_ = std::move(pool_.idle_.back());
        pool_.idle_.pop_back();
      }
    }
    if (!worker_ || worker_->memory_bytes() != settings_.memory_bytes) {
      worker_.reset();
      worker_ = std::make_unique<Worker>(host, settings_.memory_bytes);
    }
    version_ = worker_->version();
  }

  void load(const Job& job) {
    Loaded wanted{job.fragment, job.mode};
    for (const Feeds* feeds : {&job.feeds, &job.forced}) {
      for (const auto& [value, array] : *feeds) wanted.inputs.emplace_back(value, array.type);
      wanted.inputs.emplace_back();
    }
    // A random op goes on from where its last run ended.
    if (loaded_ != wanted || written_.draws) {
      loaded_ = std::move(wanted);
      refusal_.reset();
      try {
        written_ = writer_.write(job);
        worker_->load(written_, job.mode);
      } catch (const RunError& error) {
        refusal_ = error;
      }
      written_.bytes = std::string();
    }
    if (refusal_) throw RunError(*refusal_);
  }

  Values values_of(const Job& job) {
    if (job.fragment.outputs.empty()) return {};
    load(job);
    if (job.only_loads) return {};
    std::map<std::string, const Array*> inputs;
    for (const auto& [value, array] : job.feeds) inputs[writer_.name_of(value)] = &array;
    for (const auto& [value, array] : job.forced) inputs[writer_.forced_name(value)] = &array;

    std::vector<Result> results = worker_->run(inputs);
    results.resize(written_.outputs.size());
    Values values;
    for (auto&& [output, result] : std::views::zip(written_.outputs, results))
      std::ranges::move(result, std::back_inserter(values[output.value]));
    return values;
  }

  Pool& pool_;
  const Settings& settings_;
  ModelWriter writer_;
  std::unique_ptr<Worker> worker_;
  bool wants_fresh_ = false;
  std::optional<RunError> last_word_;  // after which nothing more will run
  std::optional<Loaded> loaded_;
  std::optional<RunError> refusal_;  // to load that
  WrittenModel written_;
  Clock::duration time_used_{};
  std::string version_;
};

class Pool::PairRunner final : public Runner {
 public:
  PairRunner(Pool& pool, Sides<const graph::Model*> models, const match::Matching& matching,
             const Settings& settings, unsigned threads)
      : leases_{{pool, settings, {*models.base, Side::Base, matching}},
                {pool, settings, {*models.head, Side::Head, matching}}},
        threads_(threads) {}

  Sides<Run> run(Sides<const Job*> jobs) override {
    Sides<Run> runs;
    for_each_side(jobs.base != nullptr && jobs.head != nullptr ? threads_ : 1, [&](Side side) {
      if (jobs[side] != nullptr) runs[side] = leases_[side].run(*jobs[side]);
    });
    return runs;
  }

  std::expected<std::chrono::duration<double>, RunError> time(Side side, int core,
                                                              std::uint64_t repeats) override {
    return leases_[side].time(core, repeats);
  }
  std::chrono::duration<double> time_left() const override {
    return std::min(leases_.base.time_left(), leases_.head.time_left());
  }
  std::string version() const override {
    return std::max(leases_.base.version(), leases_.head.version());
  }

 private:
  Sides<Lease> leases_;
  unsigned threads_;
};

Pool::Pool(Host host) : host_(std::move(host)) {}
Pool::~Pool() = default;

std::unique_ptr<Runner> Pool::runner_for(Sides<const graph::Model*> models,
                                         const match::Matching& matching, const Settings& settings,
                                         unsigned threads) {
  return std::make_unique<PairRunner>(*this, models, matching, settings, threads);
}

}  // namespace archdiff::runtime
