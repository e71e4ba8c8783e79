#include "support/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace archdiff {

Hash hash_bytes(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace archdiff
