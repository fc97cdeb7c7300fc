#pragma once

#include <napi.h>

#include <vector>

#include "bind.h"
#include "state.h"

namespace uvscope {

// These two are subjects of a Binding.
struct OnState {
  static constexpr size_t kArgs = 0;
  OnState(void* data, uint32_t) : state(static_cast<State*>(data)) {}
  explicit operator bool() const { return true; }
  operator State&() const { return *state; }
  State* state;
};

// Every call on a loop first carries out the orders that were queued before it.
struct OnLoop {
  static constexpr size_t kArgs = 1;
  OnLoop(void* data, uint32_t id) : loop(static_cast<State*>(data)->Find<Loop>(id)) {
    if (loop != nullptr) loop->orders().CarryOut();
  }
  ~OnLoop() {
    if (loop != nullptr) loop->Changed();
  }
  explicit operator bool() const { return loop != nullptr; }
  operator Loop&() const { return *loop; }
  operator Probe&() const { return loop->probe(); }
  Loop* loop;
};

// The addon's functions.
class Exports {
 public:
  // A file that defines one of these has its functions added, with no mention of it anywhere else.
  struct Part {
    explicit Part(void (*add)(Exports&)) { Parts().push_back(add); }
  };

  Exports(Napi::Object object, State& state) : object_(object), state_(state) {
    for (const auto add : Parts()) add(*this);
  }

  template <typename Subject, auto Function>
  void Add(const char* name) {
    napi_value function = nullptr;
    napi_create_function(object_.Env(), name, NAPI_AUTO_LENGTH, Binding<Subject, Function>::Call,
                         &state_, &function);
    napi_set_named_property(object_.Env(), object_, name, function);
  }

 private:
  static std::vector<void (*)(Exports&)>& Parts() {
    static auto& parts = *new std::vector<void (*)(Exports&)>();
    return parts;
  }

  Napi::Object object_;
  State& state_;
};

}  // namespace uvscope
