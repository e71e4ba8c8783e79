archdiff_stage(report PUBLIC archdiff_diff archdiff_metrics PRIVATE nlohmann_json::nlohmann_json)

# The HTML page carries its style and its script.
foreach(language css js)
  file(READ html/page.${language} page_${language})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/page.${language})
endforeach()
configure_file(html/assets.h.in "${PROJECT_BINARY_DIR}/generated/report/html/assets.h" @ONLY)
target_include_directories(archdiff_report SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")
