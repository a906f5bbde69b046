hurray_add_test(host_test
  SOURCES c_abi_test.cpp protocol_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)
add_dependencies(host_test hurray-host hurray-conformance)
target_compile_definitions(host_test PRIVATE
  HURRAY_HOST="$<TARGET_FILE:hurray-host>"
  HURRAY_RUNNER="$<TARGET_FILE:hurray-conformance>"
  HURRAY_TESTEES="${CMAKE_CURRENT_BINARY_DIR}"
  HURRAY_STAND_IN="${PROJECT_BINARY_DIR}/tests/stand_in")

function(hurray_add_testee name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(hurray_${name} MODULE ${arg_SOURCES})
  target_link_libraries(hurray_${name} PRIVATE ${arg_LIBRARIES})
  set_target_properties(hurray_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(host_test hurray_${name})
endfunction()

hurray_add_testee(bare_library SOURCES bare_library.c)
hurray_add_testee(throwing_library SOURCES throwing_library.cpp)
hurray_add_testee(odd_adapter SOURCES odd_adapter.c LIBRARIES hurray::adapter)
hurray_add_testee(faulty_library SOURCES faulty_library.c
                  LIBRARIES hurray_shared Threads::Threads ${CMAKE_DL_LIBS})

# Our own C ABI with a debug build's handles, whatever the build type.
hurray_add_testee(debug_library
  SOURCES ${PROJECT_SOURCE_DIR}/capi/src/handle.cpp
          "$<FILTER:$<TARGET_OBJECTS:hurray_capi_objects>,EXCLUDE,/handle.cpp>"
  LIBRARIES hurray::device)
target_include_directories(hurray_debug_library PRIVATE ${PROJECT_SOURCE_DIR}/capi/include)
target_compile_options(hurray_debug_library PRIVATE -UNDEBUG)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(host_test PRIVATE handoff_test.cpp)
  hurray_add_testee(faulty_adapter SOURCES faulty_adapter.cpp
                    LIBRARIES hurray::adapter hurray::device Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_definitions(hurray_faulty_adapter PRIVATE
    HURRAY_REFERENCE_ADAPTER="$<TARGET_FILE:hurray_reference_adapter>")
endif()
