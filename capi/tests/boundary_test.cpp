// Every function that returns a status, called with each pointer null, each handle of the wrong
// type, and each of its allocations failing.
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <new>
#include <optional>
#include <stdexcept>
#include <thread>

#include "handles.hpp"
#include "support/support.hpp"

namespace {
thread_local long allocations_left = -1;  // At 0, every allocation fails.
thread_local bool allocation_failed = false;
thread_local long live_allocations = 0;
}  // namespace

void* operator new(std::size_t size) {
  if (allocations_left == 0) {
    allocation_failed = true;
    throw std::bad_alloc();
  }
  if (allocations_left > 0) --allocations_left;
  ++live_allocations;
  return std::malloc(size == 0 ? 1 : size);
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return allocations_left == 0 ? nullptr : operator new(size);
}
void operator delete(void* memory) noexcept {
  if (memory != nullptr) --live_allocations;
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

namespace capi_test {
namespace {

std::int32_t discard(void* /*context*/, const std::uint8_t* /*bytes*/, std::size_t /*size*/) {
  return 0;
}
std::int32_t read_nothing(void* /*context*/, std::uint8_t* /*target*/, std::size_t /*capacity*/,
                          std::size_t* count) {
  *count = 0;
  return 0;
}

int releases = 0;
void release_buffer(void* /*data*/, void* /*context*/) { ++releases; }
void release_owner(void* /*owner*/) { ++releases; }

// What no call changes.
struct Inputs {
  Inputs() {
    const Tensor tensor = tensor_of(HURRAY_EXT_TYPE_FLOAT32, shape, values);
    StreamWriter writer;
    EXPECT_C_OK(hurray_ext_stream_writer_from_callback(append_to, &stream, nullptr, writer.out()));
    EXPECT_C_OK(hurray_ext_stream_writer_write(writer, tensor));
    // The first read makes statics, which are no leak.
    StreamReader reader;
    EXPECT_C_OK(
        hurray_ext_stream_reader_from_memory(stream.data(), stream.size(), nullptr, reader.out()));
    EXPECT_C_OK(hurray_ext_stream_reader_next(reader, Tensor().out()));
    write_options.kv = &kv;
    write_options.kv_count = 1;
    FileWriter saver;
    EXPECT_C_OK(hurray_ext_file_writer_create(path.c_str(), &write_options, saver.out()));
    EXPECT_C_OK(hurray_ext_file_writer_write(saver, "t", tensor));
    EXPECT_C_OK(hurray_ext_file_writer_finish(saver));
    file = hurray::test::read_bytes(path);
    scheme.scheme = HURRAY_EXT_SCHEME_PER_CHANNEL_AFFINE;
  }

  hurray::test::ScratchDirectory directory;
  std::string path = directory / "in.hrry";
  std::string new_path = directory / "out.hrry";
  Extents shape = {2, 2};
  Extents index = {1, 1};
  Doubles values = {1, 0, 3, 4};
  HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_FLOAT32, shape);
  HurrayExtLayout csr = layout_of(HURRAY_EXT_LAYOUT_CSR);
  HurrayExtQuantization scheme = sized<HurrayExtQuantization>();
  HurrayExtString text = {"a value too long for a short string", 35};
  HurrayExtKv kv = {{"key", 3}, HURRAY_EXT_KV_STRING, 0, 1, &text};
  HurrayExtWriteOptions write_options = sized<HurrayExtWriteOptions>();
  Bytes stream;
  Bytes file;
  alignas(64) std::uint8_t data[16] = {};
  alignas(64) std::uint8_t room[2][64] = {};
  HurrayExtMemory memory[2] = {{room[0], 64}, {room[1], 64}};
  HurrayExtLayout columns = layout_of(HURRAY_EXT_LAYOUT_COLUMN_MAJOR);
  HurrayExtRange row = {1, 1, 1};
  std::uint32_t axes[2] = {1, 0};
  HurraySyncEventPayload event = {data, 1, release_buffer, nullptr};
  HurraySyncConsumerStreamPayload consumer = {data, 1};
};

// A live handle of each type, and somewhere for each output to go.
struct World {
  explicit World(Inputs& in)
      : descriptor(build(in.fields)),
        head(group_head(1)),
        list(list_of(in.data, 16, nullptr, nullptr)),
        tensor(tensor_of(HURRAY_EXT_TYPE_FLOAT32, in.shape, in.values)),
        unshared(tensor_of(HURRAY_EXT_TYPE_FLOAT32, in.shape, in.values)) {
    for (std::uint8_t mode = 0; mode < 3; ++mode) {
      EXPECT_C_OK(hurray_buffer_from_ptr(in.data, 16, 64, 1, mode, 0, nullptr, nullptr,
                                         buffers[mode].out()));
    }
    EXPECT_C_OK(hurray_tensor_context_new(4, in.stream.data(), in.stream.size(), nullptr, nullptr,
                                          context.out()));
    EXPECT_C_OK(hurray_ext_tensor_compose(head, tensor.out(), 1, group.out()));
    EXPECT_C_OK(hurray_ext_view_open(tensor, nullptr, view.out()));
    EXPECT_C_OK(hurray_ext_stream_reader_from_memory(in.stream.data(), in.stream.size(), nullptr,
                                                     reader.out()));
    EXPECT_C_OK(hurray_ext_stream_writer_from_callback(discard, nullptr, nullptr, writer.out()));
    EXPECT_C_OK(hurray_ext_file_from_memory(in.file.data(), in.file.size(), nullptr, nullptr,
                                            nullptr, file.out()));
    EXPECT_C_OK(hurray_ext_file_writer_from_callback(discard, nullptr, nullptr, saver.out()));
    EXPECT_C_OK(hurray_ext_file_writer_from_callback(discard, nullptr, nullptr, begun.out()));
    EXPECT_C_OK(hurray_ext_file_writer_begin(begun, "t", descriptor));
    EXPECT_C_OK(hurray_ext_file_view_open(file, "t", nullptr, file_view.out()));
    EXPECT_C_OK(hurray_ext_tensor_to_dlpack(tensor, 0, 0, &managed));
    EXPECT_C_OK(hurray_ext_tensor_to_legacy_dlpack(tensor, 0, 0, &legacy));
  }

  // A tensor that takes one over calls its deleter.
  ~World() {
    for (auto* left : {managed, new_managed}) {
      if (left != nullptr) {
        EXPECT_C_OK(hurray_ext_tensor_from_dlpack(&left, 0, Tensor().out()));
      }
    }
    for (auto* left : {legacy, new_legacy}) {
      if (left != nullptr) {
        EXPECT_C_OK(hurray_ext_tensor_from_legacy_dlpack(&left, 0, Tensor().out()));
      }
    }
  }

  Descriptor descriptor, head, new_descriptor;
  Buffer buffers[3], new_buffer;
  List list, new_list;
  Context context, new_context;
  Tensor tensor, unshared, group, new_tensor;
  View view, new_view;
  StreamReader reader, new_reader;
  StreamWriter writer, new_writer;
  File file, new_file;
  FileWriter saver, begun, new_saver;
  FileView file_view, new_file_view;
  DLManagedTensorVersioned *managed = nullptr, *new_managed = nullptr;
  DLManagedTensor *legacy = nullptr, *new_legacy = nullptr;
  std::int64_t strides[2] = {};

  std::uint8_t u8 = 0;
  std::uint32_t u32 = 0;
  std::uint64_t u64[2] = {};
  std::uintptr_t rank = 2;
  std::size_t size = 0;
  double doubles[4] = {};
  HurrayExtNumber number = {};
  void* pointer = nullptr;
  const void* const_pointer = nullptr;
  const std::uint8_t* bytes = nullptr;
  const std::size_t* indices = nullptr;
  HurrayBuffer* lent_buffer = nullptr;
  const HurrayDescriptor* lent_descriptor = nullptr;
  const HurrayExtFields* fields = nullptr;
  const HurrayExtString* names = nullptr;
  const HurrayExtKv* kv = nullptr;
};

// One change to a call that would succeed.
struct Edit {
  enum { Null, WrongHandle, FailAllocation } kind;
  long position;
  bool applied = false;
};

// An argument that may be null.
template <typename T>
struct Nullable {
  T value;
};
template <typename T>
Nullable(T) -> Nullable<T>;

template <typename T>
constexpr bool kIsHandle = std::is_class_v<T> && !requires { sizeof(T); };

template <typename Parameter, typename T>
Parameter edited(Nullable<T> argument, Edit& /*edit*/, long /*position*/) {
  return argument.value;
}

template <typename Parameter, typename Argument>
Parameter edited(const Argument& argument, Edit& edit, long position) {
  const auto value = static_cast<Parameter>(argument);
  if constexpr (std::is_pointer_v<Parameter>) {
    if (position != edit.position || value == nullptr) return value;
    if (edit.kind == Edit::Null) {
      edit.applied = true;
      return nullptr;
    }
    if constexpr (kIsHandle<std::remove_pointer_t<Parameter>>) {
      alignas(64) static char not_a_handle[64] = "not a handle";
      if (edit.kind == Edit::WrongHandle) {
        edit.applied = true;
        return reinterpret_cast<Parameter>(not_a_handle);
      }
    }
  }
  return value;
}

template <typename... Parameters, typename... Arguments>
HurrayStatus invoke(Edit& edit, HurrayStatus (*function)(Parameters...),
                    const Arguments&... given) {
  long position = 0;
  const auto next = [&position] { return position++; };
  const std::tuple<Parameters...> arguments{edited<Parameters>(given, edit, next())...};
  allocation_failed = false;
  allocations_left = edit.kind == Edit::FailAllocation ? edit.position : -1;
  const HurrayStatus status = std::apply(function, arguments);
  allocations_left = -1;
  edit.applied |= allocation_failed;
  return status;
}

// For a call that takes over a handle which was passed by value.
template <typename O>
HurrayStatus taking(O& owner, HurrayStatus status) {
  if (status == HURRAY_OK) owner.forget();
  return status;
}

struct Call {
  std::string name;
  HurrayStatus (*run)(Inputs&, World&, Edit&);

  bool is_extension() const { return name.starts_with("hurray_ext_"); }
};

// clang-format off
#define CALL(function, ...) {#function, []([[maybe_unused]] Inputs& in, World& w, Edit& edit) { \
  return invoke(edit, function, __VA_ARGS__); }}
