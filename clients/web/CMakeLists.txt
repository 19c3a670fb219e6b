# The page's files become string literals.
foreach(name index.html page.css page.js icon.svg)
  string(MAKE_C_IDENTIFIER ${name} variable)
  file(READ page/${name} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
endforeach()
configure_file(assets.hpp.in web_assets.hpp @ONLY)

add_library(fc_web STATIC address.cpp http.cpp metrics.cpp previews.cpp status.cpp web.cpp)
# The library headers are most of the compile time.
set_target_properties(fc_web PROPERTIES UNITY_BUILD ON)
target_include_directories(fc_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fc_web PRIVATE framecast::framecast nlohmann_json::nlohmann_json fc_clients
                                     PkgConfig::microhttpd Threads::Threads)
