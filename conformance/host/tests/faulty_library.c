/* Our own libhurray with one deliberate fault, which HURRAY_FAULT names, to prove that each check
 * can fail. A function that is not defined here is found in libhurray, which this library links. */
#define _GNU_SOURCE /* NOLINT: RTLD_NEXT needs it. */

#include <dlfcn.h>
#include <hurray.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

/* libhurray's function of this name. */
#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

static bool fault(const char* name) {
  const char* chosen = getenv("HURRAY_FAULT");
  return chosen != NULL && strcmp(chosen, name) == 0;
}

static void touch(const void* address) { (void)*(const volatile char*)address; }

/* Leaked blocks stay reachable, so that a leak sanitizer has nothing to add. */
static void leak(size_t size) {
  static void* volatile chain;
  void** block = (void**)malloc(size + sizeof(void*));
  if (block == NULL) return;
  *block = chain;
  chain = (void*)block;
}

/* Also the reference that keeps libhurray among this library's dependencies. */
static uint32_t rank_of(const HurrayDescriptor* descriptor) {
  uint32_t rank = 0;
  hurray_descriptor_rank(descriptor, &rank);
  return rank;
}

uint32_t hurray_c_abi_version(void) {
  if (fault("old-version")) return 3;
  return fault("new-version") ? 10 : HURRAY_C_ABI_VERSION;
}

static pthread_t creator;

HurrayStatus hurray_descriptor_decode(const uint8_t* bytes, uintptr_t len, HurrayDescriptor** out) {
  if (fault("panics")) return HURRAY_ERR_INTERNAL_PANIC;
  if (fault("reads-past-input")) touch(bytes + len);
  if (fault("leaks-descriptor")) leak(16);
  return REAL(hurray_descriptor_decode)(bytes, len, out);
}

HurrayStatus hurray_descriptor_destroy(HurrayDescriptor* handle) {
  return fault("never-frees") ? HURRAY_OK : REAL(hurray_descriptor_destroy)(handle);
}

HurrayStatus hurray_descriptor_shape(const HurrayDescriptor* handle, uint64_t* dims,
                                     uintptr_t* rank) {
  if (fault("ignores-capacity")) *rank = rank_of(handle);
  const HurrayStatus status = REAL(hurray_descriptor_shape)(handle, dims, rank);
  if (fault("wrong-extent")) dims[0] += 1;
  return status;
}

/* The arguments of the latest buffer, for the faults that misuse them. */
static struct {
  HurrayReleaseCallback release;
  void* data;
  void* context;
} latest;

static void* release_latest(void* unused) {
  latest.release(latest.data, latest.context);
  return unused;
}

HurrayStatus hurray_buffer_from_ptr(void* data, uint64_t size, uint32_t alignment, uint8_t device,
                                    uint8_t sync, uint8_t memory, HurrayReleaseCallback release,
                                    void* context, HurrayBuffer** out) {
  static char copy[64] __attribute__((aligned(64)));
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  creator = pthread_self();
  latest.release = release;
  latest.data = data;
  latest.context = context;
  pthread_mutex_unlock(&mutex);

  if (fault("reads-data")) touch(data);
  if (fault("copies")) data = copy;
  if (fault("wrong-context")) context = copy;
  if (fault("truncates-size")) size = (uint32_t)size;
  if (fault("drops-class")) memory = 0;
  if (fault("any-sync-mode") && sync > 2) sync = 0;
  if (fault("any-alignment")) alignment = 64;
  if (fault("wants-128") && (uintptr_t)data % 128 != 0) return HURRAY_ERR_INVALID_LAYOUT;
  if (fault("no-devices") && device != 0) return HURRAY_ERR_INVALID_TYPE;
  if (fault("releases-early")) release_latest(NULL);
  if (fault("releases-early") || fault("never-releases") || fault("foreign-thread")) release = NULL;
  const HurrayStatus status = REAL(hurray_buffer_from_ptr)(data, size, alignment, device, sync,
                                                           memory, release, context, out);
  if (status != HURRAY_OK && (fault("refusal-releases") || fault("refusal-releases-twice"))) {
    release_latest(NULL);
    if (fault("refusal-releases-twice")) release_latest(NULL);
  }
  return status;
}

