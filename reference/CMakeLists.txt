# The format library: everything that needs neither sockets nor a device.
file(GLOB descriptor_sources CONFIGURE_DEPENDS
     spec/core/*.cpp spec/layout/*.cpp spec/quant/*.cpp spec/descriptor/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS spec/tensor/*.cpp spec/io/*.cpp)

add_library(hurray_reference STATIC ${descriptor_sources} ${sources})
add_library(hurray::reference ALIAS hurray_reference)
target_compile_features(hurray_reference PUBLIC cxx_std_20)
target_include_directories(hurray_reference
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE . spec)

# As one unit, so that a descriptor's many small rules inline into validate() and encode_into().
if(CMAKE_BUILD_TYPE MATCHES Rel)
  set_target_properties(hurray_reference PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${descriptor_sources} PROPERTIES UNITY_GROUP descriptors)
  target_compile_options(hurray_reference PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

add_subdirectory(fast)
add_subdirectory(net)
add_subdirectory(device)

if(HURRAY_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if((HURRAY_BUILD_TESTS OR HURRAY_BUILD_DEVICE_CHECKS) AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(tests/device)
endif()
