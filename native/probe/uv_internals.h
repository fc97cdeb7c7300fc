#pragma once

// Everything that uvscope assumes about the private fields of libuv's structures. They are declared
// in uv/unix.h and frozen by libuv 1.x's ABI; only their spelling differs between releases.

#include <poll.h>
#include <uv.h>

#include <cstddef>
#include <cstring>
#include <unordered_set>
#include <vector>

namespace uvscope::internals {

// A node of libuv's circular lists, declared as `void*[2]` up to 1.45 and as a struct since.
struct Link {
  Link* next;
  Link* prev;
};

template <typename Field>
Link Read(const Field& field) {
  static_assert(sizeof(Field) == sizeof(Link));
  Link link;
  std::memcpy(&link, &field, sizeof link);
  return link;
}

template <typename Field>
bool IsLinked(const Field& field) {
  return static_cast<const void*>(Read(field).next) != &field;
}

// Calls `visit` with each structure in a list. `offset` is where their link is.
template <typename Item, typename Field, typename Visit>
void ForEach(const Field& list, size_t offset, Visit visit) {
  for (Link* link = Read(list).next; static_cast<const void*>(link) != &list; link = link->next) {
    visit(reinterpret_cast<Item*>(reinterpret_cast<char*>(link) - offset));
  }
}

// These two visit the active handles. libuv empties the list while it runs their phase.
template <typename Visit>
void ForEachIdle(const uv_loop_t* loop, Visit visit) {
  ForEach<uv_idle_t>(loop->idle_handles, offsetof(uv_idle_t, queue), visit);
}
template <typename Visit>
void ForEachPrepare(const uv_loop_t* loop, Visit visit) {
  ForEach<uv_prepare_t>(loop->prepare_handles, offsetof(uv_prepare_t, queue), visit);
}

inline bool WillGoOn(const uv_loop_t* loop) {
  return (loop->active_handles != 0 || loop->active_reqs.count != 0) && loop->stop_flag == 0;
}
inline bool HasClosingHandles(const uv_loop_t* loop) { return loop->closing_handles != nullptr; }
inline bool HasPending(const uv_loop_t* loop) { return IsLinked(loop->pending_queue); }
inline bool HasIdleHandles(const uv_loop_t* loop) { return IsLinked(loop->idle_handles); }

inline bool IsInPendingQueue(const uv_pipe_t* pipe) {
  return IsLinked(pipe->io_watcher.pending_queue);
}

inline auto& QueueOf(uv_prepare_t* handle) { return handle->loop->prepare_handles; }
inline auto& QueueOf(uv_check_t* handle) { return handle->loop->check_handles; }

// Moves an active handle to the front or the back of its phase. libuv itself starts handles at the
// front and otherwise keeps their order.
template <typename T>
void Reorder(T* handle, bool toFront) {
  Link* node = reinterpret_cast<Link*>(&handle->queue);
  Link* queue = reinterpret_cast<Link*>(&QueueOf(handle));
  if ((toFront ? queue->next : queue->prev) == node) return;
  node->prev->next = node->next;
  node->next->prev = node->prev;
  node->prev = toFront ? queue : queue->prev;
  node->next = node->prev->next;
  node->prev->next = node;
  node->next->prev = node;
}

inline uint64_t DeadlineMs(const uv_timer_t* timer) { return timer->timeout; }

// uv_now, without the call.
inline uint64_t NowMs(const uv_loop_t* loop) { return loop->time; }

// That of the timer which is due first. A timer's place in the heap is the three pointers before
// its deadline, a field whose name differs between releases.
inline uint64_t NextDeadlineMs(const uv_loop_t* loop) {
  const auto* node = static_cast<const char*>(loop->timer_heap.min);
  if (node == nullptr) return UINT64_MAX;
  constexpr size_t kNodeOffset = offsetof(uv_timer_t, timeout) - 3 * sizeof(void*);
  return DeadlineMs(reinterpret_cast<const uv_timer_t*>(node - kNodeOffset));
}

// Starts a timer at a reading of the loop's clock, which may be in the past. Timers run in the
// order of their deadlines, so one at 0 runs before every other.
inline void StartTimerAt(uv_timer_t* timer, uv_timer_cb callback, uint64_t deadlineMs) {
  const uint64_t nowMs = timer->loop->time;
  timer->loop->time = deadlineMs;
  uv_timer_start(timer, callback, 0, uv_timer_get_repeat(timer));
  timer->loop->time = nowMs;
}

inline void MoveTimerTo(uv_timer_t* timer, uint64_t deadlineMs) {
  StartTimerAt(timer, timer->timer_cb, deadlineMs);
}

// Readable from the arrival of a signal that libuv handles until the end of that poll phase.
inline int SignalDescriptor(const uv_loop_t* loop) { return loop->signal_pipefd[0]; }

inline unsigned ActiveRequests(const uv_loop_t* loop) { return loop->active_reqs.count; }

// The function that a timer, idle, prepare, check, async or poll handle calls. Null for other
// types.
void* CallbackOf(const uv_handle_t* handle);
inline void* CallbackOf(const uv_idle_t* idle) { return reinterpret_cast<void*>(idle->idle_cb); }
inline void* CallbackOf(const uv_prepare_t* prepare) {
  return reinterpret_cast<void*>(prepare->prepare_cb);
}

// Adds the connect, write, shutdown and send requests of a handle that have yet to be called back.
void AddRequestsOf(uv_handle_t* handle, std::vector<const uv_req_t*>& requests);

// The pool's part of `request`, if that has been given to the pool by `loop`. Any bytes may be
// asked.
const uv__work* PoolJobIn(const uv_any_req* request, const uv_loop_t* loop);

// A pool thread clears this function when it has run it, as it adds the job to the done ones.
inline bool IsQueuedOrRunning(const uv__work* job) { return job->work != nullptr; }

// The jobs that the pool has run and that the loop has yet to call back. It holds their lock.
class DoneJobs {
 public:
  explicit DoneJobs(uv_loop_t* loop);
  ~DoneJobs() { uv_mutex_unlock(&loop_->wq_mutex); }
  bool Has(uintptr_t job) const { return jobs_.count(job) != 0; }

