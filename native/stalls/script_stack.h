#pragma once

#include <napi.h>

#include <string>
#include <vector>

#include "../host/engine.h"

namespace uvscope {

// The JavaScript stack as an interrupt finds it, innermost frame first. Unlike a sample it has each
// frame's exact place, even in inlined code. It must not outlive its handle scope.
class ScriptStack {
 public:
  struct Frame {
    StackTraces::Frame handle;
    int script, line, column;  // lines and columns count from 1
  };

  ScriptStack(Napi::Env env, void* isolate) : env_(env) {
    constexpr int kMostFrames = 40;
    if (!v8_.found()) return;
    const auto trace = v8_.take(isolate, kMostFrames, StackTraces::kAcrossContexts);
    for (int i = 0, count = trace == nullptr ? 0 : v8_.frameCount(trace); i < count; i++) {
      const StackTraces::Frame frame = v8_.frame(trace, isolate, i);
      const auto [line, column] = v8_.location(frame);
      frames_.push_back({frame, v8_.script(frame), line + 1, column + 1});
    }
  }

  const std::vector<Frame>& frames() const { return frames_; }
  std::string NameOf(const Frame& frame) const { return Text(v8_.name(frame.handle)); }
  std::string UrlOf(const Frame& frame) const { return Text(v8_.url(frame.handle)); }

  // The `data:` URL of the source map that is in the frame's script, or an empty string. A loader
  // that compiles in memory leaves its maps nowhere else. A longer one is a bundle's, and on disk.
  std::string InlineMapOf(const Frame& frame) const {
    constexpr size_t kLongest = 1 << 19;
    const napi_value url = v8_.sourceMapUrl(frame.handle);
    size_t length = 0;
    napi_get_value_string_latin1(env_, url, nullptr, 0, &length);
    std::string text = length <= kLongest ? Text(url) : "";
    return text.rfind("data:", 0) == 0 ? text : "";
  }

 private:
  // `value` may be null, or not a string.
  std::string Text(napi_value value) const {
    size_t length = 0;
    if (napi_get_value_string_utf8(env_, value, nullptr, 0, &length) != napi_ok) return "";
    std::string text(length, '\0');
    napi_get_value_string_utf8(env_, value, text.data(), length + 1, nullptr);
    return text;
  }

  const StackTraces& v8_ = StackTraces::Get();
  const Napi::Env env_;
  std::vector<Frame> frames_;
};

}  // namespace uvscope
