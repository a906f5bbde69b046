# hurray_add_conformance_test(<name>
#   LIBRARY <target or file> | ADAPTER <target or file> | COMMAND <target or program> [<argument>...]
#   [KNOWN_FAILURES <file>] [FEATURES <feature>...] [OPTIONS <option of hurray-conformance run>...])
#
# Adds a CTest test that grades an implementation, and writes <name>.json and <name>.html in the
# current build directory. Relative paths start at the current source directory.
function(hurray_add_conformance_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LIBRARY;ADAPTER;KNOWN_FAILURES"
                        "COMMAND;FEATURES;OPTIONS")
  if(TARGET hurray::conformance)
    set(runner hurray::conformance)
  elseif(TARGET hurray-conformance)
    set(runner hurray-conformance)
  else()
    message(FATAL_ERROR "hurray_add_conformance_test needs hurray built with HURRAY_BUILD_TOOLS=ON")
  endif()

  set(testees 0)
  foreach(kind LIBRARY ADAPTER COMMAND)
    if(DEFINED arg_${kind})
      math(EXPR testees "${testees} + 1")
      string(TOLOWER "--${kind}" flag)
      set(words "${arg_${kind}}")
    endif()
  endforeach()
  if(NOT testees EQUAL 1 OR DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "hurray_add_conformance_test(${name}) takes one of LIBRARY, ADAPTER and "
                        "COMMAND, and then only KNOWN_FAILURES, FEATURES and OPTIONS with values")
  endif()

  list(POP_FRONT words testee)
  if(TARGET "${testee}")
    add_custom_target(${name}_testee ALL)
    add_dependencies(${name}_testee ${testee})
    set(testee "$<TARGET_FILE:${testee}>")
  endif()
  if(DEFINED arg_COMMAND)
    # The runner gives the command to a shell, so each word is quoted.
    list(PREPEND words "${testee}")
    list(TRANSFORM words REPLACE "'" "'\\\\''")
    list(JOIN words "' '" testee)
    set(testee "'${testee}'")
  endif()

  set(options ${arg_OPTIONS})
  if(DEFINED arg_KNOWN_FAILURES)
    list(APPEND options --known-failures "${arg_KNOWN_FAILURES}")
  endif()
  if(DEFINED arg_FEATURES)
    list(JOIN arg_FEATURES "," features)
    list(APPEND options --features "${features}")
  endif()
  set(report "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_test(NAME ${name} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
           COMMAND ${runner} run ${flag} "${testee}" ${options}
                   --json "${report}.json" --html "${report}.html")
endfunction()
