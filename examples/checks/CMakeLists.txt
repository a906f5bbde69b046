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

if(HURRAY_INSTALL)
  add_test(NAME installed_consumers
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(installed_consumers PROPERTIES ENVIRONMENT "${tools}" TIMEOUT 600)
endif()