HurrayStatus hurray_buffer_destroy(HurrayBuffer* buffer) {
  if (fault("tied-to-thread") && !pthread_equal(creator, pthread_self()))
    return HURRAY_ERR_INTERNAL;
  const HurrayStatus status = REAL(hurray_buffer_destroy)(buffer);
  pthread_t thread;
  if (fault("foreign-thread") && pthread_create(&thread, NULL, release_latest, NULL) == 0) {
    pthread_join(thread, NULL);
  }
  if (fault("releases-twice")) release_latest(NULL);
  if (fault("reads-after-release")) touch(latest.data);
  return status;
}

HurrayStatus hurray_buffer_byte_size(const HurrayBuffer* buffer, uint64_t* out) {
  if (fault("null-unchecked") && out == NULL) raise(SIGSEGV);
  if (fault("null-wrong-status") && out == NULL) return HURRAY_ERR_INTERNAL;
  return REAL(hurray_buffer_byte_size)(buffer, out);
}

HurrayStatus hurray_buffer_handoff_event(const HurrayBuffer* buffer,
                                         const HurraySyncEventPayload* payload) {
  if (fault("any-handoff")) return HURRAY_OK;
  if (fault("releases-event")) {
    payload->event_release_fn(payload->sync_handle, payload->event_release_context);
  }
  return REAL(hurray_buffer_handoff_event)(buffer, payload);
}

HurrayStatus hurray_buffer_handoff_consumer_stream(const HurrayBuffer* buffer,
                                                   const HurraySyncConsumerStreamPayload* payload) {
  return fault("any-handoff") ? HURRAY_OK
                              : REAL(hurray_buffer_handoff_consumer_stream)(buffer, payload);
}

HurrayStatus hurray_buffer_handoff_producer_synced(const HurrayBuffer* buffer) {
  return fault("any-handoff") ? HURRAY_OK : REAL(hurray_buffer_handoff_producer_synced)(buffer);
}

HurrayStatus hurray_buffer_list_new(uint64_t capacity, HurrayBufferList** out) {
  if (fault("capacity-aborts") && capacity > UINT32_MAX) abort();
  if (fault("capacity-panics") && capacity > UINT32_MAX) return HURRAY_ERR_INTERNAL_PANIC;
  if (fault("capacity-half-builds") && capacity > UINT32_MAX) {
    REAL(hurray_buffer_list_new)(0, out);
    return HURRAY_ERR_INTERNAL_PANIC;
  }
  return REAL(hurray_buffer_list_new)(capacity, out);
}

HurrayStatus hurray_buffer_list_push(HurrayBufferList* list, HurrayBuffer* buffer) {
  if (fault("failed-push-releases") && list == NULL) release_latest(NULL);
  return REAL(hurray_buffer_list_push)(list, buffer);
}

HurrayStatus hurray_buffer_list_get(const HurrayBufferList* list, uint64_t index,
                                    HurrayBuffer** out) {
  if (fault("swaps-order") && index < 2) index = 1 - index;
  if (fault("truncates-index")) index = (uint32_t)index;
  return REAL(hurray_buffer_list_get)(list, index, out);
}

HurrayStatus hurray_buffer_list_destroy(HurrayBufferList** list) {
  static __thread bool busy;
  if (fault("not-reentrant") && busy) abort();
  HurrayBufferList* before = list == NULL ? NULL : *list;
  busy = true;
  const HurrayStatus status = REAL(hurray_buffer_list_destroy)(list);
  busy = false;
  if (fault("list-not-nulled") && list != NULL) *list = before;
  return status;
}

static const uint8_t* borrowed;

HurrayStatus hurray_tensor_context_new(uint32_t version, const uint8_t* bytes, uint64_t len,
                                       void* owner, HurrayOwnerReleaseFn release,
                                       HurrayTensorContext** out) {
  static int kept;
  if (fault("context-borrows")) borrowed = bytes;
  if (fault("keeps-owner")) release = NULL;
  if (fault("leaks-copy") || (fault("quarantines") && kept++ < 3000)) leak((size_t)len);
  return REAL(hurray_tensor_context_new)(version, bytes, len, owner, release, out);
}

HurrayStatus hurray_tensor_context_descriptor(const HurrayTensorContext* ctx,
                                              const uint8_t** out_bytes, uint64_t* out_len) {
  const HurrayStatus status = REAL(hurray_tensor_context_descriptor)(ctx, out_bytes, out_len);
  if (fault("context-borrows")) *out_bytes = borrowed;
  return status;
}
