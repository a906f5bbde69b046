#include "hurray/io/shared_memory.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <deque>
#include <utility>

#include "core/copy.hpp"
#include "hurray/io/stream.hpp"
#include "io/common.hpp"
#include "io/outgoing.hpp"
#include "io/posix.hpp"
#include "io/records.hpp"

namespace hurray {

#ifdef __linux__

namespace {

using Clock = std::chrono::steady_clock;

// The one byte that carries the file descriptors, so that a handover cannot arrive in part.
constexpr char kHandover = 'H';

Status wait_for(int fd, short event, std::chrono::milliseconds timeout, const char* what) {
  const Clock::time_point start = Clock::now();
  while (true) {
    const auto left = timeout - std::chrono::floor<std::chrono::milliseconds>(Clock::now() - start);
    pollfd wanted{fd, event, 0};
    const int ready =
        ::poll(&wanted, 1, static_cast<int>(std::clamp<long long>(left.count(), 0, 60000)));
    if (ready > 0) return {};
    if (ready < 0 && errno != EINTR) return io::system_error("wait");
    if (ready == 0 && left.count() <= 0) {
      return Error(ErrorKind::TimedOut, cat("waited ", timeout.count(), " ms for ", what));
    }
  }
}

// A message of one byte and two file descriptors: the segment, and the signal of its release.
struct Handover {
  Handover() {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover() = default;

  char byte = kHandover;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(2 * sizeof(int))> control = {};
  msghdr header = {};
};

// Where each part of the file image goes. FileWriter would have to write every byte.
class Image {
 public:
  explicit Image(std::uint32_t alignment) : alignment_(alignment) {}

  Status add(const NamedTensor& named, const DescriptorOptions& options) {
    HURRAY_ASSIGN(const std::vector<std::string> names,
                  io::part_names(named.name, named.tensor, named.member_names));
    const std::vector<const Tensor*> parts = flatten(named.tensor);
    for (std::size_t i = 0; i < parts.size(); ++i)
      HURRAY_TRY(add_part(names[i], *parts[i], options));
    return {};
  }

  // Gives the size.
  std::uint64_t finish() {
    parts_.emplace_back(
        0, owned_.emplace_back(io::encode_header({.flags = kHasIndexCrc32c,
                                                  .data_buffer_alignment = alignment_,
                                                  .tensor_count_hint = index_.size()})));
    Bytes index = io::encode_index(index_);
    FileTrailer trailer{.index_length = index.size(), .index_crc32c = crc32c(index)};
    trailer.index_offset = append(std::move(index));
    append(io::encode_trailer(trailer), 1);
    return size_;
  }

  void write(MutableByteSpan zeros) const {
    for (const auto& [offset, bytes] : parts_) copy_bytes(bytes, zeros.data() + offset);
  }

 private:
  Status add_part(const std::string& name, const Tensor& tensor, const DescriptorOptions& options) {
    HURRAY_TRY(io::check_name(name));
    if (!tensor.buffers.empty()) {
      HURRAY_TRY(validate_for_writing(tensor, options));
    } else if (!tensor.descriptor.buffers.empty()) {
      HURRAY_TRY(io::validate_for_pieces(tensor.descriptor, options));
    }
    Descriptor descriptor = tensor.descriptor;
    for (BufferHandle& handle : descriptor.buffers) handle.alignment = alignment_;
    HURRAY_ASSIGN(Bytes bytes, io::encode_for_writing(descriptor, options, alignment_));
    IndexEntry entry{names_.emplace_back(name), 0, static_cast<std::uint32_t>(bytes.size())};
    entry.descriptor_offset = append(std::move(bytes));
    entry.data_offset = descriptor.buffers.empty() ? size_ : io::round_up(size_, alignment_);
    for (std::size_t i = 0; i < descriptor.buffers.size(); ++i) {
      size_ = io::round_up(size_, alignment_);
      if (!tensor.buffers.empty()) parts_.emplace_back(size_, tensor.buffers[i].bytes());
      HURRAY_ASSIGN(size_, (Checked(size_) + descriptor.buffers[i].byte_size).size("the segment"));
    }
    entry.data_length = size_ - entry.data_offset;
    index_.push_back(entry);
    return {};
  }

  std::uint64_t append(Bytes bytes, std::uint32_t alignment = io::kSectionAlignment) {
    const std::uint64_t offset = io::round_up(size_, alignment);
    size_ = offset + bytes.size();
    parts_.emplace_back(offset, owned_.emplace_back(std::move(bytes)));
    return offset;
  }

