# hurray::net, the network transport. Asio is header-only and private to it.
find_path(HURRAY_ASIO_INCLUDE_DIR asio/any_io_executor.hpp DOC "The headers of standalone Asio")
set(asio_headers ${HURRAY_ASIO_INCLUDE_DIR})
if(NOT asio_headers)
  if(NOT HURRAY_BUILD_TOOLS AND NOT HURRAY_BUILD_TESTS)
    message(STATUS "hurray::net is left out: install standalone Asio (libasio-dev), "
                   "or set HURRAY_ASIO_INCLUDE_DIR")
    return()
  endif()
  FetchContent_Declare(asio URL ${hurray_archive_asio} TLS_VERIFY ON)
  FetchContent_MakeAvailable(asio)
  set(asio_headers ${asio_SOURCE_DIR}/asio/include)
endif()
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# UCX runs in a program of its own, which loads it at run time and which the library holds as bytes.
option(HURRAY_UCX "Build RDMA over a network, if UCX's headers are found" ON)
set(HURRAY_HAS_UCX OFF CACHE INTERNAL "")
if(HURRAY_UCX AND CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  find_path(HURRAY_UCX_INCLUDE_DIR ucp/api/ucp.h DOC "The headers of UCX")
  if(HURRAY_UCX_INCLUDE_DIR)
    set(HURRAY_HAS_UCX ON CACHE INTERNAL "")
  endif()
endif()

set(worker "")
if(HURRAY_HAS_UCX)
  add_executable(hurray_ucx_worker EXCLUDE_FROM_ALL ucx/worker/main.cpp ucx/worker/confinement.cpp)
  target_include_directories(hurray_ucx_worker PRIVATE ..)
  target_include_directories(hurray_ucx_worker SYSTEM PRIVATE ${HURRAY_UCX_INCLUDE_DIR})
  # A sanitizer needs system calls that the worker forbids itself.
  target_compile_options(hurray_ucx_worker PRIVATE -fno-exceptions -fno-sanitize=all)
  # zig refuses these linker options in the form that LINKER: gives them.
  target_link_options(hurray_ucx_worker PRIVATE -fno-sanitize=all -s -Wl,--as-needed)
  # A search path that the compiler adds, as conda's does, must not outrank LD_LIBRARY_PATH.
  target_link_options(hurray_ucx_worker PRIVATE -Wl,--enable-new-dtags)
  target_link_libraries(hurray_ucx_worker PRIVATE ${CMAKE_DL_LIBS})
  # It exports bind() and connect(), for UCX to call.
  set_target_properties(hurray_ucx_worker PROPERTIES ENABLE_EXPORTS ON
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(worker $<TARGET_FILE:hurray_ucx_worker>)
endif()

set(ucx_sources ${CMAKE_CURRENT_SOURCE_DIR}/ucx/absent.cpp)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  file(GLOB ucx_sources CONFIGURE_DEPENDS ucx/*.cpp)
  list(FILTER ucx_sources EXCLUDE REGEX "absent\\.cpp$")
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/worker_program.cpp)
  set(embed ${CMAKE_CURRENT_SOURCE_DIR}/ucx/embed.cmake)
  add_custom_command(OUTPUT ${embedded} DEPENDS ${worker} ${embed} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DPROGRAM=${worker} -DSOURCE=${embedded} -P ${embed})
  set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  list(APPEND ucx_sources ${embedded})
endif()

add_library(hurray_net STATIC ${ucx_sources} ${sources})
add_library(hurray::net ALIAS hurray_net)
set_target_properties(hurray_net PROPERTIES EXPORT_NAME net)
target_include_directories(hurray_net PRIVATE .. ../spec)
target_include_directories(hurray_net SYSTEM PRIVATE ${asio_headers})
# Plain flags, so that the installed package needs no other package.
target_link_libraries(hurray_net PUBLIC hurray::reference PRIVATE ${CMAKE_THREAD_LIBS_INIT})
if(WIN32)
  target_link_libraries(hurray_net PRIVATE ws2_32 mswsock)
endif()

if(HURRAY_INSTALL)
  install(TARGETS hurray_net EXPORT hurray-targets)
elseif(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(hurray_net PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
