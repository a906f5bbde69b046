// hurray-host, spoken to as the runner would.

#include <gtest/gtest.h>

#include "shell.hpp"

namespace hurray::test {
namespace {

constexpr const char* kAdapter = "--adapter odd_adapter.so";  // No slash: it is that very file.
constexpr const char* kHello = "hello\nprotocol=1\n\n";

std::string ask(const std::string& arguments, const std::string& requests,
                const std::string& fault = "") {
  return output_of("exec 2>/dev/null; printf %s '" + requests + "' | HURRAY_FAULT=" + fault +
                   " '" HURRAY_HOST "' " + arguments);
}

#define EXPECT_STARTS_WITH(text, start) EXPECT_EQ((text).substr(0, sizeof(start) - 1), start)

TEST(Host, GreetsForAnAdapter) {
  const std::string greeting = "features=\nname=odd\nprotocol=1\nversion=2\naccept\n";
  EXPECT_EQ(ask(kAdapter, kHello), greeting);
  EXPECT_EQ(ask(kAdapter, kHello, "large"), greeting);
  EXPECT_EQ(ask(kAdapter, "hello\nprotocol=2\n\n"),
            "unsupported this host speaks protocol 1, not 2\n");
}

TEST(Host, CarriesValuesBothWays) {
  EXPECT_EQ(ask(kAdapter, "echo\nbytes=00fF\n\n"), "bytes=00ff\nfound=1\naccept\n");
  EXPECT_EQ(ask(kAdapter, "echo\r\nbytes=\r\n\r\n"), "bytes=\nfound=1\naccept\n");
  for (const char* request : {"echo\n\n", "echo\nbytes=0\n\n", "echo\nbytes=0g\n\n"}) {
    EXPECT_EQ(ask(kAdapter, request), "bytes=\nfound=0\naccept\n");
  }
  EXPECT_EQ(ask(kAdapter, "integers\nin[0]=18446744073709551615\nin[1]=-4\n\n"),
            "list=18446744073709551615 -4 0.10000000000000001\naccept\n");
}

TEST(Host, KeepsTheProtocolFromATesteeThatPrintsAndReads) {
  // More requests than stdio buffers, so that a testee that could read them would find some.
  const std::string filler = "next\nx=" + std::string(20000, 'x') + "\n\n";
  EXPECT_EQ(ask(kAdapter, "chatter\n\n" + filler), "read=-1\naccept\nreject no next\n");
}

TEST(Host, EndsInputAtAGuardPage) {
  for (const std::size_t size : {0U, 1U, 61U, 4096U}) {
    const std::string request = "overread\nbytes=" + std::string(2 * size, '0') + "\n\n";
    EXPECT_EQ(ask(kAdapter, "first\n\n" + request), "reject no first\n") << size;
  }
}

TEST(Host, CallsAMisuseOfTheAbiACrash) {
  EXPECT_STARTS_WITH(ask(kAdapter, "two-lines\n\n"), "crash the adapter put a value for rank");
  EXPECT_STARTS_WITH(ask(kAdapter, "bad-name\n\n"), "crash the adapter put a name");
  EXPECT_STARTS_WITH(ask(kAdapter, "bad-answer\n\n"), "crash the adapter returned 42");
}

TEST(Host, SaysWhyATesteeDoesNotLoad) {
  // The system has a libc.so.6, and this directory has not.
  EXPECT_STARTS_WITH(ask("--adapter libc.so.6", kHello), "unsupported cannot load libc.so.6: ");
  EXPECT_EQ(ask("--adapter bare_library.so", kHello),
            "unsupported bare_library.so exports the standard C ABI, not hurray_adapter: use "
            "--library\n");
  EXPECT_EQ(ask("--library odd_adapter.so", kHello),
            "unsupported odd_adapter.so does not export hurray_c_abi_version, but it is an "
            "adapter: use --adapter\n");
  EXPECT_EQ(
      ask(kAdapter, kHello, "version"),
      "unsupported odd_adapter.so has adapter ABI version 2, and this suite speaks version 1\n");
  EXPECT_STARTS_WITH(ask(kAdapter, kHello, "small"),
                     "unsupported odd_adapter.so gives a struct_size of 8");
  EXPECT_EQ(ask(kAdapter, kHello, "no-answer"),
            "unsupported odd_adapter.so has no answer function\n");
  EXPECT_EQ(ask(kAdapter, kHello, "null"),
            "unsupported odd_adapter.so: hurray_adapter returned null\n");
}

TEST(Host, SkipsWhatALibraryLacks) {
  const std::string bare = "--library bare_library.so";
  EXPECT_EQ(ask(bare, kHello),
            "abi=c\nfeatures=c_abi\nname=bare_library.so\nprotocol=1\nversion=C ABI "
            "4\nvisible=\naccept\n");
  EXPECT_EQ(ask(bare, "decode\nbytes=00\n\n"),
            "unsupported the library lacks hurray_descriptor_decode\n");
  EXPECT_EQ(ask(bare, "encode\n\n"), "unsupported the standard C ABI has no encode\n");
  EXPECT_STARTS_WITH(ask(bare, "c_abi\ncheck=buffer\n\n"),
                     "unsupported the library lacks hurray_buffer_sync_mode");
}

TEST(Host, RefusesAMalformedCheck) {
  const auto check = [](const std::string& values) {
    return ask("--library faulty_library.so", "c_abi\n" + values + "\n\n");
  };
  EXPECT_EQ(check("count=1"), "unsupported the request lacks check\n");
  EXPECT_EQ(check("check=x"), "unsupported this host has no check named x\n");
  EXPECT_EQ(check("check=list\ncount=-1"), "unsupported count is not an unsigned integer\n");
  EXPECT_EQ(check("check=buffer\ndevice_tag=256"), "unsupported device_tag is above 255\n");
}

}  // namespace
}  // namespace hurray::test
