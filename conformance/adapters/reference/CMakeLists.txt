# The operations, which need only the format. Each of the two libraries can answer them.
add_library(hurray_operations OBJECT
            request.cpp decode.cpp encode.cpp tensors.cpp pack.cpp containers.cpp streams.cpp files.cpp)
target_include_directories(hurray_operations PUBLIC include)
target_link_libraries(hurray_operations PRIVATE hurray::spec PUBLIC hurray::adapter)

# The runner reads writers' output with these too.
add_library(hurray_reference_operations STATIC $<TARGET_OBJECTS:hurray_operations> disk.cpp)
target_include_directories(hurray_reference_operations PUBLIC include)
target_link_libraries(hurray_reference_operations PUBLIC hurray::reference hurray::adapter)

add_library(hurray_reference_adapter MODULE adapter.cpp handoff.cpp capsule.cpp)
target_link_libraries(hurray_reference_adapter PRIVATE hurray_reference_operations hurray::device)
# It claims the devices whose back ends are built, which it could only learn by loading their drivers.
target_compile_definitions(hurray_reference_adapter PRIVATE HURRAY_HAS_HANDOFF
  $<TARGET_PROPERTY:hurray_device_internals,INTERFACE_COMPILE_DEFINITIONS>)
set_target_properties(hurray_reference_adapter PROPERTIES
  PREFIX "" OUTPUT_NAME reference-adapter
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hurray)
if(TARGET hurray::net)
  target_sources(hurray_reference_adapter PRIVATE network.cpp)
  target_link_libraries(hurray_reference_adapter PRIVATE hurray::net)
  target_compile_definitions(hurray_reference_adapter PRIVATE HURRAY_HAS_NET)
endif()
install(TARGETS hurray_reference_adapter DESTINATION libexec/hurray)

if(HURRAY_BUILD_TESTS)
  add_subdirectory(tests)
endif()
