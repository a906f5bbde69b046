/* The standard ABI, through hurray.h alone, so that one program links against libhurray and against
 * hurray-ffi 0.1.0. With `--hurray-ffi` it expects that library's departures from the
 * specification, which are the DIFFERS lines and are listed in docs/c-api.md. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "hurray.h"

static int is_peer;
static int checks;
static int failures;

static void expect(int line, const char* text, int64_t actual, int64_t expected) {
  ++checks;
  if (actual == expected) return;
  ++failures;
  printf("line %d: %s is %lld, expected %lld\n", line, text, (long long)actual,
         (long long)expected);
}

#define EXPECT(actual, expected) expect(__LINE__, #actual, (int64_t)(actual), (int64_t)(expected))
#define OK(call) EXPECT(call, HURRAY_OK)
#define IS_NULL_ERROR(call) EXPECT(call, HURRAY_ERR_NULL_POINTER)
#define DIFFERS(actual, right, peer) EXPECT(actual, is_peer ? (peer) : (right))

enum { CPU = 0, CUDA = 1, ROCM = 2, OPENCL = 8 };
enum { SYNCED = 0, EVENT = 1, STREAM = 2 };

/* An address that is a multiple of 4096, with 4096 bytes after it. */
static uint8_t* page(void) {
  static uint8_t memory[8192];
  return memory + (4096 - (uintptr_t)memory % 4096);
}

typedef struct {
  int calls;
  int order;
  void* data;
  pthread_t thread;
} Releases;

static void count_release(void* data, void* context) {
  static int ticks;
  Releases* releases = context;
  ++releases->calls;
  releases->order = ++ticks;
  releases->data = data;
  releases->thread = pthread_self();
}

static void count_owner(void* owner) { count_release(NULL, owner); }

static HurrayBuffer* new_buffer(uint8_t device, uint8_t sync_mode, Releases* releases) {
  HurrayBuffer* buffer = NULL;
  OK(hurray_buffer_from_ptr(page(), 64, 4096, device, sync_mode, 0, releases ? count_release : NULL,
                            releases, &buffer));
  return buffer;
}

/* The status of making a buffer. Its release must run once if that succeeds, and else never. */
static HurrayStatus try_buffer(void* data, uint64_t size, uint32_t alignment, uint8_t device,
                               uint8_t sync_mode, uint8_t memory_class) {
  Releases releases = {0};
  HurrayBuffer* buffer = NULL;
  const HurrayStatus status = hurray_buffer_from_ptr(
      data, size, alignment, device, sync_mode, memory_class, count_release, &releases, &buffer);
  EXPECT(buffer != NULL, status == HURRAY_OK);
  if (buffer != NULL) OK(hurray_buffer_destroy(buffer));
  EXPECT(releases.calls, status == HURRAY_OK);
  return status;
}

/* metadata.md's worked example: float32 [3, 4], row-major, one buffer of 192 bytes. */
/* clang-format off */
static const uint8_t kExample[61] = {
    'H', 'R', 'R', 'Y', [4] = 1, [6] = 61,  /* magic, version, length */
    [14] = 3, [15] = 1, [16] = 2,           /* type, layout, rank */
    [20] = 3, [28] = 4,                     /* shape; byte_offset is at 36 */
    [44] = 1, [45] = 192, [53] = 64};       /* buffer count, size, alignment; tags from 57 */
/* clang-format on */

static HurrayStatus try_edit(size_t offset, uint8_t value) {
  uint8_t bytes[sizeof kExample];
  HurrayDescriptor* descriptor = NULL;
  memcpy(bytes, kExample, sizeof bytes);
  bytes[offset] = value;
  const HurrayStatus status = hurray_descriptor_decode(bytes, sizeof bytes, &descriptor);
  EXPECT(descriptor != NULL, status == HURRAY_OK);
  if (descriptor != NULL) OK(hurray_descriptor_destroy(descriptor));
  return status;
}

static void version_is_4(void) { EXPECT(hurray_c_abi_version(), 4); }

