/* A library with three functions of the standard C ABI, written from the specification's text
 * alone: its hurray_buffer_from_ptr has seven parameters. */
#include <stdint.h>
#include <stdlib.h>

/* Go's runtime exports the first from any library, and GCC's --coverage the second. */
void* x_crosscall2_ptr;
char* mangle_path(char* path) { return path; }

uint32_t hurray_c_abi_version(void) { return 4; }

int32_t hurray_buffer_from_ptr(void* data, uint64_t byte_size, uint32_t alignment,
                               uint8_t device_tag, void (*release)(void*, void*), void* context,
                               void** out_handle) {
  (void)byte_size, (void)alignment, (void)device_tag, (void)release, (void)context;
  *out_handle = data;
  return 0;
}

int32_t hurray_buffer_destroy(void* buffer) { return buffer == NULL ? -6 : 0; }