#define TAKING(owner, function, ...) {#function, [](Inputs&, World& w, Edit& edit) { \
  return taking(owner, invoke(edit, function, __VA_ARGS__)); }}

// The ABI check fails if this file does not name a function.
const std::vector<Call> kCalls = {
  CALL(hurray_descriptor_decode, in.stream.data(), in.stream.size(), w.new_descriptor.out()),
  TAKING(w.descriptor, hurray_descriptor_destroy, w.descriptor),
  CALL(hurray_descriptor_element_type_tag, w.descriptor, &w.u8),
  CALL(hurray_descriptor_layout_tag, w.descriptor, &w.u8),
  CALL(hurray_descriptor_rank, w.descriptor, &w.u32),
  CALL(hurray_descriptor_buffer_count, w.descriptor, &w.u32),
  CALL(hurray_descriptor_byte_offset, w.descriptor, +w.u64),
  CALL(hurray_descriptor_shape, w.descriptor, Nullable{+w.u64}, &w.rank),
  CALL(hurray_buffer_from_ptr, +in.data, 16, 64, 0, 0, 0, Nullable{release_buffer}, nullptr,
       w.new_buffer.out()),
  TAKING(w.buffers[0], hurray_buffer_destroy, w.buffers[0]),
  CALL(hurray_buffer_data_ptr, w.buffers[0], &w.pointer),
  CALL(hurray_buffer_byte_size, w.buffers[0], +w.u64),
  CALL(hurray_buffer_alignment, w.buffers[0], &w.u32),
  CALL(hurray_buffer_device_tag, w.buffers[0], &w.u8),
  CALL(hurray_buffer_sync_mode, w.buffers[0], &w.u8),
  CALL(hurray_buffer_memory_class, w.buffers[0], &w.u8),
  CALL(hurray_buffer_handoff_producer_synced, w.buffers[0]),
  CALL(hurray_buffer_handoff_event, w.buffers[1], &in.event),
  CALL(hurray_buffer_handoff_consumer_stream, w.buffers[2], &in.consumer),
  CALL(hurray_buffer_list_new, 4, w.new_list.out()),
  TAKING(w.buffers[0], hurray_buffer_list_push, w.list, w.buffers[0]),
  CALL(hurray_buffer_list_len, w.list, +w.u64),
  CALL(hurray_buffer_list_get, w.list, 0, &w.lent_buffer),
  CALL(hurray_buffer_list_destroy, w.list.out()),
  CALL(hurray_tensor_context_new, 4, +in.data, 16, nullptr, Nullable{release_owner},
       w.new_context.out()),
  CALL(hurray_tensor_context_abi_version, w.context, &w.u32),
  CALL(hurray_tensor_context_descriptor, w.context, &w.bytes, +w.u64),
  CALL(hurray_tensor_context_destroy, w.context.out()),

  CALL(hurray_ext_descriptor_build, &in.fields, w.new_descriptor.out()),
  CALL(hurray_ext_descriptor_fields, w.descriptor, &w.fields),
  CALL(hurray_ext_descriptor_decode, in.stream.data(), in.stream.size(), nullptr,
       w.new_descriptor.out()),
  CALL(hurray_ext_descriptor_from_context, w.context, nullptr, w.new_descriptor.out()),
  CALL(hurray_ext_descriptor_encode, w.descriptor, &w.bytes, &w.size),
  CALL(hurray_ext_tensor_allocate, w.descriptor, w.new_tensor.out()),
  CALL(hurray_ext_tensor_from_doubles, HURRAY_EXT_TYPE_INT8, in.shape.data(), 2, in.values.data(),
       4, w.new_tensor.out()),
  CALL(hurray_ext_tensor_import, w.descriptor, w.list.out(), w.new_tensor.out()),
  CALL(hurray_ext_tensor_export, w.tensor, w.new_list.out(), w.new_context.out()),
  CALL(hurray_ext_tensor_compose, w.head, w.tensor.out(), 1, w.new_tensor.out()),
  CALL(hurray_ext_tensor_destroy, w.tensor.out()),
  CALL(hurray_ext_tensor_descriptor, w.tensor, &w.lent_descriptor),
  CALL(hurray_ext_tensor_buffer, w.tensor, 0, &w.const_pointer, &w.size),
  CALL(hurray_ext_tensor_buffer_mut, w.unshared, 0, &w.pointer, &w.size),
  CALL(hurray_ext_tensor_member, w.group, 0, w.new_tensor.out()),
  CALL(hurray_ext_tensor_validate, w.group, HURRAY_EXT_DEPTH_FULL),
  CALL(hurray_ext_view_open, w.tensor, nullptr, w.new_view.out()),
  CALL(hurray_ext_view_destroy, w.view.out()),
  CALL(hurray_ext_view_value, w.view, in.index.data(), 2, &w.number),
  CALL(hurray_ext_view_bits, w.view, in.index.data(), 2, &w.u64[0], &w.u64[1]),
  CALL(hurray_ext_view_doubles, w.view, +w.doubles, 4),
  CALL(hurray_ext_tensor_relayout, w.tensor, &in.csr, nullptr, w.new_tensor.out()),
  CALL(hurray_ext_tensor_quantize, w.tensor, HURRAY_EXT_TYPE_INT8, &in.scheme, nullptr,
       w.new_tensor.out()),
  CALL(hurray_ext_tensor_dequantize, w.tensor, HURRAY_EXT_TYPE_FLOAT64, nullptr, w.new_tensor.out()),
  CALL(hurray_ext_stream_reader_from_fd, STDIN_FILENO, nullptr, w.new_reader.out()),
  CALL(hurray_ext_stream_reader_from_callback, &read_nothing, nullptr, nullptr, w.new_reader.out()),
  CALL(hurray_ext_stream_reader_from_memory, in.stream.data(), in.stream.size(), nullptr,
       w.new_reader.out()),
  CALL(hurray_ext_stream_reader_next, w.reader, w.new_tensor.out()),
  CALL(hurray_ext_stream_reader_destroy, w.reader.out()),
  CALL(hurray_ext_stream_writer_from_fd, STDOUT_FILENO, nullptr, w.new_writer.out()),
  CALL(hurray_ext_stream_writer_from_callback, &discard, nullptr, nullptr, w.new_writer.out()),
  CALL(hurray_ext_stream_writer_write, w.writer, w.group),
  CALL(hurray_ext_stream_writer_destroy, w.writer.out()),
  CALL(hurray_ext_file_open, in.path.c_str(), nullptr, w.new_file.out()),
  CALL(hurray_ext_file_from_memory, in.file.data(), in.file.size(), nullptr,
       Nullable{release_owner}, nullptr, w.new_file.out()),
  CALL(hurray_ext_file_names, w.file, &w.names, &w.size),
  CALL(hurray_ext_file_top_level, w.file, &w.indices, &w.size),
  CALL(hurray_ext_file_descriptor, w.file, 0, w.new_descriptor.out()),
  CALL(hurray_ext_file_read, w.file, +"t", w.new_tensor.out()),
  CALL(hurray_ext_file_read_at, w.file, 0, w.new_tensor.out()),
  CALL(hurray_ext_file_kv, w.file, &w.kv, &w.size),
  CALL(hurray_ext_file_destroy, w.file.out()),
  CALL(hurray_ext_file_writer_create, in.new_path.c_str(), Nullable{&in.write_options},
       w.new_saver.out()),
  CALL(hurray_ext_file_writer_from_callback, &discard, nullptr, nullptr, w.new_saver.out()),
  CALL(hurray_ext_file_writer_write, w.saver, +"t", w.group),
  CALL(hurray_ext_file_writer_begin, w.saver, +"t", w.descriptor),
  CALL(hurray_ext_file_writer_append, w.begun, +in.data, 16),
  CALL(hurray_ext_file_writer_finish, w.saver),
  CALL(hurray_ext_file_writer_destroy, w.saver.out()),

  CALL(hurray_ext_tensor_convert, w.tensor, HURRAY_EXT_TYPE_INT8, nullptr, w.new_tensor.out()),
  CALL(hurray_ext_tensor_relayout_into, +in.memory, 1, w.tensor, &in.columns, nullptr,
       Nullable{w.new_tensor.out()}),
  CALL(hurray_ext_tensor_quantize_into, +in.memory, 2, w.tensor, HURRAY_EXT_TYPE_INT8, &in.scheme,
       nullptr, Nullable{w.new_tensor.out()}),
  CALL(hurray_ext_tensor_dequantize_into, +in.memory, 1, w.tensor, HURRAY_EXT_TYPE_FLOAT64, nullptr,
       Nullable{w.new_tensor.out()}),
  CALL(hurray_ext_tensor_convert_into, +in.memory, 1, w.tensor, HURRAY_EXT_TYPE_INT8, nullptr,
       Nullable{w.new_tensor.out()}),
  CALL(hurray_ext_view_read_box, w.view, &in.row, 1, HURRAY_EXT_TYPE_FLOAT64, nullptr, +w.doubles,
       sizeof w.doubles),
  CALL(hurray_ext_tensor_slice, w.tensor, &in.row, 1, w.new_tensor.out()),
  CALL(hurray_ext_tensor_transpose, w.tensor, +in.axes, 2, w.new_tensor.out()),
  CALL(hurray_ext_tensor_part, w.tensor, 0, 0, HURRAY_EXT_TYPE_FLOAT32, &w.const_pointer, &w.size),
  CALL(hurray_ext_tensor_strided, w.tensor, HURRAY_EXT_TYPE_FLOAT32, &w.const_pointer, +w.strides,
       2),
  CALL(hurray_ext_tensor_to_dlpack, w.tensor, 0, 0, &w.new_managed),
  CALL(hurray_ext_tensor_to_legacy_dlpack, w.tensor, 0, 0, &w.new_legacy),
  CALL(hurray_ext_tensor_from_dlpack, &w.managed, 0, w.new_tensor.out()),
  CALL(hurray_ext_tensor_from_legacy_dlpack, &w.legacy, 0, w.new_tensor.out()),
  CALL(hurray_ext_file_view_open, w.file, +"t", nullptr, w.new_file_view.out()),
  CALL(hurray_ext_file_view_read_box, w.file_view, &in.row, 1, HURRAY_EXT_TYPE_FLOAT64, nullptr,
       +w.doubles, sizeof w.doubles),
  CALL(hurray_ext_file_view_destroy, w.file_view.out()),
};
// clang-format on

