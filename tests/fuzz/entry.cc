#include <cstddef>
#include <cstdint>

#include "fuzzer.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  archdiff::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
