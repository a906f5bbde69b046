/* An adapter that misbehaves in the way that the operation, or at loading HURRAY_FAULT, names. */
#include <hurray_adapter.h>
#include <string.h>

static int is(const char* text, const char* wanted) { return text && strcmp(text, wanted) == 0; }

static HurrayAnswer answer(HurrayCall* call) {
  const char* operation = call->operation;
  size_t size = 0;
  const uint8_t* bytes = call->get_bytes(call, "bytes", &size);
  if (is(operation, "echo")) {
    hurray_put_uint(call, bytes != NULL, "found");
    call->put_bytes(call, "bytes", bytes, size);
  } else if (is(operation, "integers")) {
    hurray_put_uint(call, hurray_get_uint(call, "in[%d]", 0), "list");
    hurray_put_int(call, hurray_get_int(call, "in[%d]", 1), "list");
    hurray_put_number(call, 0.1, "list");
  } else if (is(operation, "chatter")) {
    puts("reject from printf");
    hurray_put_int(call, getchar(), "read");
  } else if (is(operation, "overread")) {
    hurray_put_uint(call, bytes[size], "beyond");
  } else if (is(operation, "two-lines")) {
    call->put(call, "rank", "1\naccept");
  } else if (is(operation, "bad-name")) {
    call->put(call, "accept rank", "1");
  } else if (is(operation, "bad-answer")) {
    return 42;
  } else {
    return hurray_reject(call, "no\n%s", operation);
  }
  return HURRAY_ACCEPT;
}

const HurrayAdapter* hurray_adapter(void) {
  static HurrayAdapter adapter = {
      HURRAY_ADAPTER_ABI_VERSION, sizeof(HurrayAdapter), "odd", "2", NULL, answer};
  const char* fault = getenv("HURRAY_FAULT");
  puts("printed while loading");
  if (is(fault, "version")) adapter.abi_version = 2;
  if (is(fault, "small")) adapter.struct_size = 8;
  if (is(fault, "large")) adapter.struct_size += 64;
  if (is(fault, "no-answer")) adapter.answer = NULL;
  return is(fault, "null") ? NULL : &adapter;
}
