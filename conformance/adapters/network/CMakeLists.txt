# The reference's two ends of the network transport, as programs that the runner can start.
foreach(end server)
  add_executable(reference-${end} ${end}.cpp)
  target_link_libraries(reference-${end} PRIVATE hurray::net hurray_reference_operations)
  set_target_properties(reference-${end} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hurray)
  install(TARGETS reference-${end} RUNTIME DESTINATION libexec/hurray)
endforeach()
