add_library(hurray_test_support STATIC support/support.cpp)
target_include_directories(hurray_test_support PUBLIC .)
target_link_libraries(hurray_test_support
  PUBLIC hurray::reference GTest::gtest nlohmann_json::nlohmann_json)
target_compile_definitions(hurray_test_support PRIVATE HURRAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(hurray_test_support PRIVATE -O0)

hurray_dependency(rapidcheck
  https://github.com/emil-e/rapidcheck/archive/ff6af6fc683159deb51c543b065eba14dfcf329b.tar.gz)

# One program for each area that has tests.
foreach(area core descriptor tensor io)
  file(GLOB tests CONFIGURE_DEPENDS ${area}/*.cpp)
  if(tests)
    hurray_add_test(${area}_tests SOURCES ${tests} LIBRARIES rapidcheck)
  endif()
endforeach()
