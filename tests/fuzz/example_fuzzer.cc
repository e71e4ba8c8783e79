// Any file is either refused with an Error, or gives arrays that are written and read back alike.

#include <cstdlib>

#include "examples/example.h"
#include "examples/numpy.h"
#include "fuzzer.h"
#include "support/error.h"

void archdiff::fuzz(std::string_view input) {
  std::vector<examples::Entry> entries;
  try {
    entries = examples::parse_entries(input, "example");
  } catch (const Error&) {
    return;
  }
  for (const examples::Entry& entry : entries) {
    if (entry.array.type == graph::DataType::String) continue;  // text is made valid on the way
    const std::optional<std::string> file = examples::npz_of({{"x", &entry.array}});
    if (file && entry.array.dims.size() <= 64 &&
        examples::parse_npz(*file, "x").at("x") != entry.array)
      std::abort();
  }
}
