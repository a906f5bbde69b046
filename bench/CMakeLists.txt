# Only `make bench` builds this; it is configured with the tests so that lint sees it.
set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
hurray_dependency(benchmark 1.7)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hurray-bench EXCLUDE_FROM_ALL ${sources})
target_link_libraries(hurray-bench PRIVATE hurray::reference hurray::net benchmark::benchmark
                      nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(hurray-bench PRIVATE HURRAY_RUNNER="$<TARGET_FILE:hurray-conformance>"
                           HURRAY_STARTER="$<TARGET_FILE:hurray_starter_c>")
add_dependencies(hurray-bench hurray-conformance hurray_starter_c)
