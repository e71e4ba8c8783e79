// The worker's own end.
#include <bit>
#include <ctime>
#include <optional>

#include <sched.h>

#include "runtime/engine.h"
#include "runtime/protocol.h"
#include "runtime/worker.h"

namespace archdiff::runtime {
namespace {

class Server {
 public:
  std::string answer(std::string_view bytes) {
    Reader request{bytes};
    switch (static_cast<Request>(request.number())) {
      case Request::Start: return start(request);
      case Request::Load: load(request); break;
      case Request::Unload: engine_->unload(); break;
      case Request::Run: return run(request);
      case Request::Time: return time(request);
    }
    return {};
  }

 private:
  std::string start(Reader& request) {
    const std::string library(request.text());
    return engine_.emplace(library, request.number()).version();
  }

  void load(Reader& request) {
    engine_->unload();
    const auto mode = static_cast<Mode>(request.number());
    const std::string_view model = request.text();
    std::vector<std::string> outputs(request.number());
    for (std::string& name : outputs) name = request.text();
    NamedArrays weights;
    while (!request.rest.empty()) {
      Array& weight = weights[std::string(request.text())];
      weight = request.shape();
      const Seeded seeded{request.number(), std::bit_cast<double>(request.number()),
                          std::bit_cast<double>(request.number())};
      weight = seeded_array(weight.type, weight.dims, seeded);
    }
    engine_->load(model, std::move(outputs), std::move(weights), mode);
  }

  std::string run(Reader& request) {
    NamedArrays inputs;
    while (!request.rest.empty()) {
      Array& input = inputs[std::string(request.text())];
      input = request.array();
    }
    engine_->feed(std::move(inputs));
    engine_->run();

    Writer reply;
    reply.number(engine_->peak_bytes());
    for (const Result& result : engine_->take_results()) {
      reply.number(result.size());
      for (const Array& array : result) reply.array(array);
    }
    return std::move(reply.bytes);
  }

  /// Processor time leaves out the time that other programs took from us.
  std::string time(Reader& request) {
    cpu_set_t before{};
    cpu_set_t one{};
    CPU_SET(request.number(), &one);
    sched_getaffinity(0, sizeof before, &before);
    sched_setaffinity(0, sizeof one, &one);
    const std::clock_t begin = std::clock();
    for (std::uint64_t repeats = request.number(); repeats > 0; --repeats) engine_->run();
    const std::clock_t ticks = std::clock() - begin;
    sched_setaffinity(0, sizeof before, &before);
    return Writer().number(ticks).bytes;
  }

  std::optional<Engine> engine_;
};

}  // namespace

void serve_requests() {
  Server server;
  Isolated::serve_parent([&](std::string_view request) { return server.answer(request); });
}

}  // namespace archdiff::runtime
