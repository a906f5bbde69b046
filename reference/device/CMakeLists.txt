# hurray::device (docs/devices.md). Drivers are loaded at run time, so the toolkits are needed only
# to build, and the installed package needs neither.
option(HURRAY_CUDA "Build the CUDA back end if nvcc is found" ON)
option(HURRAY_OPENCL "Build the OpenCL back end if its headers are found" ON)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hurray_device STATIC ${sources})
add_library(hurray::device ALIAS hurray_device)
set_target_properties(hurray_device PROPERTIES EXPORT_NAME device)
# Plain flags, so that the installed package needs no other package.
set(HURRAY_DEVICE_LIBRARIES ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS} CACHE INTERNAL "")
target_link_libraries(hurray_device PUBLIC hurray::reference PRIVATE ${HURRAY_DEVICE_LIBRARIES})

# What the library and its checks compile with: the private headers, and the drivers' own.
add_library(hurray_device_internals INTERFACE)
target_include_directories(hurray_device_internals INTERFACE .. ../spec)
target_include_directories(hurray_device PRIVATE .. ../spec)
target_include_directories(hurray_device SYSTEM
  PRIVATE $<TARGET_PROPERTY:hurray_device_internals,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
target_compile_definitions(hurray_device
  PRIVATE $<TARGET_PROPERTY:hurray_device_internals,INTERFACE_COMPILE_DEFINITIONS>)

if(HURRAY_OPENCL)
  find_path(HURRAY_OPENCL_INCLUDE_DIR CL/cl.h DOC "The headers of OpenCL")
endif()
if(HURRAY_OPENCL AND HURRAY_OPENCL_INCLUDE_DIR)
  target_include_directories(hurray_device_internals SYSTEM INTERFACE ${HURRAY_OPENCL_INCLUDE_DIR})
  target_compile_definitions(hurray_device_internals INTERFACE HURRAY_HAS_OPENCL)
elseif(HURRAY_OPENCL)
  message(NOTICE "The OpenCL back end is left out: install its headers (opencl-c-headers), "
                 "or set HURRAY_OPENCL_INCLUDE_DIR")
endif()

if(HURRAY_CUDA)
  include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
endif()

if(HURRAY_INSTALL)
  install(TARGETS hurray_device EXPORT hurray-targets)
elseif(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(hurray_device PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
