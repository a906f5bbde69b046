# hurray_add_test(<name> SOURCES <files...> [LIBRARIES <targets...>]) adds one GoogleTest program.
# Its sources can include "support/support.hpp".

enable_testing()

function(hurray_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE hurray_test_support GTest::gtest_main ${arg_LIBRARIES})
  # Test bodies take far longer to compile than to run. The code under test stays optimised.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()