static void descriptor_fields(void) {
  uint8_t bytes[sizeof kExample];
  HurrayDescriptor* descriptor = NULL;
  uint8_t tag = 0;
  uint32_t count = 0;
  uint64_t offset = 0;
  uint64_t dims[3] = {0, 0, 77};
  uintptr_t rank = 0;
  memcpy(bytes, kExample, sizeof bytes);
  bytes[36] = 8;
  OK(hurray_descriptor_decode(bytes, sizeof bytes, &descriptor));
  memset(bytes, 0, sizeof bytes);

  OK(hurray_descriptor_element_type_tag(descriptor, &tag));
  EXPECT(tag, 3);
  OK(hurray_descriptor_layout_tag(descriptor, &tag));
  EXPECT(tag, 1);
  OK(hurray_descriptor_rank(descriptor, &count));
  EXPECT(count, 2);
  OK(hurray_descriptor_buffer_count(descriptor, &count));
  EXPECT(count, 1);
  OK(hurray_descriptor_byte_offset(descriptor, &offset));
  EXPECT(offset, 8);

  EXPECT(hurray_descriptor_shape(descriptor, NULL, &rank), HURRAY_ERR_BUFFER_TOO_SMALL);
  EXPECT(rank, 2);
  rank = 1;
  EXPECT(hurray_descriptor_shape(descriptor, dims, &rank), HURRAY_ERR_BUFFER_TOO_SMALL);
  EXPECT(rank == 2 && dims[0] == 0, 1);
  rank = 3;
  OK(hurray_descriptor_shape(descriptor, dims, &rank));
  EXPECT(rank == 2 && dims[0] == 3 && dims[1] == 4 && dims[2] == 77, 1);

  IS_NULL_ERROR(hurray_descriptor_shape(descriptor, dims, NULL));
  IS_NULL_ERROR(hurray_descriptor_rank(descriptor, NULL));
  OK(hurray_descriptor_destroy(descriptor));
}

