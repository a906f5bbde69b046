# The device contract and the kernels' benchmark. They need nothing but the library.
enable_testing()
file(GLOB checks CONFIGURE_DEPENDS *_test.cpp)
add_executable(device_checks harness.cpp gate.cpp ${checks})
target_link_libraries(device_checks PRIVATE hurray::device hurray_device_internals)
target_compile_options(device_checks PRIVATE -O0)
if(TARGET hurray::net)
  target_link_libraries(device_checks PRIVATE hurray::net)
  target_compile_definitions(device_checks PRIVATE HURRAY_HAS_NET)
endif()

add_executable(device_bandwidth bandwidth.cpp)
target_link_libraries(device_bandwidth PRIVATE hurray::device)
set_target_properties(device_checks device_bandwidth PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(target host opencl cuda)
  add_test(NAME device_${target} COMMAND device_checks ${target})
  set_tests_properties(device_${target} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
# The drivers keep memory that is not ours to free.
set_tests_properties(device_opencl device_cuda PROPERTIES ENVIRONMENT
  "POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl;ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0")

get_target_property(definitions hurray_device_internals INTERFACE_COMPILE_DEFINITIONS)
if(HURRAY_BUILD_TESTS AND HURRAY_HAS_CUDA IN_LIST definitions)
  set(directory ${PROJECT_BINARY_DIR}/tests/stand_in)
  add_library(cuda_stand_in MODULE stand_in/driver.cpp)
  target_link_libraries(cuda_stand_in PRIVATE hurray::device hurray_device_internals)
  target_compile_options(cuda_stand_in PRIVATE -O0)
  set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                                 LIBRARY_OUTPUT_DIRECTORY ${directory})
  add_test(NAME device_stand_in_driver COMMAND device_checks cuda)
  set_tests_properties(device_stand_in_driver PROPERTIES TIMEOUT 600
                       ENVIRONMENT "LD_LIBRARY_PATH=${directory};CUDA_VISIBLE_DEVICES=0")
endif()
