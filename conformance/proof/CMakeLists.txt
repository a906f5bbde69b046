hurray_add_test(guards_tests SOURCES tests/guards_test.cpp LIBRARIES hurray::net hurray::shared)
target_include_directories(guards_tests PRIVATE ${PROJECT_SOURCE_DIR}/reference ${PROJECT_SOURCE_DIR}/reference/spec)