 private:
  uv_loop_t* const loop_;
  std::unordered_set<uintptr_t> jobs_;
};

// How many threads the pool would have if it started now. Its first job starts it.
unsigned PoolSizeInEnvironment();

using JobFunction = void (*)(uv__work*);

// Gives a job another function, and returns the one that it had. If it has been run, that is null,
// and it is left alone.
JobFunction ExchangeFunction(uv__work* job, JobFunction function);

// From the thread that is running the job, which keeps its loop from being closed.
inline void WakeLoopOf(uv__work* job) { uv_async_send(&job->loop->wq_async); }

inline uv_async_cb& CallbackField(uv_async_t* handle) { return handle->async_cb; }
inline uv_signal_cb& CallbackField(uv_signal_t* handle) { return handle->signal_cb; }

// Has libuv call a handle in its next poll, as if the event that it was called for came again.
inline void CallAgain(uv_async_t* handle) { uv_async_send(handle); }
void CallAgain(uv_signal_t* handle);

// Takes a child off the list that libuv goes through on SIGCHLD. Returns what `WaitAgain` needs.
uv_signal_cb StopWaiting(uv_process_t* child);
void WaitAgain(uv_process_t* child, uv_signal_cb onChildSignal);

// What watches a handle's descriptor. Null if there is none, or no handle.
uv__io_t* WatcherOf(uv_handle_t* handle);
// The one that all of a loop's `uv_fs_event_t` share, if they do.
uv__io_t* SharedWatcher(uv_loop_t* loop);

// uv_backend_timeout, which says 0 while any watcher is unregistered, as if none were.
inline int SleepMs(uv_loop_t* loop) {
  if (!IsLinked(loop->watcher_queue)) return uv_backend_timeout(loop);
  const Link queue = Read(loop->watcher_queue);
  Link* head = reinterpret_cast<Link*>(&loop->watcher_queue);
  const Link empty{head, head};
  std::memcpy(head, &empty, sizeof empty);
  const int timeoutMs = uv_backend_timeout(loop);
  std::memcpy(head, &queue, sizeof queue);
  return timeoutMs;
}
std::vector<pollfd> UnregisteredWatchers(const uv_loop_t* loop);

inline unsigned WantedEvents(const uv__io_t* watcher) { return watcher->pevents; }
// Says that the kernel has been given `events`, and keeps the next poll from giving it others.
void NoteRegistered(uv__io_t* watcher, unsigned events);
// Has the next poll give the kernel all the events that are wanted.
void Register(uv_loop_t* loop, uv__io_t* watcher);

// Has a signal blocked while the loop sleeps. libuv cannot undo that, but ClearFlags() can, when
// it is given the result.
inline unsigned long BlockWhileAsleep(uv_loop_t* loop, int signal) {
  const unsigned long before = loop->flags;
  uv_loop_configure(loop, UV_LOOP_BLOCK_SIGNAL, signal);
  return loop->flags & ~before;
}
inline void ClearFlags(uv_loop_t* loop, unsigned long flags) { loop->flags &= ~flags; }

std::vector<uv_handle_t*> HandlesOf(uv_loop_t* loop);

// uv_loop_init, less the descriptor that older releases leak when they fail part of the way.
int InitLoop(uv_loop_t* loop);

}  // namespace uvscope::internals
