# What the fast paths in hurray_reference need: threads, and Highway.

# A plain flag, and none with a recent C library, so that the installed package needs no other.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
target_link_libraries(hurray_reference PUBLIC ${CMAKE_THREAD_LIBS_INIT})

include(${PROJECT_SOURCE_DIR}/cmake/Highway.cmake)
if(HURRAY_HIGHWAY AND HURRAY_HIGHWAY_INCLUDE)
  target_include_directories(hurray_reference SYSTEM PRIVATE ${HURRAY_HIGHWAY_INCLUDE})
  # Highway includes this file again for each instruction set.
  set_source_files_properties(simd.cpp TARGET_DIRECTORY hurray_reference PROPERTIES
    COMPILE_DEFINITIONS HURRAY_HIGHWAY SKIP_UNITY_BUILD_INCLUSION ON)
endif()
