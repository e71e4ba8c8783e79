// What a session asks of CUDA while it opens. builds.py makes every other call succeed unanswered.

#include <cstdlib>
#include <cstring>

namespace {

constexpr int kMajorVersion = 8;
constexpr int kProcessors = 108;
constexpr std::size_t kMemory = std::size_t{16} << 30U;

template <typename Number>
int answer(void* place, Number number, std::size_t offset = 0) {
  std::memcpy(static_cast<char*>(place) + offset, &number, sizeof number);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): these are NVIDIA's names
extern "C" {

int cudaMalloc(void** block, std::size_t size) {
  *block = std::calloc(size + 1, 1);
  return 0;
}

int cudaMallocHost(void** block, std::size_t size) {
  return cudaMalloc(block, size);
}

int cudaHostAlloc(void** block, std::size_t size) {
  return cudaMalloc(block, size);
}

int cudaGetDevice(int* number) {
  return answer(number, 0);
}

int cudaGetDeviceCount(int* count) {
  return answer(count, 1);
}

int cudaRuntimeGetVersion(int* version) {
  return answer(version, 12'090);
}

int cudaDriverGetVersion(int* version) {
  return cudaRuntimeGetVersion(version);
}

int cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return answer(free, kMemory) + answer(total, kMemory);
}

int cudaDeviceGetAttribute(int* value, int attribute) {
  constexpr int kOfProcessors = 16;
  constexpr int kOfMajorVersion = 75;
  return answer(value, attribute == kOfMajorVersion ? kMajorVersion
                       : attribute == kOfProcessors ? kProcessors
                                                    : 0);
}

/// The offsets are those of CUDA 12's cudaDeviceProp.
int cudaGetDeviceProperties_v2(void* properties) {
  std::memset(properties, 0, 1032);
  answer(properties, kMemory, 288);
  answer(properties, std::size_t{48} << 10U, 296);  // memory of a block
  answer(properties, 32, 308);                      // threads of a warp
  answer(properties, 1024, 320);                    // and of a block
  answer(properties, kMajorVersion, 360);
  return answer(properties, kProcessors, 388);
}

int cudnnCreate(void** handle) {
  return cudaMalloc(handle, 1);
}

std::size_t cudnnGetVersion() {
  return 91'002;
}
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
