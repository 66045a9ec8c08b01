package async

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// slowJob is how long a job may keep other queues waiting.
	slowJob = 500 * time.Millisecond
	// retryPause is when a job that has failed is run again. It keeps its place meanwhile.
	retryPause = 10 * time.Second
)

// JobQueues run jobs one at a time, in the order of adding, so that many make no burst. Once a
// job is slow, every other queue starts its next one. A queue's own jobs never overlap.
type JobQueues struct {
	// OnError is told why a job failed. It may be nil if none can.
	OnError func(error)

	mu   sync.Mutex
	jobs []*queuedJob // running and waiting
	// awaited is the job that was started last, until it ends or is slow.
	awaited *queuedJob
	running sync.WaitGroup
}

type queuedJob struct {
	queue, key string
	run        func()
	started    bool
}

// Add queues a job, unless one with its key is waiting or running. An empty key
// is never the same as another. The job is run until it succeeds or ctx ends.
func (l *JobQueues) Add(ctx context.Context, queue, key string, job func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if key != "" && l.has(key) {
		return
	}
	l.jobs = append(l.jobs, &queuedJob{queue: queue, key: key, run: func() {
		for ctx.Err() == nil {
			err := job()
			if err == nil || ctx.Err() != nil {
				return
			}
			l.OnError(err)
			Sleep(ctx, retryPause)
		}
	}})
	l.start(false)
}

// Has reports whether a job with a key is waiting or running.
func (l *JobQueues) Has(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.has(key)
}

func (l *JobQueues) has(key string) bool {
	return slices.ContainsFunc(l.jobs, func(j *queuedJob) bool { return j.key == key })
}

// Len returns how many of a queue's jobs are waiting or running.
func (l *JobQueues) Len(queue string) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, j := range l.jobs {
		if j.queue == queue {
			n++
		}
	}
	return n
}

// Wait returns once no job is left. Call it after the last Add.
func (l *JobQueues) Wait() { l.running.Wait() }

// start begins the next job that is first in its queue, or all such jobs. The caller holds the lock.
func (l *JobQueues) start(all bool) {
	seen := map[string]bool{}
	for _, j := range l.jobs {
		if l.awaited != nil && !all {
			return
		}
		if !j.started && !seen[j.queue] {
			j.started, l.awaited = true, j
			l.running.Go(func() { l.run(j) })
		}
		seen[j.queue] = true
	}
}

func (l *JobQueues) run(j *queuedJob) {
	slow := time.AfterFunc(slowJob, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.awaited == j {
			l.awaited = nil
			l.start(true)
		}
	})
	j.run()
	slow.Stop()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs = slices.DeleteFunc(l.jobs, func(other *queuedJob) bool { return other == j })
	if l.awaited == j {
		l.awaited = nil
	}
	l.start(false)
}