  std::uint32_t alignment_;
  std::uint64_t size_ = kFileHeaderSize;
  std::vector<std::pair<std::uint64_t, ByteSpan>> parts_;
  std::deque<Bytes> owned_;
  std::deque<std::string> names_;
  std::vector<IndexEntry> index_;
};

Result<Buffer> map_shared(int fd, std::uint64_t length) {
  HURRAY_EXPECT(std::in_range<std::ptrdiff_t>(length), OutOfMemory, "the segment's size",
                "one that can be addressed", length);
  const auto size = static_cast<std::size_t>(length);
  if (::ftruncate(fd, static_cast<off_t>(size)) != 0) return io::system_error("size a segment");
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (start == MAP_FAILED) return io::system_error("map a segment");
  return Buffer::borrow_writable(
      {static_cast<std::uint8_t*>(start), size},
      std::shared_ptr<void>(start, [size](void* memory) { ::munmap(memory, size); }));
}

}  // namespace

Result<SharedSegment> SharedSegment::create(std::span<const NamedTensor> tensors,
                                            const DescriptorOptions& options) {
  Image image(std::max(kMinFileAlignment, static_cast<std::uint32_t>(::sysconf(_SC_PAGESIZE))));
  for (const NamedTensor& named : tensors) {
    const Status status = image.add(named, options);
    if (!status) {
      return status.error().within(cat("tensor ", io::in_quotes(named.name.substr(0, 256))));
    }
  }
  auto memory = std::make_shared<io::Fd>(::memfd_create("hurray", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memory->is_open()) return io::system_error("create a segment");
  HURRAY_ASSIGN(const Buffer mapping, map_shared(memory->get(), image.finish()));
  image.write(mapping.writable_bytes());

#ifdef F_SEAL_FUTURE_WRITE
  // From Linux 5.1, this leaves our mapping as the only way to write.
  ::fcntl(memory->get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE);
#endif
  if (::fcntl(memory->get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return io::system_error("seal a segment");
  }
  HURRAY_ASSIGN(FileReader contents, FileReader::open(mapping, {.descriptor = options}));
  HURRAY_TRY(contents.top_level());  // Checks the rules of composites.
  return SharedSegment(std::move(memory), std::move(contents));
}

Result<SegmentLoan> SharedSegment::send(int socket, std::chrono::milliseconds timeout) const {
  // The consumer holds one end, whose closing is the release signal (buffer.segment-release).
  std::array<int, 2> ends = {};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return io::system_error("create a pipe");
  auto ours = std::make_shared<io::Fd>(ends[0]);
  const io::Fd theirs(ends[1]);

  sockaddr_storage address = {};
  socklen_t length = sizeof address;
  HURRAY_EXPECT(::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &length) == 0 &&
                    address.ss_family == AF_UNIX,
                InvalidArgument, "the socket", "a Unix socket", "something else");

  const std::array fds = {memory_->get(), theirs.get()};
  Handover message;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof fds);
  std::memcpy(CMSG_DATA(rights), fds.data(), sizeof fds);
  while (::sendmsg(socket, &message.header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
    if (errno != EAGAIN && errno != EINTR) return io::system_error("send a segment");
    HURRAY_TRY(wait_for(socket, POLLOUT, timeout, "room in the socket"));
  }
  return SegmentLoan(std::move(ours));
}

Status SegmentLoan::wait(std::chrono::milliseconds timeout) const {
  return wait_for(signal_->get(), 0, timeout, "the segment's release");  // POLLHUP alone.
}

Result<FileReader> receive_segment(int socket, std::chrono::milliseconds timeout,
                                   const ReadOptions& options) {
  Handover message;
  ssize_t count = 0;
  while ((count = ::recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT)) < 0) {
    if (errno != EAGAIN && errno != EINTR) return io::system_error("receive a segment");
    HURRAY_TRY(wait_for(socket, POLLIN, timeout, "a segment"));
  }
  std::vector<io::Fd> fds;
  const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  if (rights != nullptr && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
      fds.emplace_back(fd);
    }
  }
  if (count == 0) return Error(ErrorKind::Io, "the peer closed the socket and sent no segment");
  HURRAY_EXPECT(message.byte == kHandover && fds.size() == 2, InvalidMessage, "the handover",
                "the byte H with 2 file descriptors",
                cat(hex(static_cast<std::uint8_t>(message.byte)), " with ", fds.size()));

  // Without the seal, the producer could turn our reads into SIGBUS.
  const int seals = ::fcntl(fds[0].get(), F_GET_SEALS);
  HURRAY_REQUIRE(seals >= 0 && (seals & F_SEAL_SHRINK) != 0, "buffer.segment-lifetime"_clause,
                 InvalidMessage, "the segment", "one sealed against shrinking", "unsealed");
  struct stat status = {};
  if (::fstat(fds[0].get(), &status) != 0) return io::system_error("measure a segment");
  if (status.st_size == 0) return FileReader::open(Buffer(), options);

  struct Held {
    io::Fd signal;  // Closed after the mapping has gone.
    Buffer mapping;
  };
  const io::InputFile file{std::move(fds[0]), static_cast<std::uint64_t>(status.st_size)};
  HURRAY_ASSIGN(Buffer mapping, io::map_file(file, FileAccess::Map));
  const auto held = std::make_shared<Held>(Held{std::move(fds[1]), std::move(mapping)});
  return FileReader::open(Buffer::borrow(held->mapping.bytes(), held), options);
}

#else

namespace {
Error unsupported() { return {ErrorKind::Unsupported, "sealed shared memory needs Linux"}; }
}  // namespace

Result<SharedSegment> SharedSegment::create(std::span<const NamedTensor>,
                                            const DescriptorOptions&) {
  return unsupported();
}
Result<SegmentLoan> SharedSegment::send(int, std::chrono::milliseconds) const {
  return unsupported();
}
Status SegmentLoan::wait(std::chrono::milliseconds) const { return unsupported(); }
Result<FileReader> receive_segment(int, std::chrono::milliseconds, const ReadOptions&) {
  return unsupported();
}

#endif

}  // namespace hurray
