cmake_minimum_required(VERSION 3.24)
project(hurray_cpp_example LANGUAGES CXX)

find_package(hurray 0.1 REQUIRED)
enable_testing()

add_executable(quantize_and_stream quantize_and_stream.cpp)
target_link_libraries(quantize_and_stream PRIVATE hurray::reference)
add_test(NAME quantize_and_stream COMMAND quantize_and_stream)

add_executable(embed_and_project embed_and_project.cpp)
target_link_libraries(embed_and_project PRIVATE hurray::reference)

add_executable(device_handoff device_handoff.cpp)
target_link_libraries(device_handoff PRIVATE hurray::device)
add_test(NAME device_handoff COMMAND device_handoff)
set_tests_properties(device_handoff PROPERTIES SKIP_RETURN_CODE 77)
