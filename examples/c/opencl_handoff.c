/* Hands an OpenCL buffer from a producer to a consumer through Hurray's standard C ABI, in each of
 * the three sync modes (impl/c-ffi.md, Buffer Handoff Synchronisation).
 *
 * The producer's write is held back, so a consumer that was not ordered after it would read the
 * old contents. Each mode runs twice: as it should be, and with its ordering left out, which must
 * show those old contents. Exits 77 if there is no OpenCL device on the CPU. */
#define _POSIX_C_SOURCE 200809L
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <hurray.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { OPENCL = 0x08, OLD = 1, NEW = 2, SIZE = 4096 };
enum SyncMode { PRODUCER_SYNCED, EVENT, CONSUMER_STREAM };

/* OpenCL, libhurray and pthreads all give 0 for success. */
#define CHECK(call) check(call, #call)
static void check(int status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "%s gave %d\n", call, status);
  exit(1);
}

static cl_context context;
static cl_command_queue producer_queue, consumer_queue;
static int events_released;

static void release_event(void* event, void* unused) {
  (void)unused;
  CHECK(clReleaseEvent(event));
  ++events_released;
}

static void* release_on_this_thread(void* argument) {
  const HurraySyncEventPayload* payload = argument;
  payload->event_release_fn(payload->sync_handle, payload->event_release_context);
  return NULL;
}

/* Stands for slow work on the producer's queue. */
static void* open_later(void* gate) {
  const struct timespec delay = {0, 100000000};
  nanosleep(&delay, NULL);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  return NULL;
}

/* Makes `buffer` safe for the consumer's queue to use, unless `ordered` is 0. */
static void hand_off(const HurrayBuffer* buffer, enum SyncMode mode, int ordered) {
  cl_event written;
  CHECK(clEnqueueMarkerWithWaitList(producer_queue, 0, NULL, &written));
  CHECK(clFlush(producer_queue));
  if (mode == PRODUCER_SYNCED) {
    if (ordered) CHECK(clWaitForEvents(1, &written));
    CHECK(hurray_buffer_handoff_producer_synced(buffer));
    CHECK(clReleaseEvent(written));
  } else if (mode == CONSUMER_STREAM) {
    const HurraySyncConsumerStreamPayload payload = {consumer_queue, OPENCL};
    if (ordered) CHECK(clEnqueueBarrierWithWaitList(payload.consumer_stream, 1, &written, NULL));
    CHECK(hurray_buffer_handoff_consumer_stream(buffer, &payload));
    CHECK(clReleaseEvent(written));
  } else {
    HurraySyncEventPayload payload = {written, OPENCL, release_event, NULL};
    CHECK(hurray_buffer_handoff_event(buffer, &payload));

    /* The consumer's part: wait on the event, then release it once, from any thread. */
    cl_event event = payload.sync_handle;
    pthread_t other;
    if (ordered) CHECK(clEnqueueBarrierWithWaitList(consumer_queue, 1, &event, NULL));
    CHECK(pthread_create(&other, NULL, release_on_this_thread, &payload));
    CHECK(pthread_join(other, NULL));
  }
}

/* The first byte as the consumer sees it. */
static int exchange(enum SyncMode mode, int ordered) {
  static const unsigned char new_value = NEW;
  void* pages = NULL;
  cl_int status = 0;
  CHECK(posix_memalign(&pages, SIZE, SIZE));
  *(unsigned char*)pages = OLD;
  cl_mem memory = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, pages, &status);
  CHECK(status);
  cl_event gate = clCreateUserEvent(context, &status);
  CHECK(status);
  CHECK(clEnqueueWriteBuffer(producer_queue, memory, CL_FALSE, 0, 1, &new_value, 1, &gate, NULL));

  /* Without ordering the gate stays shut until the consumer has read, so the race is always lost.
   */
  pthread_t opener;
  if (ordered) CHECK(pthread_create(&opener, NULL, open_later, gate));

  HurrayBuffer* buffer = NULL;
  CHECK(hurray_buffer_from_ptr(pages, SIZE, SIZE, OPENCL, (uint8_t)mode, 0, NULL, NULL, &buffer));
  hand_off(buffer, mode, ordered);
  unsigned char seen = 0;
  CHECK(clEnqueueReadBuffer(consumer_queue, memory, CL_TRUE, 0, 1, &seen, 0, NULL, NULL));

  CHECK(ordered ? pthread_join(opener, NULL) : clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(producer_queue));
  CHECK(hurray_buffer_destroy(buffer));
  CHECK(clReleaseEvent(gate));
  CHECK(clReleaseMemObject(memory));
  free(pages);
  return seen;
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int status = 0;
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL) != CL_SUCCESS) {
    puts("skipped: there is no OpenCL device on the CPU");
    return 77;
  }
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  CHECK(status);
  producer_queue = clCreateCommandQueue(context, device, 0, &status);
  CHECK(status);
  consumer_queue = clCreateCommandQueue(context, device, 0, &status);
  CHECK(status);

  int wrong = 0;
  for (enum SyncMode mode = PRODUCER_SYNCED; mode <= CONSUMER_STREAM; ++mode) {
    const int with = exchange(mode, 1);
    const int without = exchange(mode, 0);
    printf("sync mode %d: %s contents with its ordering, %s without\n", (int)mode,
           with == NEW ? "new" : "old", without == NEW ? "new" : "old");
    wrong |= with != NEW || without != OLD;
  }
  return wrong || events_released != 2;
}
