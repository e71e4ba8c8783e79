// Any text is either a configuration or refused with an Error.

#include "config/config.h"
#include "fuzzer.h"
#include "support/error.h"

void archdiff::fuzz(std::string_view input) {
  try {
    config::parse_config(input, ".archdiff.yml");
  } catch (const Error&) {
    return;
  }
}
