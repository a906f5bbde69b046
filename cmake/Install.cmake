# Installs the libraries, their headers and the CMake and pkg-config packages (docs/installing.md).
# The tools and the vectors have their rules in their own directories.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/package/HurrayConformance.cmake)

if(NOT HURRAY_INSTALL)
  # A parent project builds only the libraries that it links.
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(hurray_spec_objects hurray_spec hurray_reference hurray_capi_objects
                          hurray_shared hurray_static PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  return()
endif()

foreach(name spec reference shared static)
  set_target_properties(hurray_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS hurray_spec hurray_reference hurray_shared hurray_static hurray_adapter
        EXPORT hurray-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY capi/include/ reference/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# Every path in a package file is relative to that file, so the installed tree can be moved.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hurray)
set(generated ${PROJECT_BINARY_DIR}/package)
configure_package_config_file(cmake/package/hurray-config.cmake.in ${generated}/hurray-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(${generated}/hurray-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT hurray-targets NAMESPACE hurray:: DESTINATION ${package_dir})
install(FILES ${generated}/hurray-config.cmake ${generated}/hurray-config-version.cmake
              cmake/package/HurrayConformance.cmake
        DESTINATION ${package_dir})

set(pc_prefix ${CMAKE_INSTALL_PREFIX})
set(pc_includedir ${CMAKE_INSTALL_FULL_INCLUDEDIR})
cmake_path(RELATIVE_PATH pc_prefix BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH pc_includedir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
list(TRANSFORM HURRAY_CXX_RUNTIME PREPEND -l REGEX "^[^/-]" OUTPUT_VARIABLE pc_runtime)
list(JOIN pc_runtime " " pc_runtime)
foreach(name hurray hurray-reference)
  configure_file(cmake/package/${name}.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
