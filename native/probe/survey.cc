#include "survey.h"

#include <sys/socket.h>
#include <unistd.h>

#include <deque>
#include <mutex>
#include <optional>

#include "../owned.h"
#include "uv_internals.h"

namespace uvscope {
namespace {

// One pass of a scratch loop. Streams and datagram sockets both take part, because a compiler may
// give each its own call in uv_run; they talk only to their own socket pairs.
class ScratchRun {
 public:
  ScratchRun(Survey& survey, uv_loop_t* loop) : survey_(survey), loop_(loop) { loop->data = this; }

  int Run(uv_run_mode mode) {
    const int status = Open();
    if (status == 0) {
      mode_ = mode;
      StartTimer();
      Write(Phase::kPending);
      uv_run(loop_, mode);
    }
    recording_ = false;
    uv_walk(
        loop_, [](uv_handle_t* handle, void*) { Close(handle); }, nullptr);
    uv_run(loop_, UV_RUN_DEFAULT);
    for (const int peer : peers_) close(peer);
    return status;
  }

  bool consistent() const { return consistent_; }

 private:
  static constexpr int kPendingRounds = 8;  // how many follow poll

  template <typename T>
  static ScratchRun& Of(T* handle) {
    return *static_cast<ScratchRun*>(handle->loop->data);
  }

  static void Close(uv_handle_t* handle) {
    if (!uv_is_closing(handle)) uv_close(handle, [](uv_handle_t* h) { Of(h).Note(Phase::kClose); });
  }

  int Open() {
    uv_timer_init(loop_, &timer_);
    uv_idle_init(loop_, &idle_);
    uv_idle_start(&idle_, [](uv_idle_t* h) { Of(h).Note(Phase::kIdle); });
    uv_prepare_init(loop_, &prepare_);
    uv_prepare_start(&prepare_, [](uv_prepare_t* h) { Of(h).OnPrepare(); });
    uv_check_init(loop_, &check_);
    uv_check_start(&check_, [](uv_check_t* h) { Of(h).OnCheck(); });
    uv_pipe_init(loop_, &pipe_, 0);
    uv_udp_init(loop_, &udp_);
    int status = uv_async_init(loop_, &async_, [](uv_async_t* h) { Of(h).OnPoll(); });
    if (status == 0) status = Pair(SOCK_STREAM, &pipe_, uv_pipe_open);
    if (status == 0) status = Pair(SOCK_DGRAM, &udp_, uv_udp_open);
    return status;
  }

  template <typename T>
  int Pair(int type, T* handle, int (*open)(T*, int)) {
    uv_os_sock_t ends[2];
    const int status = uv_socketpair(type, 0, ends, 0, 0);
    if (status != 0) return status;
    peers_.push_back(ends[1]);
    // A system that refuses this kind of socket only leaves its call sites unlearnt.
    if (open(handle, ends[0]) != 0) close(ends[0]);
    return 0;
  }

  void StartTimer() {
    uv_timer_start(
        &timer_, [](uv_timer_t* h) { Of(h).Note(Phase::kTimers); }, 0, 0);
  }

  // Both writes finish at once, so libuv defers their callbacks: to pending, or to close if the
  // handles are closed first.
  void Write(Phase expected) {
    expected_ = expected;
    char byte = 0;
    const uv_buf_t buffer = uv_buf_init(&byte, 1);
    uv_write(&writes_.emplace_back(), reinterpret_cast<uv_stream_t*>(&pipe_), &buffer, 1,
             [](uv_write_t* request, int) { Of(request->handle).OnWritten(); });
    if (sends_.size() > sent_) return;  // a second would wait for poll
    const int status =
        uv_udp_send(&sends_.emplace_back(), &udp_, &buffer, 1, nullptr,
                    [](uv_udp_send_t* request, int) { Of(request->handle).OnSent(); });
    if (status != 0) sent_++;
  }

  void OnWritten() {
    Note(expected_);
    if (polled_ && expected_ == Phase::kPending && ++rounds_ < kPendingRounds) Write(expected_);
  }

  void OnSent() {
    sent_++;
    Note(expected_);
  }

  void OnPrepare() {
    Note(Phase::kPrepare);
    polled_ = true;
    uv_async_send(&async_);
  }

  void OnPoll() {
    Note(Phase::kPoll);
    Write(Phase::kPending);
  }

  void OnCheck() {
    Note(Phase::kCheck);
    Write(Phase::kClose);
    Close(AsHandle(&pipe_));
    Close(AsHandle(&udp_));
    StartTimer();
    uv_stop(loop_);
  }

  void Note(Phase phase) {
    if (!recording_) return;
    if (phase == Phase::kTimers && !polled_ && mode_ == UV_RUN_NOWAIT)
      survey_.timersOpenPass = true;
    const std::optional<RunFrame> frame = RunFrame::Unwind();
    if (!frame) {
      consistent_ = false;
      return;
    }
    survey_.runFrameBytes = frame->bytes();
    const uintptr_t address = frame->Site(__builtin_frame_address(0));
    auto* site = const_cast<Survey::Site*>(survey_.Find(address));
    if (site == nullptr) {
      site = &survey_.sites.emplace_back(
          Survey::Site{address, frame->calleeBytes(), phase, false, false});
    }
    (polled_ ? site->late : site->early) = true;
    if (site->phase != phase) consistent_ = false;
  }

  Survey& survey_;
  uv_loop_t* const loop_;
  uv_run_mode mode_ = UV_RUN_DEFAULT;
  uv_timer_t timer_{};
  uv_idle_t idle_{};
  uv_prepare_t prepare_{};
  uv_check_t check_{};
  uv_async_t async_{};
  uv_pipe_t pipe_{};
  uv_udp_t udp_{};
  std::deque<uv_write_t> writes_;
  std::deque<uv_udp_send_t> sends_;
  std::vector<int> peers_;
  Phase expected_ = Phase::kPending;
  size_t sent_ = 0;
  int rounds_ = 0;
  bool polled_ = false;
  bool recording_ = true;
  bool consistent_ = true;
};

int Take(Survey& survey) {
  uv_loop_t loop{};
  int status = internals::InitLoop(&loop);
  if (status != 0) return status;
  bool consistent = true;
  for (const uv_run_mode mode : {UV_RUN_DEFAULT, UV_RUN_ONCE, UV_RUN_NOWAIT}) {
    ScratchRun run(survey, &loop);
    if (status == 0) status = run.Run(mode);
    consistent = consistent && run.consistent();
  }
  uv_loop_close(&loop);
  unsigned phasesSeen = 0;
  for (const Survey::Site& site : survey.sites) phasesSeen |= 1u << Index(site.phase);
  if (!consistent || phasesSeen != (1u << Index(Phase::kMain)) - 1) survey.sites.clear();
  return status;
}

}  // namespace

int Survey::Get(const Survey** result) {
  // Never destroyed: workers may still be reading it while the process exits.
  static const Survey* taken = nullptr;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (taken == nullptr) {
    Survey survey;
    if (const int status = Take(survey)) return status;
    taken = new Survey(std::move(survey));
  }
  *result = taken;
  return 0;
}

}  // namespace uvscope
