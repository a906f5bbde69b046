# The examples are projects of their own. These tests build them as a user would.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(flags "")
if(HURRAY_SANITIZE)
  set(flags -fsanitize=${HURRAY_SANITIZE})
endif()
set(tools CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CFLAGS=${flags} CXXFLAGS=${flags}
          CMAKE=${CMAKE_COMMAND} CTEST=${CMAKE_CTEST_COMMAND})

add_test(NAME doc_examples
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/doc_examples.py
                 ${PROJECT_SOURCE_DIR} $<TARGET_FILE:hurray_shared> $<TARGET_FILE:hurray_reference>)
set_tests_properties(doc_examples PROPERTIES ENVIRONMENT "${tools}" TIMEOUT 600)

# python/tests/test_runtime_example.py runs this one, and checks it against NumPy.
add_executable(embed_and_project ../cpp/embed_and_project.cpp)
target_link_libraries(embed_and_project PRIVATE hurray::reference)
set_target_properties(embed_and_project PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# A sanitizer would report on the OpenCL runtime's own compiler, so that build leaves this out.
find_package(OpenCL QUIET)
if(OpenCL_FOUND AND NOT HURRAY_SANITIZE)
  find_package(Threads REQUIRED)
  add_executable(opencl_handoff ../c/opencl_handoff.c)
  target_link_libraries(opencl_handoff PRIVATE hurray::shared OpenCL::OpenCL Threads::Threads)
  set_target_properties(opencl_handoff PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME opencl_handoff COMMAND opencl_handoff)
  set_tests_properties(opencl_handoff PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120
                       ENVIRONMENT POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl)
elseif(NOT OpenCL_FOUND)
  message(STATUS "OpenCL was not found, so the device hand-off example is left out")
endif()

if(HURRAY_INSTALL)
  add_test(NAME installed_consumers
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(installed_consumers PROPERTIES ENVIRONMENT "${tools}" TIMEOUT 600)
endif()
