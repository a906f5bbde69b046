/* The adapter ABI of the Hurray conformance suite. C99, and valid C++.
 *
 * An adapter is a shared library that exports one function, hurray_adapter(), and answers the
 * operations of docs/operations.md by calling the implementation under test:
 *
 *     hurray-conformance run --adapter ./libmine.so
 *
 * It links nothing of ours. docs/adapters.md is the reference.
 *
 * Stability: within one ABI version, members are only ever added at the end of a struct, and
 * `struct_size` says how many the other side knows.
 */
#ifndef HURRAY_ADAPTER_H
#define HURRAY_ADAPTER_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/** Changes only if a struct changes in some other way than by growing at its end. */
#define HURRAY_ADAPTER_ABI_VERSION 1

#if defined(_WIN32)
#define HURRAY_ADAPTER_EXPORT __declspec(dllexport)
#elif defined(__GNUC__)
#define HURRAY_ADAPTER_EXPORT __attribute__((visibility("default")))
#else
/** Keeps hurray_adapter() visible in a library that hides its other symbols. */
#define HURRAY_ADAPTER_EXPORT
#endif

#if defined(__MINGW_PRINTF_FORMAT)
#define HURRAY_ADAPTER_PRINTF(text, first) \
  __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#elif defined(__GNUC__)
#define HURRAY_ADAPTER_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define HURRAY_ADAPTER_PRINTF(text, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN: this is C, so C++ style checks do not apply. */

/** What answer() returns. Any other value counts as a crash. */
typedef int32_t HurrayAnswer;
enum {
  HURRAY_ACCEPT = 0,      /**< The input is valid, and the reply's values are to be graded. */
  HURRAY_REJECT = 1,      /**< The implementation returned an error. */
  HURRAY_UNSUPPORTED = 2, /**< The implementation cannot be asked this: a skip, never a pass. */
  HURRAY_CRASH = 3        /**< A panic, an assertion or an unexpected exception was caught. */
};

/** One buffer as it changes hands (docs/handoffs.md). This struct never grows. */
typedef struct HurrayLoan {
  void* data; /**< A host pointer, a CUDA pointer or a cl_mem. */

  /** @{ */
  /** The fields of its buffer handle. */
  uint64_t byte_size;
  uint32_t alignment;
  uint8_t device_tag;
  uint8_t sync_mode;
  uint8_t memory_class;
  /** @} */

  /** @{ */
  /** The consumer calls release(data, release_context) when it has finished with the buffer. */
  void (*release)(void* data, void* context);
  void* release_context;
  /** @} */

  /** In sync mode 1 the event, in mode 2 the consumer's stream, and otherwise NULL. */
  void* sync_handle;

  /** @{ */
  /** In mode 1 the consumer calls release_event(sync_handle, event_context). Otherwise NULL. */
  void (*release_event)(void* event, void* context);
  void* event_context;
  /** @} */
} HurrayLoan;

/** One request and its reply. The host owns it, and all that it returns, until answer() returns.
 * The host copies all that it is given. Strings are UTF-8 and end with a NUL. Any thread may call
 * these functions, one at a time. */
typedef struct HurrayCall HurrayCall;
/** The host's side of a call: read the request with `get`, and write the reply with `put`. */
struct HurrayCall {
  uint32_t abi_version; /**< The host's HURRAY_ADAPTER_ABI_VERSION. */
  uint32_t struct_size; /**< The host's sizeof(HurrayCall). */

  /** The operation's name, such as "decode". */
  const char* operation;

  /** The text of the request's value `name`, or NULL if there is none. */
  const char* (*get)(HurrayCall* call, const char* name);

  /** The bytes of the request's value `name`, with their count in `*size`. NULL, with a count of 0,
   * only if there is no such value or it is not bytes. They are read-only, have no particular
   * alignment and end at a guard page: to read past them is to crash. Only the first 4096 values
   * that a call asks for have that guard. */
  const uint8_t* (*get_bytes)(HurrayCall* call, const char* name, size_t* size);

  /** Sets the reply's value `name` to one line of text. Putting a name again makes a list: the
   * new item follows the others, after one space. */
  void (*put)(HurrayCall* call, const char* name, const char* text);

  /** As put(), for bytes. `data` may be NULL if `size` is 0. */
  void (*put_bytes)(HurrayCall* call, const char* name, const void* data, size_t size);

  /** Says why, for any answer but HURRAY_ACCEPT. The report shows it; it is never graded. */
  void (*message)(HurrayCall* call, const char* text);

