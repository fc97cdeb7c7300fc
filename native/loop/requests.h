#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

namespace uvscope {

// A request of a private loop. Each kind is a file in requests/. It ends with one dispatch of its
// number and a libuv status, unless the loop is closed first.
class Request {
 public:
  virtual ~Request() = default;
  // Makes it end soon. The loop must then run until it has.
  virtual void Cancel() = 0;

  int32_t id = 0;
};

// The requests that libuv has yet to finish with.
class Requests {
 public:
  template <typename Kind>
  Kind& Add(uint32_t id) {
    const auto request = std::make_shared<Kind>();
    request->id = static_cast<int32_t>(id);
    byId_[request->id] = request.get();
    open_.emplace(request.get(), request);
    return *request;
  }

  // The request lives for as long as the result does.
  template <typename Kind>
  std::shared_ptr<Kind> Remove(Kind& request) {
    // JavaScript may have given the number to another since it was called back.
    const auto numbered = byId_.find(request.id);
    if (numbered != byId_.end() && numbered->second == &request) byId_.erase(numbered);
    return std::static_pointer_cast<Kind>(open_.extract(&request).mapped());
  }

  void Cancel(uint32_t id) {
    if (const auto found = byId_.find(static_cast<int32_t>(id)); found != byId_.end())
      found->second->Cancel();
  }
  void CancelAll() {
    for (const auto& entry : open_) entry.first->Cancel();
  }

 private:
  std::unordered_map<Request*, std::shared_ptr<Request>> open_;
  std::unordered_map<int32_t, Request*> byId_;
};

}  // namespace uvscope
