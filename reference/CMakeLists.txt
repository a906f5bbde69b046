# The format library: everything that needs neither sockets nor a device.
file(GLOB sources CONFIGURE_DEPENDS
     src/core/*.cpp src/layout/*.cpp src/quant/*.cpp src/descriptor/*.cpp src/tensor/*.cpp
     src/io/*.cpp)

add_library(hurray_reference STATIC ${sources})
add_library(hurray::reference ALIAS hurray_reference)
target_compile_features(hurray_reference PUBLIC cxx_std_20)
target_include_directories(hurray_reference
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src)

add_subdirectory(src/kernels)
add_subdirectory(src/net)

if(HURRAY_BUILD_TESTS)
  add_subdirectory(tests)
endif()
