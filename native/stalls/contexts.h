#pragma once

#include <napi.h>

#include <deque>
#include <memory>
#include <vector>

#include "../host/engine.h"

namespace uvscope {

// The async contexts that a long visit was seen to run in. It is for the loop's thread only.
class Contexts {
 public:
  using Held = std::shared_ptr<std::remove_pointer_t<napi_ref>>;
  struct Seen {
    Held context;  // null if the code ran in none
    uint64_t ns;
  };

  explicit Contexts(Napi::Env env) : env_(env) {}

  // Notes that `context` was the running code's from `fromNs` until `toNs`.
  void Note(napi_value context, uint64_t fromNs, uint64_t toNs) {
    if (!runs_.empty() && runs_.back().toNs >= fromNs && Holds(runs_.back().context, context)) {
      runs_.back().toNs = toNs;
    } else {
      runs_.push_back({Hold(context), fromNs, toNs});
    }
  }

  void DropUntil(uint64_t timeNs) {
    while (!runs_.empty() && runs_.front().toNs <= timeNs) runs_.pop_front();
  }

  std::vector<Seen> Within(uint64_t fromNs, uint64_t toNs) const {
    std::vector<Seen> seen;
    for (const Run& run : runs_) {
      if (run.toNs <= fromNs || run.fromNs >= toNs) continue;
      seen.push_back({run.context, std::min(run.toNs, toNs) - std::max(run.fromNs, fromNs)});
    }
    return seen;
  }

  static napi_value ValueOf(napi_env env, const Held& held) {
    napi_value value = nullptr;
    held ? napi_get_reference_value(env, held.get(), &value) : napi_get_undefined(env, &value);
    return value;
  }

 private:
  struct Run {
    Held context;
    uint64_t fromNs, toNs;
  };

  Held Hold(napi_value context) const {
    napi_ref reference = nullptr;
    if (napi_create_reference(env_, context, 1, &reference) != napi_ok) return nullptr;
    return Held(reference, [env = env_](napi_ref each) { napi_delete_reference(env, each); });
  }

  bool Holds(const Held& held, napi_value context) const {
    return AsyncContexts::WordOf(ValueOf(env_, held)) == AsyncContexts::WordOf(context);
  }

  const Napi::Env env_;
  std::deque<Run> runs_;
};

}  // namespace uvscope
