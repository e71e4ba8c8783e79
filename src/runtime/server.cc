// The worker's own end.
#include <ctime>
#include <map>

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
      case Request::Store: store(request); break;
      case Request::Forget: stored_.clear(); break;
      case Request::Run: return run(request);
      case Request::Time: return time(request);
    }
    return {};
  }

 private:
  struct Slot {
    std::map<std::string, Array> inputs;
    std::unique_ptr<Engine> engine;
  };

  static std::string start(Reader& request) {
    if (const auto core = static_cast<int>(request.number()); core >= 0) {
      cpu_set_t cores{};
      CPU_SET(core, &cores);
      sched_setaffinity(0, sizeof cores, &cores);
    }
    return Engine::start(std::string(request.text()));
  }

  void load(Reader& request) {
    Slot& slot = slots_[request.number()];
    const bool optimize = request.number() != 0;
    const std::string_view model = request.text();
    std::vector<std::string> outputs;
    while (!request.rest.empty()) outputs.emplace_back(request.text());
    slot.engine.reset();
    slot.engine = std::make_unique<Engine>(model, std::move(outputs), optimize);
  }

  void store(Reader& request) {
    while (!request.rest.empty()) {
      const std::uint64_t key = request.number();
      stored_[key] = request.array();
    }
  }

  std::string run(Reader& request) {
    Slot& slot = slots_.at(request.number());
    std::map<std::string, Array*> inputs;
    for (std::uint64_t count = request.number(); count > 0; --count) {
      Array*& input = inputs[std::string(request.text())];
      input = &stored_.at(request.number());
    }
    slot.inputs.clear();
    while (!request.rest.empty()) {
      const std::string name(request.text());
      inputs[name] = &(slot.inputs[name] = request.array());
    }
    slot.engine->feed(inputs);
    slot.engine->run();

    Writer reply;
    for (const Result& result : slot.engine->take_results()) {
      reply.number(result.size());
      for (const Array& array : result) reply.array(array);
    }
    return std::move(reply.bytes);
  }

  /// Processor time leaves out the time that other programs took from us.
  std::string time(Reader& request) {
    Engine& engine = *slots_.at(request.number()).engine;
    const std::clock_t begin = std::clock();
    for (std::uint64_t repeats = request.number(); repeats > 0; --repeats) engine.run();
    return Writer().number(std::clock() - begin).bytes;
  }

  std::map<std::uint64_t, Array> stored_;
  std::map<std::uint64_t, Slot> slots_;
};

}  // namespace

void serve_requests() {
  Server server;
  Isolated::serve_parent([&](std::string_view request) { return server.answer(request); });
}

}  // namespace archdiff::runtime
