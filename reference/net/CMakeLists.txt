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
add_library(hurray_net STATIC ${sources})
add_library(hurray::net ALIAS hurray_net)
set_target_properties(hurray_net PROPERTIES EXPORT_NAME net)
target_include_directories(hurray_net PRIVATE .. ../spec)
target_include_directories(hurray_net SYSTEM PRIVATE ${asio_headers})
# Plain flags, so that the installed package needs no other package.
target_link_libraries(hurray_net PUBLIC hurray::reference PRIVATE ${CMAKE_THREAD_LIBS_INIT})

if(HURRAY_INSTALL)
  install(TARGETS hurray_net EXPORT hurray-targets)
elseif(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(hurray_net PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
