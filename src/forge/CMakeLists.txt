archdiff_stage(forge
  PUBLIC archdiff_support
  PRIVATE httplib::httplib nlohmann_json::nlohmann_json OpenSSL::Crypto
          $<$<PLATFORM_ID:Linux>:anl>) # httplib's name look-up with a time limit
# Asking before each body is sent costs a second wherever a server or a proxy does not answer.
target_compile_definitions(archdiff_forge PRIVATE CPPHTTPLIB_EXPECT_100_THRESHOLD=0)

# Its libraries are slow to optimize, and it spends its time waiting for a server.
target_compile_options(archdiff_forge PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(archdiff_forge PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# glibc's asynchronous resolver starts a thread behind ThreadSanitizer's back, which crashes it.
if(CMAKE_BUILD_TYPE STREQUAL "Tsan")
  archdiff_apart(http.cc OPTIONS -UCPPHTTPLIB_USE_NON_BLOCKING_GETADDRINFO)
endif()
