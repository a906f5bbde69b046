# Installs the licence of each third party whose code is compiled into the programs. The text comes
# from the copy that the build uses: its sources if they were downloaded, or else its package.

# hurray_licence(<name> <pattern>...) takes the files of the first pattern that matches any.
function(hurray_licence name)
  foreach(pattern IN LISTS ARGN)
    file(GLOB files LIST_DIRECTORIES false ${pattern})
    if(files)
      break()
    endif()
  endforeach()
  if(NOT files)
    list(JOIN ARGN ", " places)
    message(FATAL_ERROR "The licence of ${name} is in none of these places: ${places}")
  endif()

  # Debian's packages refer to this text, and do not repeat it.
  set(apache /usr/share/common-licenses/Apache-2.0)
  foreach(file IN LISTS files)
    file(STRINGS ${file} mentions REGEX ${apache})
    if(mentions)
      list(APPEND files ${apache})
    endif()
  endforeach()
  install(FILES ${files} DESTINATION share/doc/hurray/licenses/${name})
endfunction()

# hurray_library_licence(<name> <Debian's package> <its headers> <its sources, or nothing>)
function(hurray_library_licence name package headers sources)
  if(sources)
    hurray_licence(${name} ${sources}/LICENSE* ${sources}/${name}/LICENSE*)
  elseif(headers)
    string(TOLOWER ${name} folder)
    hurray_licence(${name} ${headers}/../share/doc/${package}/copyright
                           ${headers}/../share/licenses/*${folder}*/*)
  endif()
endfunction()

function(hurray_target_licence name package target sources)
  if(TARGET ${target})
    get_target_property(headers ${target} INTERFACE_INCLUDE_DIRECTORIES)
    list(GET headers 0 headers)
    hurray_library_licence(${name} ${package} ${headers} "${sources}")
  endif()
endfunction()

FetchContent_GetProperties(asio)
FetchContent_GetProperties(hurray_hwy)
if(FETCHCONTENT_SOURCE_DIR_HWY)
  set(hurray_hwy_SOURCE_DIR ${FETCHCONTENT_SOURCE_DIR_HWY})
endif()

hurray_target_licence(CLI11 libcli11-dev CLI11::CLI11 "${cli11_SOURCE_DIR}")
hurray_target_licence(fmt libfmt-dev fmt::fmt-header-only "${fmt_SOURCE_DIR}")
hurray_target_licence(json nlohmann-json3-dev nlohmann_json::nlohmann_json "${nlohmann_json_SOURCE_DIR}")
hurray_library_licence(asio libasio-dev "${HURRAY_ASIO_INCLUDE_DIR}" "${asio_SOURCE_DIR}")
hurray_library_licence(highway libhwy-dev "${HURRAY_HIGHWAY_INCLUDE}" "${hurray_hwy_SOURCE_DIR}")
hurray_library_licence(OpenCL opencl-c-headers "${HURRAY_OPENCL_INCLUDE_DIR}" "")
hurray_library_licence(UCX libucx-dev "${HURRAY_UCX_INCLUDE_DIR}" "")

if(HURRAY_BUILD_PYTHON)  # It is found in site-packages/pybind11/share/cmake/pybind11.
  hurray_licence(pybind11 ${pybind11_DIR}/../../../../pybind11-*.dist-info/licenses/*)
endif()

if(HURRAY_ZIG)  # It links its own runtime, and LLVM's for C++, into each program.
  execute_process(COMMAND ${HURRAY_ZIG} env WORKING_DIRECTORY / OUTPUT_VARIABLE settings
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "lib_dir[\":= ]+([^\"]+)" found "${settings}")
  file(REAL_PATH ${CMAKE_MATCH_1} zig_libraries BASE_DIRECTORY /)
  hurray_licence(zig ${zig_libraries}/../LICENSE)
  foreach(name libcxx libcxxabi libunwind)
    hurray_licence(${name} ${zig_libraries}/${name}/LICENSE.TXT)
  endforeach()
endif()
