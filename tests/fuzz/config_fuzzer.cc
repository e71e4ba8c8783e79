// Any text is either a configuration or refused with an Error.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "config/config.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    archdiff::config::parse_config({reinterpret_cast<const char*>(data), size}, ".archdiff.yml");
  } catch (const archdiff::Error&) {
    return 0;
  }
  return 0;
}
