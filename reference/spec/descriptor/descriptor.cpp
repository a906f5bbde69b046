#include "hurray/descriptor/descriptor.hpp"

#include <tuple>

namespace hurray {

std::uint32_t Descriptor::flags() const {
  if (const auto* unknown = std::get_if<UnknownLayout>(&layout)) return unknown->flags;
  return (quantization ? kHasQuantization : 0) | (shard ? kHasShard : 0) |
         (extension_type ? kHasExtensionType : 0) | (statistics ? kHasStatistics : 0) |
         (member_role ? kHasCompositeMember : 0);
}

bool operator==(const Descriptor& a, const Descriptor& b) {
  const auto fields = [](const Descriptor& d) {
    return std::tie(d.type, d.shape, d.layout, d.byte_offset, d.buffers, d.quantization, d.shard,
                    d.statistics, d.extension_type, d.member_role, d.version_minor, d.trailing);
  };
  return fields(a) == fields(b);
}

}  // namespace hurray
