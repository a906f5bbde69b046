// What a server and a client do about files that change, long work, forks and kills.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "hurray/io/file_writer.hpp"
#include "hurray/io/shared_memory.hpp"
#include "hurray/io/stream.hpp"
#include "hurray/tensor/composite.hpp"
#include "samples.hpp"

namespace hurray::test {
namespace {

using namespace net;

// One byte, seen as a square.
Tensor broadcast(std::uint64_t side) {
  Tensor tensor = matrix(1, 1, 7);
  tensor.descriptor.shape = {side, side};
  tensor.descriptor.layout = Strided{{0, 0}};
  return tensor;
}

// A few bytes whose validation takes a sum for each element of a square.
Tensor sums(std::uint64_t side) {
  return *make_overlay(ElementType::UInt8, CombineOp::Add, broadcast(side), {broadcast(side)});
}

TensorRequest transcoded(const char* key, LayoutTag tag) {
  return {.key = key, .layouts = {{tag}}, .flags = kAllowTranscode};
}

// Gives the exit status of a child that runs `body`.
int in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

// A session whose long work is done only when a test says so.
class Offloaded : public ::testing::Test {
 protected:
  struct Job {
    Work kind;
    std::function<void()> work;
    std::function<void()> done;
  };

  Offloaded() {
    EXPECT_OK(store.add("large", matrix(200, 200)));
    session.feed(wire(1, {ClientHello{plain_hello()}}));
    drain();
  }

  Bytes drain() {
    Bytes sent;
    for (auto parts = session.send_buffers(); !parts.empty(); parts = session.send_buffers()) {
      sent.insert(sent.end(), parts[0].begin(), parts[0].end());
      session.sent(parts[0].size());
    }
    return sent;
  }

  // Gives what the session then sends.
  Bytes run(std::size_t i) {
    const Job job = jobs.at(i);
    job.work();
    job.done();
    return drain();
  }

  static LayoutTag layout_in(ByteSpan sent) {
    const MessageHeader header = *decode_header(sent);
    const Message message = *decode_payload(header.type, sent.subspan(12, header.payload_length));
    return layout_tag(std::get<TensorDescriptor>(message).descriptor.layout);
  }

