# hurray._core, and the package around it: staged in <build>/python, or installed into a wheel.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_Development.Module_FOUND)
  message(FATAL_ERROR
    "The Python package needs Python 3.10 or later with its headers (Python.h), and they were not "
    "found for '${Python_EXECUTABLE}'. Install them (Debian: python3-dev), or choose another Python "
    "with `make PYTHON=...`. `make conformance` needs no Python.")
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir OUTPUT_VARIABLE pybind11_hint
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 3.0 CONFIG REQUIRED HINTS ${pybind11_hint})

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
pybind11_add_module(_core NO_EXTRAS OPT_SIZE ${sources})
target_link_libraries(_core PRIVATE hurray::static hurray::reference)
if(HURRAY_PYTHON_UNWINDER)  # cmake/toolchains/zig.cmake
  target_link_libraries(_core PRIVATE ${HURRAY_PYTHON_UNWINDER})
endif()
if(TARGET hurray::net)
  target_link_libraries(_core PRIVATE hurray::net)
  target_compile_definitions(_core PRIVATE HURRAY_HAS_NET)
endif()
# pybind11's headers take longer to compile than all of these files, so they are read once.
set(package ${PROJECT_BINARY_DIR}/python/hurray)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                       LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)
# Debian's headers, where `make` unpacks them for a user who is not root, include from their parent.
list(GET Python_INCLUDE_DIRS 0 headers)
cmake_path(GET headers PARENT_PATH headers)
if(CMAKE_LIBRARY_ARCHITECTURE AND EXISTS ${headers}/${CMAKE_LIBRARY_ARCHITECTURE})
  target_include_directories(_core SYSTEM PRIVATE ${headers})
endif()
if(NOT APPLE)
  # The functions of hurray.h are exported, for those who take our capsules in another language.
  # The module calls its own, since the process may also hold libhurray.so, of another release.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(_core PRIVATE "LINKER:--version-script,${exports}" "LINKER:-Bsymbolic")
  set_target_properties(_core PROPERTIES LINK_DEPENDS ${exports})
endif()

if(SKBUILD)
  install(TARGETS _core DESTINATION ${SKBUILD_PLATLIB_DIR}/hurray COMPONENT python)
  install(DIRECTORY ../vectors/hurray_vectors/ DESTINATION ${SKBUILD_PLATLIB_DIR}/hurray/vectors
          COMPONENT python PATTERN __pycache__ EXCLUDE)
  return()
endif()

# The staged package has the wheel's shape and is made of links, so an edit needs no build.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/hurray
     hurray/*.py hurray/*.pyi hurray/py.typed hurray/*/__init__.py)
list(TRANSFORM modules REPLACE "/.*" "")
file(MAKE_DIRECTORY ${package}/_native)
file(GLOB links ${package}/*.py)
if(links)
  file(REMOVE ${links})  # Some may be those of modules that are gone.
endif()
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/hurray/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/vectors/hurray_vectors ${package}/vectors SYMBOLIC)
foreach(directory bin libexec share)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/${directory} ${package}/_native/${directory} SYMBOLIC)
endforeach()
