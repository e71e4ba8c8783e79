archdiff_stage(forge
  PUBLIC archdiff_support
  PRIVATE httplib::httplib nlohmann_json::nlohmann_json OpenSSL::Crypto
          $<$<PLATFORM_ID:Linux>:anl>) # httplib's name look-up with a time limit
# Asking before each body is sent costs a second wherever a server or a proxy does not answer.
target_compile_definitions(archdiff_forge PRIVATE CPPHTTPLIB_EXPECT_100_THRESHOLD=0)
