/* Hurray's standard C ABI, version 4 (impl/c-ffi.md).
 *
 * Names, signatures, status codes and ownership are those of the hurray-ffi 0.1.0 crate by Pascal
 * Gillet and contributors, so a program links against either library. hurray_ext.h adds encoding,
 * streams, files, element access and error messages.
 *
 * For every function:
 *  - A pointer must not be null unless its description says that it may.
 *  - On failure nothing is written through an output pointer, ownership stays with the caller, and
 *    no callback runs. hurray_descriptor_shape() states its one exception.
 *  - A handle may move between threads, and is used by one at a time.
 *  - A callback runs on the thread that destroys the handle, before that call returns.
 *  - A handle goes back only to the library that made it.
 */
#ifndef HURRAY_H
#define HURRAY_H

/* stdarg.h, stdbool.h and stdlib.h are here for programs written against the crate's header. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The version of the standard ABI that this header declares. */
#define HURRAY_C_ABI_VERSION 4

/** The version of the library that is loaded. Compare it with HURRAY_C_ABI_VERSION first. */
uint32_t hurray_c_abi_version(void);

/* ---- Status ---------------------------------------------------------------------------------- */

/** Zero for success, negative for a failure. */
typedef int32_t HurrayStatus;

/** The call succeeded, and has written its outputs. */
#define HURRAY_OK 0
/** The bytes do not start with "HRRY". */
#define HURRAY_ERR_INVALID_MAGIC (-1)
/** A major version that this library does not read. */
#define HURRAY_ERR_VERSION_MISMATCH (-2)
/** A fault in structure: length, flags, shape, layout, section, reserved bytes or alignment. */
#define HURRAY_ERR_INVALID_LAYOUT (-3)
/** A bad element type, device or memory class. */
#define HURRAY_ERR_INVALID_TYPE (-4)
/** The caller's array has no room for the answer. */
#define HURRAY_ERR_BUFFER_TOO_SMALL (-5)
/** Null where a pointer is needed. */
#define HURRAY_ERR_NULL_POINTER (-6)
/** An unexpected exception was stopped at the boundary. Destroy the handles that were involved. */
#define HURRAY_ERR_INTERNAL_PANIC (-7)
/** A sync mode that does not exist, or that the device cannot have. */
#define HURRAY_ERR_INVALID_SYNC_MODE (-8)
/** A handoff that does not suit its buffer. */
#define HURRAY_ERR_SYNC_MODE_MISMATCH (-9)
/** Anything else: an invalid input with no code of its own, a misused handle, or no memory. */
#define HURRAY_ERR_INTERNAL (-10)
/** An index past the end. */
#define HURRAY_ERR_INDEX_OUT_OF_BOUNDS (-11)

/* ---- Handles --------------------------------------------------------------------------------- */

/** A valid descriptor, which holds no data. hurray_descriptor_destroy() frees it. */
typedef struct HurrayDescriptor HurrayDescriptor;
/** Somebody's memory, with its properties and the callback that releases it. */
typedef struct HurrayBuffer HurrayBuffer;
/** Owns the buffers of one tensor. */
typedef struct HurrayBufferList HurrayBufferList;
/** The encoded descriptor that goes with a list, and whatever keeps the producer's tensor alive. */
typedef struct HurrayTensorContext HurrayTensorContext;

/** @{ */
/** Names that the standard reserves. No function of version 4 takes them. */
typedef struct HurrayReader HurrayReader;
typedef struct HurrayWriter HurrayWriter;
/** @} */

/* ---- Descriptors ----------------------------------------------------------------------------- */

/** Decodes and validates, in strict mode, the descriptor at the start of `len` bytes. The handle is
 * the caller's to destroy, and does not refer to `bytes`. */
HurrayStatus hurray_descriptor_decode(const uint8_t* bytes, uintptr_t len,
                                      HurrayDescriptor** out_handle);

/** Frees the handle, which must not be used again. */
HurrayStatus hurray_descriptor_destroy(HurrayDescriptor* handle);

/** @{ */
/** Each gives the wire field that it names. hurray_ext_tags.h has names for the tags. */
HurrayStatus hurray_descriptor_element_type_tag(const HurrayDescriptor* handle, uint8_t* out_tag);
HurrayStatus hurray_descriptor_layout_tag(const HurrayDescriptor* handle, uint8_t* out_tag);
HurrayStatus hurray_descriptor_rank(const HurrayDescriptor* handle, uint32_t* out_rank);
HurrayStatus hurray_descriptor_buffer_count(const HurrayDescriptor* handle, uint32_t* out_count);
/** @} */

/** Where the first logical element lies in buffer 0, in bytes. */
HurrayStatus hurray_descriptor_byte_offset(const HurrayDescriptor* handle, uint64_t* out_offset);

/** Copies the extents. `*out_rank` holds the capacity of `out_dims` on entry and the rank on
 * return, also when a null or short `out_dims` gives HURRAY_ERR_BUFFER_TOO_SMALL. */
HurrayStatus hurray_descriptor_shape(const HurrayDescriptor* handle, uint64_t* out_dims,
                                     uintptr_t* out_rank);

/* ---- Buffers --------------------------------------------------------------------------------- */

/** Gets the `data` and `release_context` that the handle was made with. Portable callbacks do not
 * call into the library, although this one allows it. */
typedef void (*HurrayReleaseCallback)(void* data, void* context);

