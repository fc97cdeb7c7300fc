#pragma once

#include <node_api.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <optional>

namespace uvscope {

// Calls one JavaScript function from libuv callbacks.
//
// It uses plain Node-API, which returns a status while a worker is being terminated, where
// node-addon-api's wrappers abort.
class Caller {
 public:
  // With `drains`, ticks and promise jobs run after each call; that needs an empty JavaScript
  // stack.
  Caller(napi_env env, napi_value function, bool drains)
      : env_(env), function_(function), drains_(drains) {
    napi_open_handle_scope(env_, &scope_);
  }
  ~Caller() { napi_close_handle_scope(env_, scope_); }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  // Returns the function's result, or null if it threw to a JavaScript caller or JavaScript can no
  // longer run.
  template <typename... Args>
  napi_value operator()(Args... args) {
    // A scope for each call would cost a fifth of the call, so calls share one for a while.
    if (++calls_ % 128 == 0) RenewScope();
    const std::array<napi_value, sizeof...(args)> argv = {ToValue(args)...};
    napi_value result = nullptr;
    const napi_status status =
        drains_ ? napi_make_callback(env_, nullptr, function_, function_, argv.size(), argv.data(),
                                     &result)
                : napi_call_function(env_, function_, function_, argv.size(), argv.data(), &result);
    if (status == napi_ok) return result;
    return drains_ ? ReportUncaught() : nullptr;
  }

  std::optional<bool> ToBool(napi_value value) const {
    bool result = false;
    if (napi_get_value_bool(env_, value, &result) != napi_ok) return std::nullopt;
    return result;
  }

  // An argument that arrives as a Buffer, or as `undefined` if there is no memory for one. The
  // Buffer may take the memory over.
  using Memory = std::unique_ptr<char, decltype(&std::free)>;
  struct Bytes {
    Memory* data;
    size_t size;
  };

 private:
  // Node-API catches what a tick throws, and there is no JavaScript caller to give it to. It is an
  // uncaught exception, as it would be after any other callback.
  napi_value ReportUncaught() const {
    bool thrown = false;
    napi_value error = nullptr;
    napi_value result = nullptr;
    if (napi_is_exception_pending(env_, &thrown) == napi_ok && thrown &&
        napi_get_and_clear_last_exception(env_, &error) == napi_ok &&
        napi_fatal_exception(env_, error) == napi_ok) {
      napi_get_undefined(env_, &result);
    }
    return result;
  }
  void RenewScope() {
    napi_close_handle_scope(env_, scope_);
    napi_open_handle_scope(env_, &scope_);
  }
  napi_value ToValue(int32_t number) const {
    napi_value value = nullptr;
    napi_create_int32(env_, number, &value);
    return value;
  }
  napi_value ToValue(double number) const {
    napi_value value = nullptr;
    napi_create_double(env_, number, &value);
    return value;
  }
  napi_value ToValue(Bytes bytes) {
    calls_ = -1;  // the next call then renews the scope, and so lets go of the Buffer
    napi_value value = nullptr;
    // Copying a small one is cheaper than a finalizer.
    const auto release = [](napi_env, void* data, void*) { std::free(data); };
    const napi_status status =
        bytes.size < 65536
            ? napi_create_buffer_copy(env_, bytes.size, bytes.data->get(), nullptr, &value)
            : napi_create_external_buffer(env_, bytes.size, bytes.data->release(), release, nullptr,
                                          &value);
    if (status != napi_ok) {
      napi_get_and_clear_last_exception(env_, &value);
      napi_get_undefined(env_, &value);
    }
    return value;
  }

  const napi_env env_;
  const napi_value function_;
  const bool drains_;
  napi_handle_scope scope_ = nullptr;
  unsigned calls_ = 0;
};

}  // namespace uvscope
