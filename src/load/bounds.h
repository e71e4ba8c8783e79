#pragma once

#include <cstddef>
#include <cstdint>

// docs/limits.md states these.
namespace archdiff::load {

inline constexpr std::size_t kMaxNesting = 1'000;
inline constexpr std::size_t kMaxNodes = 2'000'000;
inline constexpr std::size_t kMaxFunctions = 100'000;
/// Of each other kind of thing: values, tensors, attributes, subgraphs, ports, edges.
inline constexpr std::size_t kMaxItems = 8'000'000;
inline constexpr std::size_t kMaxListEntries = 64'000'000;
inline constexpr std::size_t kMaxListedTypes = 100'000;
inline constexpr std::size_t kMaxMetadata = 1'000'000;
/// Past these, a trace is cut to its innermost calls, and further nodes go without one.
inline constexpr std::size_t kMaxTraceBytes = 16'384;
inline constexpr std::size_t kMaxOrigins = 20'000;
inline constexpr std::size_t kMaxRank = 1'024;
inline constexpr std::uint64_t kMaxTextBytes = std::uint64_t{512} << 20U;

}  // namespace archdiff::load
