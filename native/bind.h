#pragma once

// Turns C++ functions into JavaScript ones. lib/ is the only caller and has checked the arguments.
// Nothing here throws, because node-addon-api aborts if it has to while a worker is terminated.

#include <napi.h>

#include <array>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>

namespace uvscope {

template <typename T>
T FromValue(napi_env env, napi_value value) {
  if constexpr (std::is_base_of_v<Napi::Value, T>) {
    return T(env, value);
  } else {
    T result{};
    if constexpr (std::is_same_v<T, uint32_t>) {
      napi_get_value_uint32(env, value, &result);
    } else if constexpr (std::is_same_v<T, double>) {
      napi_get_value_double(env, value, &result);
    } else if constexpr (std::is_same_v<T, bool>) {
      napi_get_value_bool(env, value, &result);
    } else {
      result = Napi::String(env, value).Utf8Value();
    }
    return result;
  }
}

template <typename T>
napi_value ToValue(napi_env env, T result) {
  napi_value value = nullptr;
  if constexpr (std::is_same_v<T, napi_value>) {
    value = result;
  } else if constexpr (std::is_same_v<T, bool>) {
    napi_get_boolean(env, result, &value);
  } else if constexpr (std::is_same_v<T, int>) {
    napi_create_int32(env, result, &value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    napi_create_string_utf8(env, result.data(), result.size(), &value);
  } else {
    napi_create_double(env, static_cast<double>(result), &value);
  }
  return value;
}

// Binds a method, or a function whose first parameter is a reference. `Subject` supplies that
// object from the addon's state and its first `Subject::kArgs` arguments; it is false if there is
// no such object, and it lives until the call is over.
template <typename Subject, auto Function>
class Binding {
 public:
  static napi_value Call(napi_env env, napi_callback_info info) {
    return Deduce(env, info, Function);
  }

 private:
  template <typename Result, typename Self, typename... Args>
  static napi_value Deduce(napi_env env, napi_callback_info info, Result (*)(Self&, Args...)) {
    return Apply<Result, Self, Args...>(env, info, std::index_sequence_for<Args...>());
  }
  template <typename Result, typename Self, typename... Args>
  static napi_value Deduce(napi_env env, napi_callback_info info, Result (Self::*)(Args...)) {
    return Apply<Result, Self, Args...>(env, info, std::index_sequence_for<Args...>());
  }

  template <typename Result, typename Self, typename... Args, size_t... I>
  static napi_value Apply(napi_env env, napi_callback_info info, std::index_sequence<I...>) {
    constexpr size_t kFirst = Subject::kArgs;
    std::array<napi_value, kFirst + sizeof...(Args) + 1> argv;
    size_t count = kFirst + sizeof...(Args);
    void* state = nullptr;
    napi_get_cb_info(env, info, &count, argv.data(), nullptr, &state);
    const Subject subject(state, kFirst == 0 ? 0 : FromValue<uint32_t>(env, argv[0]));
    if (!subject) return nullptr;
    Self& self = subject;
    if constexpr (std::is_void_v<Result>) {
      std::invoke(Function, self, FromValue<Args>(env, argv[kFirst + I])...);
      return nullptr;
    } else {
      return ToValue(env, std::invoke(Function, self, FromValue<Args>(env, argv[kFirst + I])...));
    }
  }
};

}  // namespace uvscope
