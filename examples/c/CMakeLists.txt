cmake_minimum_required(VERSION 3.24)
project(hurray_c_example LANGUAGES C)

find_package(hurray 0.1 REQUIRED)
enable_testing()

foreach(form shared static)
  add_executable(save_and_load_${form} save_and_load.c)
  target_link_libraries(save_and_load_${form} PRIVATE hurray::${form})
  add_test(NAME ${form} COMMAND save_and_load_${form} ${form}.hrry)
endforeach()

# Name your own library here to hold it to the suite.
if(hurray_tools_FOUND)
  hurray_add_conformance_test(conformance LIBRARY hurray::shared)
endif()