  /* The rest serve the `handoff.` features. A host that asks their operations has them. */

  /** Buffer `index` of the tensor that the host lends, or NULL past the last. The memory stays
   * until it is released, but the struct goes with the call. */
  const HurrayLoan* (*take)(HurrayCall* call, size_t index);

  /** Hands a buffer to the host, which releases it after answer() has returned. */
  void (*give)(HurrayCall* call, const HurrayLoan* loan);

  /** The request's pointer `name`, such as "stream", or NULL if there is none. */
  void* (*get_pointer)(HurrayCall* call, const char* name);
};

/** The adapter owns this and its strings, and keeps them for as long as the process lives. */
typedef struct HurrayAdapter {
  uint32_t abi_version; /**< HURRAY_ADAPTER_ABI_VERSION */
  uint32_t struct_size; /**< sizeof(HurrayAdapter) */
  const char* name;     /**< Of the implementation under test. */
  const char* version;  /**< Of the implementation under test. */
  const char* features; /**< Separated by spaces; "" or NULL claims `decode` alone. */

  /** Answers one request, and HURRAY_UNSUPPORTED to an operation that it does not know. Calls come
   * one at a time, from one thread. No exception or panic may leave it. */
  HurrayAnswer (*answer)(HurrayCall* call);
} HurrayAdapter;

/** The one symbol that an adapter exports. The host calls it once, before any request. */
HURRAY_ADAPTER_EXPORT const HurrayAdapter* hurray_adapter(void);

/* The rest is convenience, and no part of the ABI. Names are printf formats, as in
 * hurray_put_uint(call, extent, "shape[%u]", axis). */

#define HURRAY_ADAPTER_FORMAT(buffer, format)             \
  do {                                                    \
    va_list arguments;                                    \
    va_start(arguments, format);                          \
    vsnprintf(buffer, sizeof(buffer), format, arguments); \
    va_end(arguments);                                    \
  } while (0)

/** Puts an unsigned integer. */
HURRAY_ADAPTER_PRINTF(3, 4)
static inline void hurray_put_uint(HurrayCall* call, uint64_t value, const char* name, ...) {
  char key[256], text[32];
  HURRAY_ADAPTER_FORMAT(key, name);
  snprintf(text, sizeof text, "%llu", (unsigned long long)value);
  call->put(call, key, text);
}

/** Puts a signed integer. */
HURRAY_ADAPTER_PRINTF(3, 4)
static inline void hurray_put_int(HurrayCall* call, int64_t value, const char* name, ...) {
  char key[256], text[32];
  HURRAY_ADAPTER_FORMAT(key, name);
  snprintf(text, sizeof text, "%lld", (long long)value);
  call->put(call, key, text);
}

/** Puts a number, with enough digits to identify it. */
HURRAY_ADAPTER_PRINTF(3, 4)
static inline void hurray_put_number(HurrayCall* call, double value, const char* name, ...) {
  char key[256], text[32];
  HURRAY_ADAPTER_FORMAT(key, name);
  snprintf(text, sizeof text, "%.17g", value);
  call->put(call, key, value != value ? "nan" : text);
}

/** The request's unsigned integer, or 0 if there is none. */
HURRAY_ADAPTER_PRINTF(2, 3)
static inline uint64_t hurray_get_uint(HurrayCall* call, const char* name, ...) {
  char key[256];
  const char* text;
  HURRAY_ADAPTER_FORMAT(key, name);
  text = call->get(call, key);
  return text ? strtoull(text, NULL, 10) : 0;
}

/** The request's signed integer, or 0 if there is none. */
HURRAY_ADAPTER_PRINTF(2, 3)
static inline int64_t hurray_get_int(HurrayCall* call, const char* name, ...) {
  char key[256];
  const char* text;
  HURRAY_ADAPTER_FORMAT(key, name);
  text = call->get(call, key);
  return text ? strtoll(text, NULL, 10) : 0;
}

/** Sets the message and returns HURRAY_REJECT: `return hurray_reject(call, "rank %u", rank);` */
HURRAY_ADAPTER_PRINTF(2, 3)
static inline HurrayAnswer hurray_reject(HurrayCall* call, const char* why, ...) {
  char text[512];
  HURRAY_ADAPTER_FORMAT(text, why);
  call->message(call, text);
  return HURRAY_REJECT;
}

#undef HURRAY_ADAPTER_FORMAT
#undef HURRAY_ADAPTER_PRINTF

/* NOLINTEND */

#ifdef __cplusplus
}
#endif

#endif /* HURRAY_ADAPTER_H */
