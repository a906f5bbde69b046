# Rows and the table, which the conformance runner also shows.
add_library(hurray_annotate STATIC src/annotate.cpp)
target_include_directories(hurray_annotate PUBLIC include)
target_link_libraries(hurray_annotate PUBLIC hurray::reference)
