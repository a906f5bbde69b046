install(DIRECTORY c python javascript DESTINATION share/hurray/starters
  PATTERN __pycache__ EXCLUDE)

if(NOT HURRAY_BUILD_TESTS)
  return()
endif()

add_library(hurray_starter_c MODULE c/adapter.c c/reader.c)
target_link_libraries(hurray_starter_c PRIVATE hurray::adapter)
set_target_properties(hurray_starter_c PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF PREFIX "" OUTPUT_NAME starter
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME starter_c COMMAND hurray-conformance run --adapter $<TARGET_FILE:hurray_starter_c>)

function(hurray_add_starter_test language interpreter script)
  find_program(HURRAY_${interpreter} ${interpreter})
  if(HURRAY_${interpreter})
    add_test(NAME starter_${language} COMMAND hurray-conformance run --command
      "'${HURRAY_${interpreter}}' '${CMAKE_CURRENT_SOURCE_DIR}/${language}/${script}'")
  else()
    add_test(NAME starter_${language}
      COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${interpreter} is not installed.")
    set_tests_properties(starter_${language} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  endif()
endfunction()

hurray_add_starter_test(python python3 adapter.py)
hurray_add_starter_test(javascript node adapter.mjs)
set_tests_properties(starter_python PROPERTIES ENVIRONMENT PYTHONDONTWRITEBYTECODE=1
  PASS_REGULAR_EXPRESSION "\nConforms at Level 1")
set_tests_properties(starter_c starter_javascript PROPERTIES
  PASS_REGULAR_EXPRESSION "Verdict +Descriptors")
