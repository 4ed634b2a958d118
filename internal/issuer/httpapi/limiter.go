package httpapi

import (
	"hash/maphash"
	"sync"
	"time"
)

// burstSeconds is a student's burst size, in seconds of the rate limit.
const burstSeconds = 10

// limiter bounds each student's rate, by id and never by address: a whole
// campus may share one. Its memory is fixed. A hash collision resets
// the slot, so no student is limited for another's requests.
type limiter struct {
	interval time.Duration
	epoch    time.Time
	seed     maphash.Seed
	slots    []slot
}

type slot struct {
	sync.Mutex
	student uint64
	// nextDueTime is GCRA's theoretical arrival time of the next request, relative to epoch.
	nextDueTime time.Duration
}

func newLimiter(perSecond int) *limiter {
	if perSecond <= 0 {
		return nil
	}
	return &limiter{time.Second / time.Duration(perSecond), time.Now(), maphash.MakeSeed(), make([]slot, 1<<16)}
}

func (l *limiter) allowRequest(student string, at time.Time) bool {
	if l == nil {
		return true
	}
	hash, now := maphash.String(l.seed, student), at.Sub(l.epoch)
	s := &l.slots[hash%uint64(len(l.slots))]
	s.Lock()
	defer s.Unlock()
	if s.student != hash || s.nextDueTime < now {
		s.student, s.nextDueTime = hash, now
	}
	if s.nextDueTime-now >= burstSeconds*time.Second {
		return false
	}
	s.nextDueTime += l.interval
	return true
}
