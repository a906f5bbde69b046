# Sets HURRAY_HIGHWAY_INCLUDE to Highway's headers, if the fast paths are to be built. Its library is
# not used (reference/fast/simd.cpp), so a program that links ours needs nothing more.

if(NOT HURRAY_HIGHWAY)
  return()
endif()

if(FETCHCONTENT_SOURCE_DIR_HWY)
  set(HURRAY_HIGHWAY_INCLUDE ${FETCHCONTENT_SOURCE_DIR_HWY})
elseif(NOT FETCHCONTENT_TRY_FIND_PACKAGE_MODE STREQUAL NEVER)
  find_path(HURRAY_HIGHWAY_INCLUDE hwy/detect_targets.h)
endif()

# Downloaded apart from FetchContent, which cannot go on without a network. The library can.
if(NOT HURRAY_HIGHWAY_INCLUDE AND HURRAY_DOWNLOAD_HIGHWAY AND NOT FETCHCONTENT_FULLY_DISCONNECTED)
  set(archive ${PROJECT_BINARY_DIR}/highway.tar.gz)
  if(NOT EXISTS ${archive})
    file(DOWNLOAD ${hurray_archive_hwy} ${archive} STATUS status TIMEOUT 60 TLS_VERIFY ON)
    if(NOT status MATCHES "^0;")
      file(REMOVE ${archive})
    endif()
  endif()
  if(EXISTS ${archive})
    # A subdirectory with no CMakeLists.txt keeps Highway's own targets out.
    FetchContent_Declare(hurray_hwy URL ${archive} SOURCE_SUBDIR hwy)
    FetchContent_MakeAvailable(hurray_hwy)
    set(HURRAY_HIGHWAY_INCLUDE ${hurray_hwy_SOURCE_DIR})
  endif()
endif()

if(NOT HURRAY_HIGHWAY_INCLUDE)
  message(WARNING "Highway was neither found nor downloaded, so conversions will take the plain "
                  "path, which is far slower. Install it (libhwy-dev), or set "
                  "HURRAY_DOWNLOAD_HIGHWAY=ON or HURRAY_HIGHWAY=OFF.")
endif()
