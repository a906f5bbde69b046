# libhurray: the C ABI over the reference library. Both forms contain that library whole, and
# hurray::device too.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(hurray_capi_objects OBJECT ${sources})
# Two tests replace this object with a build of their own.
set_source_files_properties(src/handle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(hurray_capi_objects PUBLIC include)
target_link_libraries(hurray_capi_objects PUBLIC hurray::reference)

set(objects $<TARGET_OBJECTS:hurray_capi_objects> $<TARGET_OBJECTS:hurray_spec_objects>
            $<TARGET_OBJECTS:hurray_reference> $<TARGET_OBJECTS:hurray_device>)
add_library(hurray_shared SHARED ${objects})
add_library(hurray_static STATIC ${objects})
foreach(form shared static)
  add_library(hurray::${form} ALIAS hurray_${form})
  target_include_directories(hurray_${form}
    INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  set_target_properties(hurray_${form} PROPERTIES OUTPUT_NAME hurray LINKER_LANGUAGE CXX)
  add_dependencies(hurray_${form} hurray_capi_objects hurray_reference hurray_device)
endforeach()

target_link_libraries(hurray_shared PRIVATE ${HURRAY_DEVICE_LIBRARIES})

# The soname changes only if a line of abi/baseline.txt does.
set_target_properties(hurray_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
if(WIN32)
  # The DLL exports the functions that the headers declare, which therefore need no dllexport.
  file(GLOB headers CONFIGURE_DEPENDS include/*.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(exports EXPORTS)
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX MATCHALL "\n([A-Za-z][A-Za-z0-9_ *]*)?hurray_[a-z0-9_]+\\(" declarations "${text}")
    list(TRANSFORM declarations REPLACE ".*(hurray_[a-z0-9_]+)\\($" "\\1")
    list(APPEND exports ${declarations})
  endforeach()
  list(JOIN exports "\n" exports)
  file(CONFIGURE OUTPUT hurray.def CONTENT "${exports}\n")
  target_sources(hurray_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/hurray.def)
  set_target_properties(hurray_shared PROPERTIES PREFIX "")
  if(MSVC)  # hurray.lib is the DLL's import library.
    set_target_properties(hurray_static PROPERTIES OUTPUT_NAME hurray_static)
  endif()
elseif(APPLE)
  include(CheckLinkerFlag)  # zig's linker lacks it, and exports everything.
  check_linker_flag(C "LINKER:-exported_symbol,_main" HURRAY_CAN_CHOOSE_EXPORTS)
  if(HURRAY_CAN_CHOOSE_EXPORTS)
    target_link_options(hurray_shared PRIVATE "LINKER:-exported_symbol,_hurray_*")
  endif()
else()
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/abi/exports.map)
  target_link_options(hurray_shared PRIVATE "LINKER:--version-script,${exports}")
  set_target_properties(hurray_shared PROPERTIES LINK_DEPENDS ${exports})
endif()

# A C program is linked by the C compiler, which does not bring the C++ runtime by itself.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES} gcc gcc_s c)
# By its name, zig's unwinder is linked last, so that the Python module can take the system's.
list(TRANSFORM runtime REPLACE ".*/libunwind\\.a$" unwind)
list(APPEND runtime ${HURRAY_DEVICE_LIBRARIES})
list(REMOVE_DUPLICATES runtime)
target_link_libraries(hurray_static INTERFACE ${runtime})
set(HURRAY_CXX_RUNTIME ${runtime} PARENT_SCOPE)

if(HURRAY_BUILD_TESTS)
  add_subdirectory(tests)
endif()