static void descriptor_statuses(void) {
  HurrayDescriptor* descriptor = NULL;
  EXPECT(try_edit(0, 'X'), HURRAY_ERR_INVALID_MAGIC);
  EXPECT(try_edit(4, 2), HURRAY_ERR_VERSION_MISMATCH);
  EXPECT(try_edit(6, 19), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT(try_edit(13, 0x80), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT(try_edit(14, 0), HURRAY_ERR_INVALID_TYPE);
  EXPECT(try_edit(15, 0), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT(try_edit(16, 65), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT(try_edit(44, 0), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT(try_edit(53, 32), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT(try_edit(57, 0xFF), HURRAY_ERR_INVALID_TYPE);
  EXPECT(try_edit(58, 3), HURRAY_ERR_INVALID_SYNC_MODE);
  EXPECT(try_edit(59, 4), HURRAY_ERR_INVALID_TYPE);
  EXPECT(try_edit(60, 1), HURRAY_ERR_INVALID_LAYOUT);
  DIFFERS(try_edit(4, 0), HURRAY_ERR_VERSION_MISMATCH, HURRAY_OK);
  DIFFERS(try_edit(36, 193), HURRAY_ERR_INTERNAL, HURRAY_OK);
  DIFFERS(try_edit(59, 3), HURRAY_ERR_INVALID_TYPE, HURRAY_OK);
  for (uintptr_t length = 0; length < sizeof kExample; ++length) {
    EXPECT(hurray_descriptor_decode(kExample, length, &descriptor), HURRAY_ERR_INVALID_LAYOUT);
  }
}

static void buffer_gives_back_what_went_in(void) {
  Releases releases = {0};
  HurrayBuffer* buffer = NULL;
  void* data = NULL;
  uint64_t size = 0;
  uint32_t alignment = 0;
  uint8_t tag = 0;
  OK(hurray_buffer_from_ptr(page(), UINT64_C(1) << 40, 4096, ROCM, EVENT, 3, count_release,
                            &releases, &buffer));
  OK(hurray_buffer_data_ptr(buffer, &data));
  EXPECT(data == page(), 1);
  OK(hurray_buffer_byte_size(buffer, &size));
  EXPECT(size, UINT64_C(1) << 40);
  OK(hurray_buffer_alignment(buffer, &alignment));
  EXPECT(alignment, 4096);
  OK(hurray_buffer_device_tag(buffer, &tag));
  EXPECT(tag, ROCM);
  OK(hurray_buffer_sync_mode(buffer, &tag));
  EXPECT(tag, EVENT);
  OK(hurray_buffer_memory_class(buffer, &tag));
  EXPECT(tag, 3);
  EXPECT(releases.calls, 0);
  OK(hurray_buffer_destroy(buffer));
  EXPECT(releases.calls == 1 && releases.data == page(), 1);
}

static void buffer_alignment_is_checked(void) {
  OK(try_buffer(page() + 64, 64, 64, CPU, SYNCED, 0));
  EXPECT(try_buffer(page(), 64, 0, CPU, SYNCED, 0), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT(try_buffer(page(), 64, 32, CPU, SYNCED, 0), HURRAY_ERR_INVALID_LAYOUT);
  EXPECT(try_buffer(page(), 64, 96, CPU, SYNCED, 0), HURRAY_ERR_INVALID_LAYOUT);
  DIFFERS(try_buffer(page() + 1, 64, 64, CPU, SYNCED, 0), HURRAY_ERR_INVALID_LAYOUT, HURRAY_OK);
  DIFFERS(try_buffer(page() + 64, 64, 128, CPU, SYNCED, 0), HURRAY_ERR_INVALID_LAYOUT, HURRAY_OK);
  /* A cl_mem is no address. */
  OK(try_buffer(page() + 8, 64, 4096, OPENCL, SYNCED, 0));
}

static void empty_buffer_takes_any_pointer(void) {
  OK(try_buffer(page() + 1, 0, 1, CPU, SYNCED, 0));
  DIFFERS(try_buffer(NULL, 0, 64, CPU, SYNCED, 0), HURRAY_OK, HURRAY_ERR_NULL_POINTER);
  IS_NULL_ERROR(try_buffer(NULL, 1, 64, CPU, SYNCED, 0));
}

static void devices_and_classes(void) {
  /* The Per-Device Validity table: a bit for each class. */
  static const uint8_t kClasses[9] = {0x7, 0xF, 0xF, 0x7, 0xF, 0x1, 0x7, 0xF, 0x7};
  for (uint8_t device = 0; device < 9; ++device) {
    for (uint8_t memory_class = 0; memory_class < 4; ++memory_class) {
      const HurrayStatus status = try_buffer(page(), 64, 4096, device, SYNCED, memory_class);
      if ((kClasses[device] >> memory_class) & 1) {
        OK(status);
      } else {
        DIFFERS(status, HURRAY_ERR_INVALID_TYPE, HURRAY_OK);
      }
    }
  }
  OK(try_buffer(page(), 64, 4096, 0xF0, SYNCED, 0xFE));
  DIFFERS(try_buffer(page(), 64, 64, CPU, SYNCED, 0xF0), HURRAY_ERR_INVALID_TYPE, HURRAY_OK);
  EXPECT(try_buffer(page(), 64, 64, 0x09, SYNCED, 0), HURRAY_ERR_INVALID_TYPE);
  EXPECT(try_buffer(page(), 64, 64, 0xFF, SYNCED, 0), HURRAY_ERR_INVALID_TYPE);
  EXPECT(try_buffer(page(), 64, 64, CPU, SYNCED, 0x04), HURRAY_ERR_INVALID_TYPE);
  EXPECT(try_buffer(page(), 64, 64, CPU, SYNCED, 0xFF), HURRAY_ERR_INVALID_TYPE);
}

static void sync_modes(void) {
  for (int mode = 3; mode <= 0xFF; ++mode) {
    EXPECT(try_buffer(page(), 64, 4096, CUDA, (uint8_t)mode, 0), HURRAY_ERR_INVALID_SYNC_MODE);
  }
  EXPECT(try_buffer(page(), 64, 64, CPU, EVENT, 0), HURRAY_ERR_INVALID_SYNC_MODE);
  EXPECT(try_buffer(page(), 64, 64, CPU, STREAM, 0), HURRAY_ERR_INVALID_SYNC_MODE);
}

static void handoff_must_match_the_mode(void) {
  Releases releases = {0};
  const HurraySyncEventPayload event = {page(), CUDA, count_release, &releases};
  const HurraySyncConsumerStreamPayload stream = {page(), CUDA};
  for (uint8_t mode = 0; mode < 3; ++mode) {
    HurrayBuffer* buffer = new_buffer(CUDA, mode, NULL);
    EXPECT(hurray_buffer_handoff_producer_synced(buffer),
           mode == SYNCED ? HURRAY_OK : HURRAY_ERR_SYNC_MODE_MISMATCH);
    EXPECT(hurray_buffer_handoff_event(buffer, &event),
           mode == EVENT ? HURRAY_OK : HURRAY_ERR_SYNC_MODE_MISMATCH);
    EXPECT(hurray_buffer_handoff_consumer_stream(buffer, &stream),
           mode == STREAM ? HURRAY_OK : HURRAY_ERR_SYNC_MODE_MISMATCH);
    IS_NULL_ERROR(hurray_buffer_handoff_event(buffer, NULL));
    IS_NULL_ERROR(hurray_buffer_handoff_consumer_stream(buffer, NULL));
    OK(hurray_buffer_destroy(buffer));
  }
  EXPECT(releases.calls, 0);
}

static void handoff_payload_must_be_complete(void) {
  const HurraySyncEventPayload events[] = {{NULL, CUDA, count_release, NULL},
                                           {page(), CUDA, NULL, NULL},
                                           {page(), ROCM, count_release, NULL}};
  const HurraySyncConsumerStreamPayload streams[] = {{NULL, CUDA}, {page(), ROCM}};
  HurrayBuffer* buffer = new_buffer(CUDA, EVENT, NULL);
  for (int i = 0; i < 3; ++i) {
    EXPECT(hurray_buffer_handoff_event(buffer, &events[i]), HURRAY_ERR_SYNC_MODE_MISMATCH);
  }
  OK(hurray_buffer_destroy(buffer));
  buffer = new_buffer(CUDA, STREAM, NULL);
  for (int i = 0; i < 2; ++i) {
    EXPECT(hurray_buffer_handoff_consumer_stream(buffer, &streams[i]),
           HURRAY_ERR_SYNC_MODE_MISMATCH);
  }
  OK(hurray_buffer_destroy(buffer));
}

static void list_owns_its_buffers(void) {
  Releases releases[3] = {{0}};
  HurrayBuffer* buffers[3];
  HurrayBuffer* lent = NULL;
  HurrayBufferList* list = NULL;
  uint64_t length = 9;
  OK(hurray_buffer_list_new(1, &list));
  OK(hurray_buffer_list_len(list, &length));
  EXPECT(length, 0);
  for (int i = 0; i < 3; ++i) {
    buffers[i] = new_buffer(CPU, SYNCED, &releases[i]);
    IS_NULL_ERROR(hurray_buffer_list_push(NULL, buffers[i]));
    OK(hurray_buffer_list_push(list, buffers[i]));
  }
  IS_NULL_ERROR(hurray_buffer_list_push(list, NULL));
  OK(hurray_buffer_list_len(list, &length));
  EXPECT(length, 3);
  for (int i = 0; i < 3; ++i) {
    OK(hurray_buffer_list_get(list, (uint64_t)i, &lent));
    EXPECT(lent == buffers[i] && releases[i].calls == 0, 1);
  }
  EXPECT(hurray_buffer_list_get(list, 3, &lent), HURRAY_ERR_INDEX_OUT_OF_BOUNDS);
  EXPECT(hurray_buffer_list_get(list, UINT64_C(1) << 32, &lent), HURRAY_ERR_INDEX_OUT_OF_BOUNDS);

  OK(hurray_buffer_list_destroy(&list));
  EXPECT(list == NULL, 1);
  OK(hurray_buffer_list_destroy(&list));
  for (int i = 0; i < 3; ++i) {
    EXPECT(releases[i].calls, 1);
    EXPECT(releases[i].order, releases[0].order + i);
  }
}

static void list_capacity_is_a_hint(void) {
  HurrayBufferList* list = NULL;
  OK(hurray_buffer_list_new(UINT64_MAX, &list));
  OK(hurray_buffer_list_destroy(&list));
}

static void context_copies_and_releases(void) {
  Releases releases = {0};
  uint8_t source[3] = {1, 2, 3};
  HurrayTensorContext* context = NULL;
  const uint8_t* bytes = NULL;
  uint64_t length = 0;
  uint32_t version = 0;
  IS_NULL_ERROR(hurray_tensor_context_new(4, NULL, 3, &releases, count_owner, &context));
  IS_NULL_ERROR(hurray_tensor_context_new(4, source, 3, &releases, count_owner, NULL));
  OK(hurray_tensor_context_new(7, source, 3, &releases, count_owner, &context));
  source[2] = 0;
  OK(hurray_tensor_context_abi_version(context, &version));
  EXPECT(version, 7);
  OK(hurray_tensor_context_descriptor(context, &bytes, &length));
  EXPECT(length == 3 && bytes[2] == 3 && releases.calls == 0, 1);
  OK(hurray_tensor_context_destroy(&context));
  OK(hurray_tensor_context_destroy(&context));
  EXPECT(context == NULL && releases.calls == 1, 1);

  OK(hurray_tensor_context_new(4, source, 0, NULL, NULL, &context));
  OK(hurray_tensor_context_descriptor(context, &bytes, &length));
  EXPECT(bytes == NULL && length == 0, 1);
  OK(hurray_tensor_context_destroy(&context));
}

static void null_handles(void) {
  HurrayDescriptor* descriptor = NULL;
  uint64_t wide = 0;
  uint32_t narrow = 0;
  IS_NULL_ERROR(hurray_descriptor_decode(NULL, 0, &descriptor));
  IS_NULL_ERROR(hurray_descriptor_decode(kExample, sizeof kExample, NULL));
  IS_NULL_ERROR(hurray_descriptor_rank(NULL, &narrow));
  IS_NULL_ERROR(hurray_descriptor_destroy(NULL));
  IS_NULL_ERROR(hurray_buffer_from_ptr(page(), 64, 64, CPU, SYNCED, 0, NULL, NULL, NULL));
  IS_NULL_ERROR(hurray_buffer_byte_size(NULL, &wide));
  IS_NULL_ERROR(hurray_buffer_handoff_producer_synced(NULL));
  IS_NULL_ERROR(hurray_buffer_destroy(NULL));
  IS_NULL_ERROR(hurray_buffer_list_new(0, NULL));
  IS_NULL_ERROR(hurray_buffer_list_len(NULL, &wide));
  IS_NULL_ERROR(hurray_buffer_list_destroy(NULL));
  IS_NULL_ERROR(hurray_tensor_context_abi_version(NULL, &narrow));
  IS_NULL_ERROR(hurray_tensor_context_destroy(NULL));
}

static pthread_t destroyer;

static void* destroy_buffer(void* buffer) {
  destroyer = pthread_self();
  OK(hurray_buffer_destroy(buffer));
  return NULL;
}

static void release_runs_on_the_destroying_thread(void) {
  Releases releases = {0};
  pthread_t thread;
  OK(pthread_create(&thread, NULL, destroy_buffer, new_buffer(CPU, SYNCED, &releases)));
  OK(pthread_join(thread, NULL));
  EXPECT(releases.calls == 1 && pthread_equal(releases.thread, destroyer), 1);
}

int main(int argc, char** argv) {
  is_peer = argc > 1 && strcmp(argv[1], "--hurray-ffi") == 0;
  version_is_4();
  descriptor_fields();
  descriptor_statuses();
  buffer_gives_back_what_went_in();
  buffer_alignment_is_checked();
  empty_buffer_takes_any_pointer();
  devices_and_classes();
  sync_modes();
  handoff_must_match_the_mode();
  handoff_payload_must_be_complete();
  list_owns_its_buffers();
  list_capacity_is_a_hint();
  context_copies_and_releases();
  null_handles();
  release_runs_on_the_destroying_thread();
  printf("%d checks, %d failed\n", checks, failures);
  return failures != 0;
}
