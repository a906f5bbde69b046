find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp)
add_library(hurray_runner STATIC ${sources})
target_include_directories(hurray_runner PUBLIC src PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(hurray_runner
  PUBLIC hurray::reference hurray_annotate hurray_coverage
  PRIVATE hurray_reference_operations fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads)

# A report is one page that fetches nothing, so its style and script are compiled in.
foreach(language css js)
  file(READ src/report/report.${language} report_${language})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/report/report.${language})
endforeach()
configure_file(src/report/assets.hpp.in generated/report/assets.hpp @ONLY)

add_executable(hurray-conformance src/main.cpp)
target_link_libraries(hurray-conformance PRIVATE hurray_runner CLI11::CLI11)
add_dependencies(hurray-conformance hurray-host hurray_reference_adapter reference-server)

# The runner looks for its data beside its own bin/, so the build tree has the installed shape.
set(vectors ${PROJECT_SOURCE_DIR}/vectors/data)
set(clauses ${PROJECT_SOURCE_DIR}/conformance/clauses)
set(python ${PROJECT_SOURCE_DIR}/conformance/python)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/hurray)
file(CREATE_LINK ${vectors} ${PROJECT_BINARY_DIR}/share/hurray/vectors SYMBOLIC)
file(CREATE_LINK ${clauses} ${PROJECT_BINARY_DIR}/share/hurray/clauses SYMBOLIC)
file(CREATE_LINK ${python} ${PROJECT_BINARY_DIR}/share/hurray/python SYMBOLIC)
set_target_properties(hurray-conformance PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

install(TARGETS hurray-conformance DESTINATION bin)
install(DIRECTORY ${vectors}/ DESTINATION share/hurray/vectors)
install(DIRECTORY ${clauses}/ DESTINATION share/hurray/clauses)
install(DIRECTORY ${python}/hurray_python_testee DESTINATION share/hurray/python
        PATTERN __pycache__ EXCLUDE)

if(HURRAY_BUILD_TESTS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  hurray_add_test(runner_test
    SOURCES tests/parts_test.cpp tests/harness.cpp tests/grading_test.cpp tests/survival_test.cpp
            tests/verdicts_test.cpp tests/reports_test.cpp tests/writers_test.cpp tests/fuzz_test.cpp
            tests/large_test.cpp tests/python_test.cpp
    LIBRARIES hurray_runner hurray_reference_operations nlohmann_json::nlohmann_json)
  target_compile_definitions(runner_test PRIVATE
    HURRAY_RUNNER="$<TARGET_FILE:hurray-conformance>" HURRAY_PYTHON="${Python3_EXECUTABLE}"
    HURRAY_STARTER="$<TARGET_FILE:hurray_starter_c>")
  add_dependencies(runner_test hurray-conformance hurray_starter_c)

  add_test(NAME runner_network
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/tests/network/test_peers.py
                   $<TARGET_FILE:hurray-conformance>)

  add_test(NAME coverage_is_current
           COMMAND hurray-conformance coverage --check ${PROJECT_SOURCE_DIR})

  foreach(profile standard interop)
    add_test(NAME reference_conforms_${profile}
             COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/tests/reference_conforms.py
                     $<TARGET_FILE:hurray-conformance> ${profile}
                     "$<TARGET_PROPERTY:hurray_device_internals,INTERFACE_COMPILE_DEFINITIONS>"
             COMMAND_EXPAND_LISTS)
  endforeach()
endif()
