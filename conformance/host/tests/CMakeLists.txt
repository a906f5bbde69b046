hurray_add_test(host_test
  SOURCES c_abi_test.cpp protocol_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
add_dependencies(host_test hurray-host hurray-conformance)
target_compile_definitions(host_test PRIVATE
  HURRAY_HOST="$<TARGET_FILE:hurray-host>"
  HURRAY_RUNNER="$<TARGET_FILE:hurray-conformance>"
  HURRAY_TESTEES="${CMAKE_CURRENT_BINARY_DIR}")

foreach(testee bare_library faulty_library odd_adapter)
  add_library(hurray_${testee} MODULE ${testee}.c)
  set_target_properties(hurray_${testee} PROPERTIES
    PREFIX "" OUTPUT_NAME ${testee} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(host_test hurray_${testee})
endforeach()
target_link_libraries(hurray_faulty_library PRIVATE hurray_shared Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hurray_odd_adapter PRIVATE hurray::adapter)
