#include "threads.hpp"

#if !defined(_WIN32)
#include <pthread.h>
#endif

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "tally.hpp"

namespace kinlearn {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(100);

// Tallies the time from when a second thread starts on tasks until only one is left.
void count_working(int change) {
  static std::atomic<int> working = 0;
  static std::atomic<Clock::time_point> since;
  const int before = working.fetch_add(change);
  if (before == 1 && change > 0) since = Clock::now();
  if (before == 2 && change < 0) {
    tally.shared_nanoseconds += std::chrono::nanoseconds(Clock::now() - since.load()).count();
  }
}

class Job;
thread_local Job* running_job = nullptr;

class Job {
 public:
  Job(Index count, const std::function<void(Index)>& task) : count_(count), task_(task) {}

  // Takes tasks until none is left, or until one fails on any thread.
  void work() noexcept {
    Job* const outer = std::exchange(running_job, this);
    if (!outer) count_working(+1);
    try {
      for (Index i = next_++; i < count_; i = next_++) {
        checkpoint();
        task_(i);
      }
    } catch (...) {
      fail();
    }
    if (!outer) count_working(-1);
    running_job = outer;
  }

  void checkpoint() {
    if (failed_.load(std::memory_order_relaxed)) throw Abandoned{};
    if (std::this_thread::get_id() != caller_ || Clock::now() < next_poll_) return;
    raise_if_interrupted();
    next_poll_ = Clock::now() + kPollInterval;
  }

  // For the caller, while it waits for the other threads.
  void poll() noexcept {
    try {
      checkpoint();
    } catch (...) {
      fail();
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct Abandoned {};

  void fail() {
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }

  const Index count_;
  const std::function<void(Index)>& task_;
  const std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
  std::atomic<Index> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

// A solver's calls come in quick succession, and waking a sleeping thread takes longer than many of
// them. So a thread with nothing to do stays awake for a moment, giving way to any other.
void linger_until(auto ready) {
  const auto end = Clock::now() + std::chrono::microseconds(500);
  while (!ready() && Clock::now() < end) std::this_thread::yield();
}

class Pool {
 public:
  // Returns this pool, or the first after it that no other caller has taken.
  Pool& taken() {
    if (!taken_.test_and_set(std::memory_order_acquire)) return *this;
    std::unique_lock lock(mutex_);
    Pool* const next = next_ ? next_ : next_ = new Pool;
    lock.unlock();
    return next->taken();
  }

  void run(Job& job, int helpers) {
    invite(job, helpers);
    job.work();
    std::unique_lock lock(mutex_);
    seats_ = 0;
    lock.unlock();
    linger_until([&] { return busy_ == 0; });
    lock.lock();
    while (!finished_.wait_for(lock, kPollInterval, [&] { return busy_ == 0; })) {
      lock.unlock();
      job.poll();
      lock.lock();
    }
    taken_.clear(std::memory_order_release);
  }

 private:
  void invite(Job& job, int helpers) {
    {
      std::lock_guard lock(mutex_);
      job_ = &job;
      seats_ = helpers;
    }
    try {
      for (; workers_ < helpers; ++workers_) std::thread(&Pool::serve, this).detach();
    } catch (const std::exception&) {
      // The system allows no more threads, so the job runs on those that exist.
    }
    for (int i = 0; i < helpers; ++i) invited_.notify_one();
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      invited_.wait(lock, [&] { return seats_ > 0; });
      --seats_;
      ++busy_;
      Job& job = *job_;
      lock.unlock();
      job.work();
      lock.lock();
      if (--busy_ == 0) finished_.notify_one();
      lock.unlock();
      linger_until([&] { return seats_ > 0; });
      lock.lock();
    }
  }

  std::atomic_flag taken_;
  std::mutex mutex_;
  std::condition_variable invited_, finished_;
  Job* job_ = nullptr;
  Pool* next_ = nullptr;
  int workers_ = 0;
  std::atomic<int> seats_ = 0, busy_ = 0;  // changed only under the mutex
};

// Never destroyed, since its workers outlive `main`. A forked child inherits none of the workers,
// and perhaps a locked mutex, so it gets a new pool.
Pool* pool = new Pool;
// The threads of all the jobs that are running on a pool.
std::atomic<int> engaged = 0;
#if !defined(_WIN32)
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool, engaged = 0; });
#endif

}  // namespace

void (*raise_if_interrupted)() = [] {};

void checkpoint() {
  if (running_job) running_job->checkpoint();
}

void parallel_for(Index count, int threads, const std::function<void(Index)>& task) {
  checkpoint();
  Job job(count, task);
  int helpers = static_cast<int>(std::min<Index>(threads, count)) - 1;
  // Beside other callers, a job takes only the cores that they have left.
  static const int cores = std::thread::hardware_concurrency();
  if (helpers > 0 && engaged > 0) helpers = std::min(helpers, cores - engaged - 1);
  if (helpers > 0) {
    engaged += helpers + 1;
    pool->taken().run(job, helpers);
    engaged -= helpers + 1;
  } else {
    job.work();
  }
  job.rethrow();
}

}  // namespace kinlearn
