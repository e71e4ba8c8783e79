#include <exception>
#include <new>
#include <span>
#include <string_view>
#include <variant>

#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "forge/ci_context.h"
#include "runtime/worker.h"
#include "support/parallel.h"
#include "support/signals.h"

namespace archdiff::cli {

namespace {

Environment read_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t at = text.find('=');
    if (at != std::string_view::npos) environment.emplace(text.substr(0, at), text.substr(at + 1));
  }
  return environment;
}

ExitStatus execute(const Message& message, const Environment& /*environment*/, const Log& /*log*/) {
  print(message.text);
  return ExitStatus::Passed;
}

ExitStatus run_program(std::span<const char* const> arguments) {
  if (arguments.size() == 2 && std::string_view(arguments[1]) == runtime::kWorkerFlag)
    runtime::serve_requests();

  const Environment environment = read_environment();
  const Log log(forge::forge_secrets(environment));
  ExitStatus status = ExitStatus::Trouble;
  try {
    watch_signals();
    const Command command = parse_command_line(arguments);
    run_on_deep_stack([&] {
      status = std::visit([&](const auto& options) { return execute(options, environment, log); },
                          command);
    });
  } catch (const std::bad_alloc&) {
    log.error("out of memory. Give the job more, or use fewer --threads.");
  } catch (const std::exception& error) {
    log.error(error.what());
  }
  return status;
}

}  // namespace
}  // namespace archdiff::cli

int main(int argc, char** argv) {
  return static_cast<int>(archdiff::cli::run_program({argv, argv + argc}));
}
