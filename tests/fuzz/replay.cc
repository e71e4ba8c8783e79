// Stands in for libFuzzer's main(): runs a fuzz target once on each file of a folder.
#include <filesystem>

#include <fmt/format.h>

#include "fuzzer.h"
#include "support/file.h"

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  int replayed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
    fmt::println("{}", entry.path().string());
    archdiff::fuzz(archdiff::read_file(entry.path(), 1U << 20U));
    ++replayed;
  }
  return replayed > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
