# hurray_add_conformance_test() with the other kinds of testee, and a caller's check of the version.
cmake_minimum_required(VERSION 3.24)
project(hurray_suite_check LANGUAGES C)

find_package(hurray REQUIRED COMPONENTS tools)
enable_testing()

set(libexec ${HURRAY_VECTORS_DIR}/../../../libexec/hurray)
set(adapter "${CMAKE_CURRENT_BINARY_DIR}/a user's adapter.so")
file(CREATE_LINK ${libexec}/reference-adapter.so ${adapter} SYMBOLIC)
set(few OPTIONS --case descriptor/example)

hurray_add_conformance_test(adapter ADAPTER ${adapter} FEATURES writer sizes ${few})
hurray_add_conformance_test(command COMMAND ${libexec}/hurray-host --adapter ${adapter} ${few})

# The case passes, so calling it a known failure must fail the test.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/known.txt "descriptor/example/metadata\n")
hurray_add_conformance_test(stale ADAPTER ${adapter} ${few}
                            KNOWN_FAILURES ${CMAKE_CURRENT_BINARY_DIR}/known.txt)
set_tests_properties(stale PROPERTIES WILL_FAIL ON)

# The C example stops at a library of another version (abi.version-check).
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/version_3.c "unsigned hurray_c_abi_version(void) { return 3; }\n")
add_executable(other_version ../c/save_and_load.c ${CMAKE_CURRENT_BINARY_DIR}/version_3.c)
target_link_libraries(other_version PRIVATE hurray::shared)
add_test(NAME other_version COMMAND other_version unused.hrry)
set_tests_properties(other_version PROPERTIES PASS_REGULAR_EXPRESSION "another ABI version")
