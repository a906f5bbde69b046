// The recorded bytes of a connection, spelled out from interchange.md.
#include "harness.hpp"

namespace hurray::test {
namespace {

std::string message(std::uint32_t type, std::uint32_t stream, const std::string& payload) {
  return le(type, 4) + le(stream, 4) + le(payload.size(), 4) + payload;
}

std::string server_hello() {
  return message(2, 1,
                 le(1, 4) + le(1 << 20, 4) + le(0, 8) + le(1, 2) + le(1, 1) + le(1, 2) + le(0, 1));
}

std::string transfer(std::uint32_t shard_index = 0) {
  return message(4, 1, Wire{{2}, {8}}.bytes() + le(8, 8) + le(shard_index, 4) + le(1, 4)) +
         message(5, 1, le(0, 8) + floats({1, 2})) + message(6, 1, "");
}

TEST_F(Inspect, MessagesAreGuessedFromAHello) {
  const std::string bytes = server_hello() + transfer();
  const Output table = run({"-"}, bytes);
  EXPECT_EQ(table.status, 0) << table.err;
  EXPECT_HAS(table.out, "message[0].message_type = 0x02 (SERVER_HELLO)\n");
  EXPECT_HAS(table.out, "message[1].shape[0] = 2\n");
  EXPECT_HAS(table.out, "(8 bytes)                       message[2].data\n");
  EXPECT_EQ(json_of({"--list", "-"}, bytes)["tensors"][0]["shape"], Json({2}));
  EXPECT_EQ(json_of({"--validate", "-"}, bytes)["kind"], "messages");

  EXPECT_EQ(run({"-"}, transfer()).status, 1);
  EXPECT_EQ(run({"--as", "messages", "-"}, transfer()).status, 0);
}

TEST_F(Inspect, AFaultyMessageHidesNoOther) {
  const std::string unknown = message(0x30, 1, "abc");
  const std::string bytes = server_hello() + unknown + transfer(1) + transfer().substr(0, 20);
  const Json table = json_of({"-"}, bytes);
  std::vector<std::string> clauses;
  for (const Json& error : table["errors"]) clauses.push_back(error["clause"]);
  std::ranges::sort(clauses);
  EXPECT_EQ(clauses,
            (std::vector<std::string>{"net.header", "net.unknown-type", "parallel.shard-fields"}));
  EXPECT_EQ(table["error"]["offset"], server_hello().size());

  std::uint64_t end = 0;
  for (const Json& row : table["fields"]) {
    EXPECT_EQ(row["offset"], end);
    end += row["size"].get<std::uint64_t>();
  }
  EXPECT_EQ(end, bytes.size());
}

}  // namespace
}  // namespace hurray::test