  Store store = store_of(matrix(2, 3));
  const Service service{store};
  std::vector<Job> jobs;
  ServerSession session{service, [this](Work kind, auto work, auto done) {
                          jobs.push_back({kind, std::move(work), std::move(done)});
                        }};
};

TEST_F(Offloaded, SmallRequestsAndReadsDoNotWaitForATranscoding) {
  const ScratchDirectory scratch;
  ASSERT_OK(save_file(scratch / "f", std::vector<NamedTensor>{{"disk", matrix(1100, 1000)}}));
  ASSERT_OK(store.add_file(scratch / "f"));
  session.feed(wire(2, {transcoded("large", LayoutTag::Csr)}));
  session.feed(wire(3, {transcoded("large", LayoutTag::Csc)}));
  session.feed(wire(4, {TensorRequest{"disk"}}));
  session.feed(wire(5, {transcoded("t", LayoutTag::Coo)}));
  EXPECT_EQ(layout_in(drain()), LayoutTag::Coo);
  ASSERT_EQ(jobs.size(), 2U);  // One of each kind.
  EXPECT_EQ(jobs[1].kind, Work::Reading);
  EXPECT_EQ(layout_in(run(1)), LayoutTag::RowMajor);
  EXPECT_EQ(layout_in(run(0)), LayoutTag::Csr);
  EXPECT_EQ(layout_in(run(2)), LayoutTag::Csc);
  EXPECT_FALSE(session.is_busy());
}

TEST_F(Offloaded, SmallRequestsDoNotWaitForTheValidationOfAFewBytes) {
  const ScratchDirectory scratch;
  const Tensor group = *make_group({sums(100)});
  ASSERT_OK(save_file(scratch / "f", std::vector<NamedTensor>{{"sums", group}}));
  ASSERT_OK(store.add_file(scratch / "f"));
  session.feed(wire(2, {TensorRequest{"sums"}}));
  session.feed(wire(3, {TensorRequest{"t"}}));
  EXPECT_EQ(layout_in(drain()), LayoutTag::RowMajor);
  ASSERT_EQ(jobs.size(), 1U);
  EXPECT_EQ(layout_in(run(0)), LayoutTag::Composite);
}

TEST_F(Offloaded, ATranscodingEndsWhenItsClientLeaves) {
  session.feed(wire(2, {transcoded("large", LayoutTag::Csr)}));
  session.end_of_input();
  EXPECT_EQ(layout_in(run(0)), LayoutTag::RowMajor);
}

TEST_F(Offloaded, ACancelledOrFailedOrderLeavesNothingBehind) {
  session.feed(wire(2, {transcoded("large", LayoutTag::Csr)}));
  session.feed(wire(3, {transcoded("large", LayoutTag::Csr)}));
  session.feed(wire(2, {ErrorMessage{}}));
  EXPECT_EQ(transcript(run(0)), "");
  const Job thrown = jobs.at(1);
  thrown.done();
  EXPECT_TRUE(transcript(drain()).starts_with("3 ERROR"));
  EXPECT_FALSE(session.is_working());
  EXPECT_EQ(service.memory_in_flight(), 0U);
}

TEST(NetSafety, BroadcastTensorsCannotWedgeAServer) {
  Store store = store_of(matrix(2, 3));
  ASSERT_OK(store.add("endless", broadcast(1 << 20)));
  Tensor zeros = broadcast(1 << 13);
  zeros.buffers[0] = *Buffer::allocate(1);
  ASSERT_OK(store.add("long", zeros));
  ServerOptions options;
  options.threads = 1;
  options.work_limit = 1 << 26;
  Server server = *Server::listen(store, "127.0.0.1:0", options);
  Client client = *Client::connect(server.address());
  EXPECT_EQ(client.get(transcoded("endless", LayoutTag::Csr))->descriptor.layout,
            Layout(Strided{{0, 0}}));
  Client waiting = *Client::connect(server.address());
  std::thread asking([&] { static_cast<void>(waiting.get(transcoded("long", LayoutTag::Csr))); });
  EXPECT_EQ(data_of(*client.get({"t"})), pattern(6));
  server.stop();
  asking.join();
  EXPECT_EQ(server.service().memory_in_flight(), 0U);
}

TEST(NetSafety, TheWorkLimitCanBeAdjusted) {
  for (const std::uint64_t limit : {1000, 10'000}) {
    ServerOptions options;
    options.work_limit = limit;
    const Server server = *Server::listen(store_of(broadcast(100)), "127.0.0.1:0", options);
    const Tensor got = *Client::connect(server.address())->get(transcoded("t", LayoutTag::Csr));
    EXPECT_EQ(layout_tag(got.descriptor.layout),
              limit == 1000 ? LayoutTag::Strided : LayoutTag::Csr);
  }
}

TEST(NetSafety, TheWorkLimitAppliesToAServedFile) {
  const ScratchDirectory scratch;
  ASSERT_OK(save_file(scratch / "f", std::vector<NamedTensor>{{"sums", sums(100)}}));
  Store store;
  ASSERT_OK(store.add_file(scratch / "f"));
  for (const std::uint64_t limit : {1000, 10'000}) {
    ServerOptions options;
    options.work_limit = limit;
    const Server server = *Server::listen(store, "127.0.0.1:0", options);
    EXPECT_EQ(Client::connect(server.address())->get({"sums"}).ok(), limit == 10'000);
  }
}

TEST(NetSafety, AServedFileThatChangesGivesAnErrorAndSparesTheRest) {
  const ScratchDirectory scratch;
  const auto file = [](std::size_t seed) {
    return std::vector<NamedTensor>{{"small", matrix(2, 3, seed)},
                                    {"large", matrix(1100, 1000, seed)}};
  };
  ASSERT_OK(save_file(scratch / "f", file(0)));
  Store store = store_of(matrix(2, 3));
  ASSERT_OK(store.add_file(scratch / "f"));
  const Server server = *Server::listen(store);
  Client client = *Client::connect(server.address());
  EXPECT_TRUE(data_of(*client.get({.key = "large", .flags = kParallelOk})) == pattern(1'100'000));
  EXPECT_EQ(store.find("small")->buffers[0].size(), 6U);
  write_bytes(scratch / "f", *encode_file(file(1)));
  const std::string refusal = outcome(client.get({"small"}));
  EXPECT_NE(refusal.find("has changed"), std::string::npos) << refusal;
  EXPECT_EQ(refusal.find(scratch.path()), std::string::npos);
  const Result<Tensor> large = client.get({"large"});  // The server may still hold its bytes.
  EXPECT_TRUE(!large || data_of(*large) == pattern(1'100'000));
  EXPECT_EQ(data_of(*client.get({"t"})), pattern(6));
}

TEST(NetSafety, NoWriterOrSenderCarriesWhatAViewLeavesOut) {
  Tensor column = matrix(4, 2);
  column.descriptor.shape = {4};
  column.descriptor.layout = Strided{{2}};
  const Tensor explicit_bytes = column;
  column.is_view = true;
  const Bytes own = {0, 2, 4, 6};

  const std::vector<NamedTensor> named = {{"t", column}};
  const Bytes stream = *encode_stream(std::vector{column, explicit_bytes});
  const Bytes file = *encode_file(named);
  EXPECT_EQ(data_of(read_stream(Buffer::borrow(stream))->at(0)), own);
  EXPECT_EQ(data_of(read_stream(Buffer::borrow(stream))->at(1)), pattern(8));
  EXPECT_EQ(data_of(*FileReader::open(Buffer::borrow(file))->read("t")), own);
#ifdef __linux__
  EXPECT_EQ(data_of(*SharedSegment::create(named)->contents().read("t")), own);
#endif
  const Store store = store_of(column);
  const Server server = *Server::listen(store, "127.0.0.1:0", taking_puts());
  Client client = *Client::connect(server.address());
  EXPECT_EQ(data_of(*client.get({"t"})), own);
  ASSERT_OK(client.put("put", column));
  EXPECT_EQ(data_of(*store.find("put")), own);
}

TEST(NetSafety, AForkedChildHasItsOwnConnectionAndLeavesTheServerAlone) {
  const ScratchDirectory scratch;
  Store store = store_of(matrix(2, 3));
  ASSERT_OK(store.add("other", matrix(2, 3, 50)));
  std::optional<Server> server = *Server::listen(store, "unix:" + scratch / "s");
  std::optional<Client> client = *Client::connect(server->address());
  for (const bool uses_it : {true, false}) {
    EXPECT_EQ(in_child([&] {
                const bool right = !uses_it || data_of(*client->get({"other"})) == pattern(6, 50);
                server->stop();
                server.reset();
                client.reset();
                return right;
              }),
              0);
    EXPECT_EQ(data_of(*client->get({"t"})), pattern(6));
    EXPECT_OK(Client::connect(server->address()));
  }
}

TEST(NetSafety, ASocketIsTakenOverOnlyFromADeadServer) {
  const ScratchDirectory scratch;
  const std::string path = scratch / "s";
  in_child([&] {
    const Result<Server> doomed = Server::listen(Store(), "unix:" + path);
    return raise(SIGKILL) == 0;
  });
  ASSERT_TRUE(std::filesystem::is_socket(path));
  Result<Server> first = Server::listen(store_of(matrix(2, 3)), "unix:" + path);
  ASSERT_OK(first);
  EXPECT_EQ(kind(Server::listen(Store(), "unix:" + path)), "Io");
  EXPECT_OK(Client::connect("unix:" + path)->get({"t"}));

  std::filesystem::remove(path);
  write_bytes(path, pattern(3));
  EXPECT_EQ(kind(Server::listen(Store(), "unix:" + path)), "Io");
  first->stop();
  EXPECT_EQ(read_bytes(path), pattern(3));
}

}  // namespace
}  // namespace hurray::test
