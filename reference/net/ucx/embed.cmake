# cmake -DPROGRAM=<file, or nothing> -DSOURCE=<file> -P embed.cmake writes worker_program().
set(digits "")
if(PROGRAM)
  file(READ ${PROGRAM} digits HEX)
endif()
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${SOURCE} "#include <string_view>
namespace hurray::net::ucx {
std::string_view worker_program() {
  static const unsigned char bytes[] = {${bytes}0};
  return {reinterpret_cast<const char*>(bytes), sizeof bytes - 1};
}
}
")
