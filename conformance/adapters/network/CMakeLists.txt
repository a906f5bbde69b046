# The reference's server, as a program that the runner can start.
add_executable(reference-server server.cpp)
target_link_libraries(reference-server PRIVATE hurray::net)
set_target_properties(reference-server PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hurray)
install(TARGETS reference-server RUNTIME DESTINATION libexec/hurray)
