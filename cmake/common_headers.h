// What most files include. The build and scripts/lint precompile it.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

// GCC forgets a precompiled header's pragmas, and would then see dangling references in pipes.
#ifdef __clang__
#include <ranges>
#endif

#include <fmt/format.h>
#include <fmt/ranges.h>
