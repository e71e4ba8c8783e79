#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "match/matching.h"
#include "runtime/job.h"
#include "runtime/settings.h"

namespace archdiff::runtime {

class Worker;

/// Workers that outlive one pair of models, because starting one costs more than most runs. Any
/// thread may use it.
class Pool {
 public:
  explicit Pool(Host host);
  ~Pool();

  const Host& host() const { return host_; }

  /// Each side gets a worker of its own when it first needs one, so a crash or a limit is that
  /// side's alone. With two `threads` they run at the same time. Paired random ops draw alike.
  std::unique_ptr<Runner> runner_for(Sides<const graph::Model*> models,
                                     const match::Matching& matching, const Settings& settings,
                                     unsigned threads);

 private:
  class Lease;
  class PairRunner;

  Host host_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace archdiff::runtime
