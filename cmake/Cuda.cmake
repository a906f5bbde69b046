# Adds the CUDA back end to hurray_device, if there is an nvcc. It compiles only the kernels, to a
# fat binary that is embedded as an array. So CMake's CUDA language is not needed, and neither is
# CUDA's runtime library. CMake's usual settings for that language still apply.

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

# As in CMake, the environment gives a setting its first value.
if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "The GPUs to compile for")
endif()
if(NOT "$ENV{CUDAHOSTCXX}" STREQUAL "")
  set(CMAKE_CUDA_HOST_COMPILER "$ENV{CUDAHOSTCXX}" CACHE STRING "The C++ compiler that nvcc uses")
endif()

if(NOT DEFINED HURRAY_CUDA_ARCHITECTURES)
  set(HURRAY_CUDA_ARCHITECTURES 75-real 80-real 90)
  if(DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(HURRAY_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
  endif()
endif()
set(architectures "")
foreach(item IN LISTS HURRAY_CUDA_ARCHITECTURES)
  if(item MATCHES "^(all|all-major|native)$")
    list(APPEND architectures -arch=${item})
  elseif(item MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
    if(NOT CMAKE_MATCH_2 STREQUAL -virtual)
      list(APPEND architectures -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
    endif()
    if(NOT CMAKE_MATCH_2 STREQUAL -real)
      list(APPEND architectures -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
    endif()
  elseif(item)
    message(FATAL_ERROR "A CUDA architecture is '${item}', expected one such as 90, 90a, 90-real, "
                        "90-virtual, all, all-major, native or OFF")
  endif()
endforeach()
list(JOIN HURRAY_CUDA_ARCHITECTURES ", " shown)

# No fused multiply-add and no flush to zero (ruling dequant-arithmetic).
set(flags -std=c++17 --fmad=false --ftz=false -Xfatbin=-compress-all)
if(HURRAY_WARNINGS_AS_ERRORS)
  list(APPEND flags --Werror=all-warnings)
endif()
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND flags -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()

# An nvcc may refuse the host compiler, or an architecture.
set(probe ${CMAKE_CURRENT_BINARY_DIR}/cuda_probe)
file(WRITE ${probe}.cu "#include <cstdint>\n__global__ void probe() {}\n")
execute_process(COMMAND ${HURRAY_NVCC} -fatbin ${flags} ${architectures} ${probe}.cu -o ${probe}.fatbin
                RESULT_VARIABLE failed OUTPUT_VARIABLE complaint ERROR_VARIABLE complaint)
if(failed)
  message(NOTICE "The CUDA back end is left out, since ${HURRAY_NVCC} cannot compile here:\n${complaint}")
  return()
endif()
message(STATUS "The CUDA back end is built with nvcc ${release}, for compute capability ${shown}")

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
