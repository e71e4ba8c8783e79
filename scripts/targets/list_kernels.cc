// list_kernels LIBRARY PROVIDER CAPTURE MODEL: opens the model, and prints all kernels as JSON.
//
// No API tells which ports a GPU kernel keeps in host memory. So this remembers each live
// allocation that has the size of the runtime's private KernelDef, and reads those that look like
// one. tables.py checks them against the public list, where a build has that.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include <cxxabi.h>
#include <dlfcn.h>
#include <malloc.h>
#include <nlohmann/json.hpp>
#include <onnxruntime_c_api.h>

namespace {

struct DataType {
  virtual ~DataType() = default;
};

struct KernelDef {
  std::string op;
  int first_version;
  int last_version;
  std::string domain;
  std::string provider;
  std::unordered_map<std::string, std::vector<const DataType*>> types;
  std::array<char, 64> aliases;
  std::array<std::map<std::size_t, OrtMemType>, 2> memories;  // of inputs, and of outputs
  int queue;
  std::array<OrtMemType, 2> other_memories;
};

// The allocator has nowhere else to keep them.
std::mutex blocks_mutex;
std::array<void*, 1U << 16U> blocks;

void replace_block(void* old_block, void* new_block) {
  const std::scoped_lock lock(blocks_mutex);
  if (auto* slot = std::ranges::find(blocks, old_block); slot != blocks.end()) *slot = new_block;
}

nlohmann::json describe(const KernelDef& kernel) {
  nlohmann::json json{{"provider", kernel.provider},
                      {"domain", kernel.domain},
                      {"op", kernel.op},
                      {"versions", {kernel.first_version, kernel.last_version}},
                      {"types", nlohmann::json::object()}};
  for (const auto& [label, types] : kernel.types) {
    for (const DataType* type : types)
      json["types"][label] += abi::__cxa_demangle(typeid(*type).name(), nullptr, nullptr, nullptr);
  }
  for (const std::size_t side : {0, 1}) {
    std::uint32_t on_host = kernel.other_memories.at(side) == OrtMemTypeDefault ? 0 : ~0U;
    for (const auto& [port, memory] : kernel.memories.at(side)) {
      if (memory != OrtMemTypeDefault && port < 32) on_host |= 1U << port;
    }
    json["host"] += on_host;
  }
  return json;
}

void open_session(const char* library, const std::string& provider, const char* capture,
                  const char* model) {
  void* handle = dlopen(library, RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  const auto get_base = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(handle, "OrtGetApiBase"));
  const OrtApi& api = *get_base()->GetApi(17);
  const auto check = [&](OrtStatus* status) {
    if (status != nullptr) throw std::runtime_error(api.GetErrorMessage(status));
  };
  OrtEnv* environment = nullptr;
  OrtSessionOptions* options = nullptr;
  check(api.CreateEnv(ORT_LOGGING_LEVEL_FATAL, "", &environment));
  check(api.DisableTelemetryEvents(environment));
  check(api.CreateSessionOptions(&options));
  if (provider == "cuda") {
    OrtCUDAProviderOptionsV2* cuda = nullptr;
    const char* key = "enable_cuda_graph";
    check(api.CreateCUDAProviderOptions(&cuda));
    check(api.UpdateCUDAProviderOptions(cuda, &key, &capture, 1));
    check(api.SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda));
  } else {
    const char* key = "enableGraphCapture";
    check(api.SessionOptionsAppendExecutionProvider(options, "WebGPU", &key, &capture, 1));
  }
  OrtSession* session = nullptr;
  check(api.CreateSession(environment, model, options, &session));
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  void* block = std::calloc(1, std::max(size, 1UZ));
  if (size == sizeof(KernelDef)) replace_block(nullptr, block);
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  if (block != nullptr && malloc_usable_size(block) - sizeof(KernelDef) < 32)
    replace_block(block, nullptr);
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept {
  operator delete(block);
}

int main(int count, char** arguments) try {
  if (count != 5) throw std::runtime_error("usage: list_kernels LIBRARY PROVIDER CAPTURE MODEL");
  open_session(arguments[1], arguments[2], arguments[3], arguments[4]);
  nlohmann::json kernels = nlohmann::json::array();
  for (const void* block : std::vector(blocks.begin(), blocks.end())) {
    const auto* kernel = static_cast<const KernelDef*>(block);
    // Sizes first, since only a real one has text to read.
    if (kernel != nullptr && kernel->first_version > 0 && kernel->first_version < 100 &&
        kernel->op.size() < 100 && kernel->provider.size() >= 20 && kernel->provider.size() < 30 &&
        kernel->provider.ends_with("ExecutionProvider"))
      kernels += describe(*kernel);
  }
  std::cout << kernels << std::flush;
  std::_Exit(0);  // a stand-in for a GPU has nothing to shut down
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  std::_Exit(1);
}
