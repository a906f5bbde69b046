#include "hurray/core/result.hpp"

#include <cstdio>
#include <cstdlib>

namespace hurray {

void abort_on_unchecked(const Error& error) {
  std::fputs(cat("hurray: unchecked error: ", error.to_string(), "\n").c_str(), stderr);
  std::abort();
}

void Status::throw_no_error() { throw std::bad_optional_access(); }

}  // namespace hurray
