#include "cli/host.h"

#include "forge/ci_context.h"
#include "support/error.h"
#include "support/file.h"

namespace archdiff::cli {

namespace {

std::string refusal(const Environment& environment) {
  try {
    const forge::CiContext ci = forge::detect_ci(environment, {});
    return ci.holds_secrets && ci.from_fork
               ? "this job holds secrets, so it does not run the models of a fork"
               : "";
  } catch (const Error&) {
    return "the job's event file cannot be read, so the models may be a fork's";
  }
}

runtime::Host host_for(const std::filesystem::path& library, const Environment& environment) {
  runtime::Host host{.program = "/proc/self/exe", .refusal = refusal(environment)};
  if (const auto path = environment.find("LD_LIBRARY_PATH"); path != environment.end())
    host.environment.insert(*path);

  if (library.empty()) return host;

  if (std::error_code ignored; !std::filesystem::is_regular_file(library, ignored)) {
    throw Error(library.string(), "--runtime names no file",
                "Give ONNX Runtime's library, such as onnxruntime/capi/libonnxruntime.so.1.* in "
                "its Python package.");
  }
  host.library = std::filesystem::absolute(library);
  return host;
}

}  // namespace

compare::Means means_for(const ComparisonOptions& options, const Environment& environment) {
  // Not only when there is a witness to write, after all the work.
  if (!options.witness_dir.empty()) make_folder(options.witness_dir);
  return {host_for(options.runtime, environment), options.threads, options.witness_dir};
}

}  // namespace archdiff::cli
