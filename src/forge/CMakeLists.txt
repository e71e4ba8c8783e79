archdiff_stage(forge
  PUBLIC archdiff_support
  PRIVATE httplib::httplib nlohmann_json::nlohmann_json OpenSSL::Crypto
          $<$<PLATFORM_ID:Linux>:anl>) # httplib's name look-up with a time limit
