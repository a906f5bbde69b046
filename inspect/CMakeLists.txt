# Rows and the table, which the conformance runner also shows.
add_library(hurray_annotate STATIC src/annotate.cpp)
target_include_directories(hurray_annotate PUBLIC include)
target_link_libraries(hurray_annotate PUBLIC hurray::reference)

# The page of --html, with its style and its script inside it, as a string.
set(page_sources src/page/page.html src/page/page.css src/page/page.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_sources})
file(READ src/page/page.html page)
file(READ src/page/page.css css)
file(READ src/page/page.js js)
string(CONFIGURE "${page}" page @ONLY)
configure_file(src/page/assets.hpp.in generated/page/assets.hpp @ONLY)

# All but the command line and the writing of output, so that a fuzzer can link it.
file(GLOB command_sources CONFIGURE_DEPENDS
  src/commands/*.cpp src/input/*.cpp src/page/*.cpp src/survey/*.cpp src/system/*.cpp
  src/tensor/*.cpp src/text/*.cpp)
hurray_keep_this_system(command_sources)
add_library(hurray_inspect_commands STATIC ${command_sources})
target_include_directories(hurray_inspect_commands
  PUBLIC src PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(hurray_inspect_commands
  PUBLIC hurray_annotate PRIVATE hurray::net fmt::fmt-header-only nlohmann_json::nlohmann_json)

add_executable(hurray-inspect src/cli/main.cpp src/cli/options.cpp src/cli/output.cpp)
target_link_libraries(hurray-inspect PRIVATE hurray_inspect_commands CLI11::CLI11)
hurray_use_utf8(hurray-inspect)
install(TARGETS hurray-inspect RUNTIME DESTINATION bin)

if(HURRAY_BUILD_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
  hurray_add_test(inspect_tests SOURCES ${test_sources} src/text/glob.cpp LIBRARIES hurray::net)
  target_include_directories(inspect_tests PRIVATE src)
  target_compile_definitions(inspect_tests PRIVATE HURRAY_INSPECT="$<TARGET_FILE:hurray-inspect>")
  add_dependencies(inspect_tests hurray-inspect)
endif()
