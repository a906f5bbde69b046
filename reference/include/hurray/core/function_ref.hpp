// A borrowed callable, for visitors that are called only while the function that takes them runs.
#pragma once

#include <type_traits>
#include <utility>

namespace hurray {

/// Only the specialization for a function type is defined.
template <typename Signature>
class FunctionRef;

/// Like std::function, but it never allocates and does not own the callable. Do not store one.
template <typename R, typename... Args>
class FunctionRef<R(Args...)> {
 public:
  /// `callable` must outlive this object, as a lambda written in an argument does.
  template <typename F>
    requires(!std::is_same_v<F, FunctionRef> && std::is_invocable_r_v<R, const F&, Args...>)
  FunctionRef(const F& callable)
      : callable_(static_cast<const void*>(&callable)),
        call_([](const void* erased, Args... args) -> R {
          return (*static_cast<const F*>(erased))(std::forward<Args>(args)...);
        }) {}

  /// Whatever the callable throws passes through.
  R operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  R (*call_)(const void*, Args...);
};

}  // namespace hurray
