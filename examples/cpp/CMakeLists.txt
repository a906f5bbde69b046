cmake_minimum_required(VERSION 3.24)
project(hurray_cpp_example LANGUAGES CXX)

find_package(hurray 0.1 REQUIRED)
enable_testing()

add_executable(quantize_and_stream quantize_and_stream.cpp)
target_link_libraries(quantize_and_stream PRIVATE hurray::reference)
add_test(NAME quantize_and_stream COMMAND quantize_and_stream)
