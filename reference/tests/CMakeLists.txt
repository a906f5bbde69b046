add_library(hurray_test_support STATIC support/support.cpp)
target_include_directories(hurray_test_support PUBLIC .)
target_link_libraries(hurray_test_support
  PUBLIC hurray::reference GTest::gtest $<TARGET_NAME_IF_EXISTS:nlohmann_json::nlohmann_json>)
target_compile_definitions(hurray_test_support PRIVATE HURRAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(hurray_test_support PRIVATE -O0)

hurray_add_test(system_tests SOURCES system/system_test.cpp)
if(TARGET hurray::net)
  target_link_libraries(system_tests PRIVATE hurray::net)
  target_compile_definitions(system_tests PRIVATE HURRAY_HAS_NET)
endif()

if(HURRAY_HIGHWAY)
  # These call each fast path itself, so that none can pass by leaving the work to the plain path.
  file(GLOB tests CONFIGURE_DEPENDS fast/*.cpp)
  hurray_add_test(fast_tests SOURCES ${tests})
  target_include_directories(fast_tests PRIVATE .. ../spec)
endif()

# The tests above also run in a cross build, and those below need POSIX.
if(NOT HURRAY_BUILD_TESTS)
  return()
endif()

hurray_dependency(rapidcheck)

# One program for each area that has tests.
foreach(area core descriptor tensor io access)
  file(GLOB tests CONFIGURE_DEPENDS ${area}/*.cpp)
  if(tests)
    hurray_add_test(${area}_tests SOURCES ${tests} LIBRARIES rapidcheck)
  endif()
endforeach()

file(GLOB tests CONFIGURE_DEPENDS net/*.cpp)
hurray_add_test(net_tests SOURCES ${tests} LIBRARIES hurray::net)
set_target_properties(net_tests PROPERTIES UNITY_BUILD ON)  # GoogleTest's headers are read once.
target_include_directories(net_tests PRIVATE ..)
if(HURRAY_HAS_UCX)  # The tests of the data planes play their peer.
  target_compile_definitions(net_tests PRIVATE HURRAY_HAS_UCX)
  target_sources(net_tests PRIVATE ../net/ucx/worker/confinement.cpp)
  target_link_libraries(net_tests PRIVATE ${CMAKE_DL_LIBS})
  target_include_directories(net_tests SYSTEM PRIVATE ${HURRAY_UCX_INCLUDE_DIR})
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(kv_cache_handover ${PROJECT_SOURCE_DIR}/examples/cpp/kv_cache_handover.cpp)
  target_link_libraries(kv_cache_handover PRIVATE hurray::net)
  set_target_properties(kv_cache_handover PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME kv_cache_handover COMMAND kv_cache_handover)
endif()

# hurray::spec stands alone.
add_executable(spec_is_closed alone/closed.cpp $<TARGET_OBJECTS:hurray_spec_objects>)
add_executable(spec_alone alone/round_trip.cpp)
target_link_libraries(spec_alone PRIVATE hurray::spec)
set_target_properties(spec_is_closed spec_alone PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME spec_alone COMMAND spec_alone)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME spec_sources
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/alone/check_sources.py)
