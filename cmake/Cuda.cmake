# Adds the CUDA back end to hurray_device, if there is an nvcc. It compiles only the kernels, to a
# fat binary that is embedded as an array. So CMake's CUDA language is not needed, and neither is
# CUDA's runtime library. The usual CMAKE_CUDA_COMPILER, CUDACXX and CUDAARCHS still apply.

if(CMAKE_CUDA_COMPILER)
  set(nvcc ${CMAKE_CUDA_COMPILER})
elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
  set(nvcc $ENV{CUDACXX})
else()
  set(nvcc nvcc)
endif()
find_program(HURRAY_NVCC ${nvcc} PATHS /usr/local/cuda/bin /opt/cuda/bin DOC "CUDA's compiler")
if(NOT HURRAY_NVCC)
  message(NOTICE "The CUDA back end is left out: ${nvcc} was not found. "
                 "Run `make cuda-toolkit`, or set CMAKE_CUDA_COMPILER")
  return()
endif()

file(REAL_PATH ${HURRAY_NVCC} real_nvcc)
cmake_path(GET real_nvcc PARENT_PATH tools)
file(GLOB targets ${tools}/../targets/*/include)
find_path(HURRAY_CUDA_INCLUDE_DIR cuda.h HINTS ${tools}/../include ${targets}
          DOC "The headers of the CUDA toolkit")
find_program(HURRAY_BIN2C bin2c HINTS ${tools} DOC "CUDA's bin2c")
execute_process(COMMAND ${HURRAY_NVCC} --version OUTPUT_VARIABLE banner)
string(REGEX MATCH "release ([0-9.]+)" release "${banner}")
set(release ${CMAKE_MATCH_1})
if(NOT HURRAY_CUDA_INCLUDE_DIR OR NOT HURRAY_BIN2C OR NOT release VERSION_GREATER_EQUAL 12)
  message(NOTICE "The CUDA back end is left out: it needs a toolkit of version 12 or later with "
                 "cuda.h and bin2c, and ${HURRAY_NVCC} (version '${release}') is not part of one")
  return()
endif()

set(default_architectures 75 80 90)
if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
  set(default_architectures $ENV{CUDAARCHS})
endif()
set(HURRAY_CUDA_ARCHITECTURES ${default_architectures} CACHE STRING
    "Compute capabilities to make machine code for. The last also gets PTX, for newer GPUs")
set(architectures "")
foreach(number IN LISTS HURRAY_CUDA_ARCHITECTURES)
  string(REGEX REPLACE "-(real|virtual)$" "" number ${number})
  if(NOT number MATCHES "^[0-9]+$")
    message(FATAL_ERROR "HURRAY_CUDA_ARCHITECTURES has '${number}', expected a number such as 90")
  endif()
  list(APPEND architectures -gencode=arch=compute_${number},code=sm_${number})
  set(newest ${number})
endforeach()
list(APPEND architectures -gencode=arch=compute_${newest},code=compute_${newest})
list(JOIN HURRAY_CUDA_ARCHITECTURES ", " shown)
message(STATUS "The CUDA back end is built with nvcc ${release}, for compute capability ${shown}")

# No fused multiply-add and no flush to zero (ruling dequant-arithmetic).
set(flags -std=c++17 --fmad=false --ftz=false -Xfatbin=-compress-all)
if(HURRAY_WARNINGS_AS_ERRORS)
  list(APPEND flags --Werror=all-warnings)
endif()
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND flags -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()
set(reference ${PROJECT_SOURCE_DIR}/reference)
file(GLOB headers ${reference}/device/kernel_*.hpp)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/cuda_kernels.c)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${HURRAY_NVCC} -fatbin ${flags} ${architectures} -I${reference}/include -I${reference}
          ${reference}/device/kernels.cu -o kernels.fatbin
  COMMAND ${HURRAY_BIN2C} --const --type longlong --name kHurrayCudaKernels kernels.fatbin
          > ${embedded}
  DEPENDS ${reference}/device/kernels.cu ${headers} ${reference}/include/hurray/quant/formulas.hpp
  COMMENT "Compiling the CUDA kernels" VERBATIM)
target_sources(hurray_device PRIVATE ${embedded})
target_include_directories(hurray_device_internals SYSTEM INTERFACE ${HURRAY_CUDA_INCLUDE_DIR})
target_compile_definitions(hurray_device_internals
  INTERFACE HURRAY_HAS_CUDA "HURRAY_CUDA_BUILT_FOR=\"compute capability ${shown} by CUDA ${release}\"")
