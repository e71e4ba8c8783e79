#pragma once

#include <string>
#include <string_view>

#include <openssl/evp.h>

namespace archdiff::forge {

inline std::string base64(std::string_view bytes) {
  std::string encoded((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return encoded;
}

}  // namespace archdiff::forge
