include(GNUInstallDirs)

add_library(hurray_adapter INTERFACE)
add_library(hurray::adapter ALIAS hurray_adapter)
set_target_properties(hurray_adapter PROPERTIES EXPORT_NAME adapter)
target_include_directories(hurray_adapter INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(HURRAY_INSTALL)
  install(FILES hurray_adapter.h TYPE INCLUDE)
endif()
