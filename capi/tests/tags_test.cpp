// hurray_ext_tags.h against the library's tables, so that neither gains a row without the other.
#include <gtest/gtest.h>

#include <map>
#include <sstream>

#include "hurray/descriptor/descriptor.hpp"
#include "support/support.hpp"

namespace hurray {
namespace {

TEST(Tags, EachConstantHasTheLibrarysValue) {
  std::map<std::string, int> expected;
  const auto add = [&](const char* group, const std::string& label, auto tag) {
    std::string macro = cat("HURRAY_EXT_", group, "_", label);
    for (char& c : macro) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
    expected[macro] = tag_byte(tag);
  };
  const auto add_range = [&]<typename Tag>(const char* group, Tag first, Tag last) {
    for (auto tag = tag_byte(first); tag <= tag_byte(last); ++tag) add(group, name(Tag{tag}), tag);
  };
  for (const ElementTypeInfo& type : kElementTypes) add("TYPE", name(type.type), type.type);
#define HURRAY_LAYOUT(type, label, tag, addressing) add("LAYOUT", label, tag);
#include "hurray/layout/layouts.def"
#define HURRAY_SCHEME(type, label, tag) add("SCHEME", label, tag);
#include "hurray/quant/schemes.def"
  add_range("DEVICE", Device::Cpu, Device::OpenCl);
  add_range("SYNC", SyncMode::ProducerSynced, SyncMode::ConsumerStream);
  add_range("MEMORY", MemoryClass::Standard, MemoryClass::Peer);
  add_range("RULE", CompositionRule::Partition, CompositionRule::Group);
  add("COMBINE", "none", CombineOp::None);
  add_range("COMBINE", CombineOp::Replace, CombineOp::Add);
  add_range("ROLE", MemberRole::Correction, MemberRole::Base);

  const Bytes header = test::read_bytes(test::source_path("capi/include/hurray_ext_tags.h"));
  std::istringstream lines(std::string(header.begin(), header.end()));
  std::map<std::string, int> defined;
  for (std::string line; std::getline(lines, line);) {
    std::string directive;
    std::string macro;
    int value = 0;
    if (std::istringstream(line) >> directive >> macro >> std::hex >> value &&
        directive == "#define") {
      defined[macro] = value;
    }
  }
  EXPECT_EQ(defined, expected);
}

}  // namespace
}  // namespace hurray
