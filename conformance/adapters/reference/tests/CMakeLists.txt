# The suite grades the definition alone, as well as the whole library.
add_library(hurray_spec_adapter MODULE ../adapter.cpp standard_disk.cpp)
target_include_directories(hurray_spec_adapter PRIVATE ..)
target_link_libraries(hurray_spec_adapter PRIVATE hurray_operations hurray::spec)
set_target_properties(hurray_spec_adapter PROPERTIES
  PREFIX "" OUTPUT_NAME spec-adapter SUFFIX .so LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME spec_conforms
         COMMAND hurray-conformance run --as-reference --adapter $<TARGET_FILE:hurray_spec_adapter>)
set_tests_properties(spec_conforms PROPERTIES PASS_REGULAR_EXPRESSION "\nConforms at Level 2"
                     FAIL_REGULAR_EXPRESSION "not earned")

hurray_add_test(routes_test
  SOURCES vectors.cpp descriptor_test.cpp tensor_test.cpp stream_test.cpp file_test.cpp
  LIBRARIES hurray_runner hurray_reference_operations)
target_include_directories(routes_test PRIVATE ..)
