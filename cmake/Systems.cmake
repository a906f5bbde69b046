# What differs between Windows and the POSIX systems.

if(WIN32)
  # Windows 10, without the macros min and max, and with the C library's standard functions.
  add_compile_definitions(_WIN32_WINNT=0x0A00 NTDDI_VERSION=0x0A000006 NOMINMAX= WIN32_LEAN_AND_MEAN
                          _CRT_SECURE_NO_WARNINGS)
endif()
if(MINGW)
  enable_language(RC)
endif()

# Drops the other system's sources from a list. A file or a folder that is named `posix` or `windows`
# is for that system alone.
function(hurray_keep_this_system list)
  set(other windows)
  if(WIN32)
    set(other posix)
  endif()
  list(FILTER ${list} EXCLUDE REGEX "/${other}(/[^/]+|\\.cpp)$")
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# Makes UTF-8 the code page of a Windows program, and so of its arguments and the paths that it opens.
function(hurray_use_utf8 program)
  if(MINGW)
    target_sources(${program} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/windows/utf8.rc)
  elseif(WIN32)
    target_sources(${program} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/windows/utf8.manifest)
  endif()
endfunction()
