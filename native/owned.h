#pragma once

#include <uv.h>

namespace uvscope {

template <typename T>
uv_handle_t* AsHandle(T* handle) {
  return reinterpret_cast<uv_handle_t*>(handle);
}

// A libuv handle with an owner. libuv uses a handle's memory until its close callback, so the
// memory outlives the owner and is freed there: the handle's loop must run once more.
template <typename T>
class Owned {
 public:
  template <typename... Args>
  Owned(void* owner, int (*init)(uv_loop_t*, T*, Args...), uv_loop_t* loop, Args... args)
      : handle_(new T()), status_(init(loop, handle_, args...)) {
    handle_->data = owner;
  }
  ~Owned() {
    if (status_ != 0) {
      delete handle_;
      return;
    }
    uv_close(AsHandle(handle_), [](uv_handle_t* closed) { delete reinterpret_cast<T*>(closed); });
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  T* get() const { return handle_; }
  // What libuv's init function returned. Only handles with a descriptor can fail.
  int status() const { return status_; }

 private:
  T* handle_;
  int status_;
};

// An owned handle that never keeps its loop alive.
template <typename T>
class Marker : public Owned<T> {
 public:
  template <typename... Args>
  explicit Marker(Args... args) : Owned<T>(args...) {
    if (this->status() == 0) uv_unref(AsHandle(this->get()));
  }
};

// Adapts a method to a libuv callback on a handle whose `data` is the method's object.
template <typename Class, void (Class::*Method)(), typename T>
void CallOwner(T* handle) {
  (static_cast<Class*>(handle->data)->*Method)();
}

}  // namespace uvscope
