// At exit, Python before 3.14 ends a daemon thread by unwinding it. With libc++, which the released
// wheel holds, pybind11 cannot let that pass, and the process would abort. So the thread waits for
// the exit instead, as later Pythons have it do.
#include <Python.h>

#include <exception>

#if defined(_LIBCPP_VERSION) && defined(__GLIBC__)

#include <unistd.h>

namespace {

const std::terminate_handler kEarlierHandler = std::set_terminate([] {
  while (Py_IsInitialized() == 0) pause();
  kEarlierHandler();
});

}  // namespace

#endif
