/* A debug build notices a handle that is used after its destruction (abi.debug-detection). */
#include <stdio.h>
#include <string.h>

#include "hurray_ext.h"

static int releases;

static void count_release(void* data, void* context) {
  (void)data;
  (void)context;
  ++releases;
}

static int is_noticed(HurrayStatus status) {
  printf("%d: %s\n", status, hurray_ext_error_message());
  return status == HURRAY_ERR_INTERNAL &&
         strcmp(hurray_ext_error_clause(), "abi.debug-detection") == 0;
}

static int destroyed_handles_are_noticed(void) {
  HurrayBuffer* stale = NULL;
  HurrayBuffer* fresh = NULL;
  uint64_t size = 0;
  /* An allocator would most likely put `fresh` where `stale` was. */
  return hurray_buffer_from_ptr(NULL, 0, 64, 0, 0, 0, count_release, NULL, &stale) == HURRAY_OK &&
         hurray_buffer_destroy(stale) == HURRAY_OK &&
         hurray_buffer_from_ptr(NULL, 0, 64, 0, 0, 0, count_release, NULL, &fresh) == HURRAY_OK &&
         is_noticed(hurray_buffer_byte_size(stale, &size)) &&
         is_noticed(hurray_buffer_destroy(stale)) && releases == 1 &&
         hurray_buffer_destroy(fresh) == HURRAY_OK;
}

int main(void) { return destroyed_handles_are_noticed() ? 0 : 1; }
