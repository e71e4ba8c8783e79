archdiff_stage(forge
  PUBLIC archdiff_support
  PRIVATE httplib::httplib nlohmann_json::nlohmann_json OpenSSL::Crypto
          $<$<PLATFORM_ID:Linux>:anl>) # httplib's name look-up with a time limit
# Asking before each body is sent costs a second wherever a server or a proxy does not answer.
target_compile_definitions(archdiff_forge PRIVATE CPPHTTPLIB_EXPECT_100_THRESHOLD=0)

# glibc's asynchronous resolver starts a thread behind ThreadSanitizer's back, which crashes it.
if(CMAKE_BUILD_TYPE STREQUAL "Tsan")
  set_source_files_properties(http.cc PROPERTIES
    COMPILE_OPTIONS -UCPPHTTPLIB_USE_NON_BLOCKING_GETADDRINFO SKIP_PRECOMPILE_HEADERS ON)
endif()