constexpr long kMostParameters = 9;

// Makes an edited call in a world of its own. Gives nothing if the edit changed nothing, and then
// the call must succeed. A failure must release nothing and leak nothing.
std::optional<HurrayStatus> attempt(Inputs& inputs, const Call& call, Edit edit) {
  const long allocations_before = live_allocations;
  releases = 0;
  HurrayStatus status = HURRAY_OK;
  {
    World world(inputs);
    status = call.run(inputs, world, edit);
  }
  const long leaked = live_allocations - allocations_before;
  EXPECT_EQ(leaked, 0) << call.name << " at " << edit.position;
  if (!edit.applied) {
    EXPECT_C_OK(status) << " in " << call.name;
    return std::nullopt;
  }
  EXPECT_EQ(releases, 0) << call.name << " at " << edit.position;
  return status;
}

TEST(Boundary, NullPointersGiveAStatus) {
  Inputs inputs;
  for (const Call& call : kCalls) {
    int tried = 0;
    for (long position = 0; position < kMostParameters; ++position) {
      if (const auto status = attempt(inputs, call, {Edit::Null, position})) {
        EXPECT_EQ(*status, HURRAY_ERR_NULL_POINTER) << call.name << ", argument " << position;
        ++tried;
      }
    }
    EXPECT_GT(tried, 0) << call.name;
  }
}

