# The format and nothing else. It refers to no symbol outside itself and the standard library.
file(GLOB sources CONFIGURE_DEPENDS spec/*/*.cpp)
add_library(hurray_spec_objects OBJECT ${sources})
target_include_directories(hurray_spec_objects PRIVATE include spec)

# Each library holds those objects, and defines the public conversions in its own way.
add_library(hurray_spec STATIC $<TARGET_OBJECTS:hurray_spec_objects> spec/plain_conversions.cpp)
file(GLOB sources CONFIGURE_DEPENDS access/*.cpp fast/*.cpp os/*.cpp os/*/*.cpp faults/*.cpp)
hurray_keep_this_system(sources)
add_library(hurray_reference STATIC $<TARGET_OBJECTS:hurray_spec_objects> ${sources})
target_include_directories(hurray_reference PRIVATE .)

foreach(name spec reference)
  add_library(hurray::${name} ALIAS hurray_${name})
  target_compile_features(hurray_${name} PUBLIC cxx_std_20)
  target_include_directories(hurray_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE spec)
endforeach()

add_subdirectory(fast)
add_subdirectory(net)
add_subdirectory(device)

if(HURRAY_BUILD_TESTS OR HURRAY_NATIVE_RUNNER)
  add_subdirectory(tests)
endif()
if((HURRAY_BUILD_TESTS OR HURRAY_BUILD_DEVICE_CHECKS) AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(tests/device)
endif()