/** Wraps memory without copying or reading it. It must stay valid, unmoved and unchanged until
 * `release` runs, or with a null `release`, until the handle is destroyed.
 *
 * `alignment` is a power of two, at least 64 unless `byte_size` is 0, and `data` must have it.
 * `data` may be null if `byte_size` is 0, and `release_context` always. The three tags are wire
 * bytes: the device must have the memory class, and the CPU's sync mode is 0. */
HurrayStatus hurray_buffer_from_ptr(void* data, uint64_t byte_size, uint32_t alignment,
                                    uint8_t device_tag, uint8_t sync_mode, uint8_t memory_class,
                                    HurrayReleaseCallback release, void* release_context,
                                    HurrayBuffer** out_handle);

/** Frees the handle and runs its release callback. Not for a handle that a list owns. */
HurrayStatus hurray_buffer_destroy(HurrayBuffer* buffer);

/** @{ */
/** Each gives back the argument of hurray_buffer_from_ptr() that it names. */
HurrayStatus hurray_buffer_data_ptr(const HurrayBuffer* buffer, void** out_data);
HurrayStatus hurray_buffer_byte_size(const HurrayBuffer* buffer, uint64_t* out_byte_size);
HurrayStatus hurray_buffer_alignment(const HurrayBuffer* buffer, uint32_t* out_alignment);
HurrayStatus hurray_buffer_device_tag(const HurrayBuffer* buffer, uint8_t* out_device_tag);
HurrayStatus hurray_buffer_sync_mode(const HurrayBuffer* buffer, uint8_t* out_sync_mode);
HurrayStatus hurray_buffer_memory_class(const HurrayBuffer* buffer, uint8_t* out_memory_class);
/** @} */

/* ---- Handoffs -------------------------------------------------------------------------------- */

/** Gets the `sync_handle` and `event_release_context` of its payload. */
typedef void (*HurrayEventReleaseFn)(void* sync_handle, void* context);

/** Goes with sync mode 1. */
typedef struct HurraySyncEventPayload {
  void* sync_handle;                     /**< The recorded event, such as a cudaEvent_t. */
  uint8_t sync_handle_device_tag;        /**< The buffer's device. */
  HurrayEventReleaseFn event_release_fn; /**< For the consumer to call once, after its waits. */
  void* event_release_context;           /**< May be null. */
} HurraySyncEventPayload;

/** Goes with sync mode 2. */
typedef struct HurraySyncConsumerStreamPayload {
  void* consumer_stream;              /**< The consumer's stream, such as a cudaStream_t. */
  uint8_t consumer_stream_device_tag; /**< The buffer's device. */
} HurraySyncConsumerStreamPayload;

/** @{ */
/** Each gives HURRAY_ERR_SYNC_MODE_MISMATCH unless the buffer has the sync mode that it names, and
 * the payload is complete and on the buffer's device. They only check: nothing is waited for, kept
 * or released. */
HurrayStatus hurray_buffer_handoff_producer_synced(const HurrayBuffer* buffer);
HurrayStatus hurray_buffer_handoff_event(const HurrayBuffer* buffer,
                                         const HurraySyncEventPayload* payload);
HurrayStatus hurray_buffer_handoff_consumer_stream(const HurrayBuffer* buffer,
                                                   const HurraySyncConsumerStreamPayload* payload);
/** @} */

/* ---- Buffer lists: one tensor's buffers, in the order of its descriptor's table ---------------
 */

/** An empty list, for the caller to destroy. `capacity` is a hint. */
HurrayStatus hurray_buffer_list_new(uint64_t capacity, HurrayBufferList** out_list);

/** Appends `buffer`, which from then on belongs to the list. */
HurrayStatus hurray_buffer_list_push(HurrayBufferList* list, HurrayBuffer* buffer);

/** The number of buffers that have been pushed, whatever the capacity. */
HurrayStatus hurray_buffer_list_len(const HurrayBufferList* list, uint64_t* out_len);

/** Lends a handle until the list is destroyed. */
HurrayStatus hurray_buffer_list_get(const HurrayBufferList* list, uint64_t index,
                                    HurrayBuffer** out_buffer);

/** Sets `*list` to null, then destroys the list and its buffers in order. `*list` may be null. */
HurrayStatus hurray_buffer_list_destroy(HurrayBufferList** list);

/* ---- Tensor contexts: the encoded descriptor that travels with a list -------------------------
 */

/** Runs once, when the library no longer needs what `owner` keeps alive. */
typedef void (*HurrayOwnerReleaseFn)(void* owner);

/** A context with a copy of the bytes, which are not decoded, for the caller to destroy.
 * `abi_version` is the producer's HURRAY_C_ABI_VERSION. `descriptor_bytes` may be null if
 * `descriptor_len` is 0, and `owner` and `owner_release` always. */
HurrayStatus hurray_tensor_context_new(uint32_t abi_version, const uint8_t* descriptor_bytes,
                                       uint64_t descriptor_len, void* owner,
                                       HurrayOwnerReleaseFn owner_release,
                                       HurrayTensorContext** out_ctx);

/** The producer's version. A consumer checks it before it asks a context for anything else. */
HurrayStatus hurray_tensor_context_abi_version(const HurrayTensorContext* ctx, uint32_t* out);

/** Lends the bytes until the context is destroyed. Null and 0 if there are none. */
HurrayStatus hurray_tensor_context_descriptor(const HurrayTensorContext* ctx,
                                              const uint8_t** out_bytes, uint64_t* out_len);

/** Sets `*ctx` to null, frees the context and runs `owner_release(owner)`. `*ctx` may be null. */
HurrayStatus hurray_tensor_context_destroy(HurrayTensorContext** ctx);

#ifdef __cplusplus
}
#endif

#endif /* HURRAY_H */