TEST(Boundary, WrongHandlesGiveAStatus) {
  Inputs inputs;
  int tried = 0;
  for (const Call& call : kCalls) {
    for (long position = 0; position < 3; ++position) {
      if (const auto status = attempt(inputs, call, {Edit::WrongHandle, position})) {
        EXPECT_EQ(*status,
                  call.is_extension() ? HURRAY_ERR_EXT_INVALID_ARGUMENT : HURRAY_ERR_INTERNAL)
            << call.name << ", argument " << position;
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 50);
}

TEST(Boundary, FailedAllocationsGiveAStatus) {
  Inputs inputs;
  long tried = 0;
  for (const Call& call : kCalls) {
    for (long n = 0; const auto status = attempt(inputs, call, {Edit::FailAllocation, n}); ++n) {
      EXPECT_EQ(*status, call.is_extension() ? HURRAY_ERR_EXT_OUT_OF_MEMORY : HURRAY_ERR_INTERNAL)
          << call.name << ", allocation " << n;
      EXPECT_STREQ(hurray_ext_error_kind(), "OutOfMemory");
      ++tried;
    }
  }
  EXPECT_GT(tried, 100);
}

TEST(Boundary, AHandleIsFreedOnlyByItsOwnDestroyFunction) {
  Inputs inputs;
  World world(inputs);
  EXPECT_EQ(hurray_buffer_destroy(reinterpret_cast<HurrayBuffer*>(world.descriptor.get())),
            HURRAY_ERR_INTERNAL);
  EXPECT_EQ(hurray_ext_view_destroy(reinterpret_cast<HurrayExtView**>(world.tensor.out())),
            HURRAY_ERR_EXT_INVALID_ARGUMENT);
  EXPECT_EQ(values_of(world.tensor, 4), inputs.values);

  ASSERT_C_OK(hurray_ext_tensor_descriptor(world.tensor, &world.lent_descriptor));
  EXPECT_EQ(hurray_descriptor_destroy(const_cast<HurrayDescriptor*>(world.lent_descriptor)),
            HURRAY_ERR_INTERNAL);
}

TEST(Boundary, ACallbacksExceptionBecomesAStatusAndEndsTheWriter) {
  const auto throwing = [](void*, const std::uint8_t*, std::size_t) -> std::int32_t {
    throw std::runtime_error("thrown by the caller");
  };
  const Tensor tensor = tensor_of(HURRAY_EXT_TYPE_INT8, {1}, {1});
  StreamWriter writer;
  ASSERT_C_OK(hurray_ext_stream_writer_from_callback(throwing, nullptr, nullptr, writer.out()));
  EXPECT_EQ(hurray_ext_stream_writer_write(writer, tensor), HURRAY_ERR_INTERNAL_PANIC);
  EXPECT_EQ(last_message(), "thrown by the caller");
  EXPECT_EQ(hurray_ext_stream_writer_write(writer, tensor), HURRAY_ERR_EXT_INVALID_ARGUMENT);
}

TEST(Boundary, TheLastErrorHasMessageKindClauseAndOffsetOnItsOwnThread) {
  Bytes bytes = Inputs().stream;
  bytes[16] = 65;
  Descriptor descriptor;
  ASSERT_EQ(hurray_descriptor_decode(bytes.data(), bytes.size(), descriptor.out()),
            HURRAY_ERR_INVALID_LAYOUT);
  std::thread([] {
    EXPECT_STREQ(hurray_ext_error_message(), "");
    EXPECT_EQ(hurray_buffer_destroy(nullptr), HURRAY_ERR_NULL_POINTER);
    EXPECT_EQ(hurray_ext_error_offset(), HURRAY_EXT_NO_OFFSET);
  }).join();
  EXPECT_STREQ(hurray_ext_error_message(), "invalid shape: rank is 65, expected at most 64");
  EXPECT_STREQ(hurray_ext_error_kind(), "InvalidShape");
  EXPECT_STREQ(hurray_ext_error_clause(), "shape.rank-limit");
  EXPECT_EQ(hurray_ext_error_offset(), 16U);
}

TEST(Boundary, ALongMessageKeepsItsCause) {
  File file;
  const std::string path = "/" + std::string(5000, 'x');
  EXPECT_EQ(hurray_ext_file_open(path.c_str(), nullptr, file.out()), HURRAY_ERR_EXT_IO);
  EXPECT_NE(last_message().find("x...x"), std::string::npos);
  EXPECT_NE(last_message().find("too long"), std::string::npos);
}

TEST(Boundary, TheStopCallbackEndsAWait) {
  int ends[2] = {};
  ASSERT_EQ(pipe(ends), 0);
  StreamReader reader;
  ASSERT_C_OK(hurray_ext_stream_reader_from_fd(ends[0], nullptr, reader.out()));
  int questions = 0;
  hurray_ext_set_stop_callback([](void* count) { return ++*static_cast<int*>(count) - 1; },
                               &questions);
  EXPECT_EQ(hurray_ext_stream_reader_next(reader, Tensor().out()), HURRAY_ERR_EXT_STOPPED);
  hurray_ext_set_stop_callback(nullptr, nullptr);
  EXPECT_EQ(questions, 2);
  close(ends[0]);
  close(ends[1]);
}

TEST(Boundary, Versions) {
  EXPECT_EQ(hurray_c_abi_version(), 4U);
  EXPECT_EQ(hurray_ext_version(), unsigned{HURRAY_EXT_VERSION});
  EXPECT_STREQ(hurray_ext_release(), HURRAY_PROJECT_VERSION);
}

}  // namespace
}  // namespace capi_test
